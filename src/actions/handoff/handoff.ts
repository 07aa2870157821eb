import { renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { CheckpointError, systemCode, usageError } from "../../errors.js";
import { osPath } from "../../git/bytes.js";
import { makeFolder, namesIn } from "../../git/files.js";
import { Mode } from "../../git/objects.js";
import { isWithin, parentOf } from "../../git/paths.js";
import { listRefs, moveRefs, type RefMove } from "../../git/refs.js";
import { worktreePath, type Repo } from "../../git/repo.js";
import { canHoldNotes, findSession, isPath, latestRecord, resolveSession } from "../../sessions/catalog.js";
import { checkOut, writeBookmark, type Checkout } from "../../sessions/checkout.js";
import { select } from "../../sessions/current.js";
import { excludeSessions } from "../../sessions/exclude.js";
import { readFolder, sameFolder, type Folder } from "../../sessions/folder.js";
import { planHandoff, type Wishes } from "../../sessions/handoff/plan.js";
import { handoffRef } from "../../sessions/handoff/record.js";
import { NotesSchema, type Notes } from "../../sessions/input.js";
import { newSession } from "../../sessions/layout.js";
import { recordMessage } from "../../sessions/record.js";
import {
  FILES,
  kindOfFile,
  sessionAt,
  sessionRef,
  SESSIONS_HOME,
  withoutDate,
  type Session,
} from "../../sessions/session.js";
import { toUpdate } from "../../sessions/update.js";
import { checkWritable, editsBetween, writeFiles } from "../../sessions/write-files.js";
import { newId } from "../../snapshots/format.js";
import { withPreview, workFolder, type Recorder } from "../../snapshots/recorder.js";
import { treeOfCommit } from "../../snapshots/state.js";
import { validate } from "../../text/validate.js";
import { shellWord } from "../../text/words.js";
import { conversationOf, inRepo, type Options } from "../context.js";
import { requireTrust } from "../gates/trust.js";
import { savedFacts, writeOut } from "../notes/select.js";
import { captureWith, commitNotes, factsOf, withNotesLock } from "../notes/transaction.js";
import { describeHandoff, warnAboutWork, type HandoffResult } from "./report.js";
import { commitWork, recordVersionHeld, treeWith, uncommittedWork } from "./work.js";

export interface HandoffOptions extends Options {
  /** Default: `handoff/<name>`. */
  branch?: string | undefined;
  keep?: readonly string[] | undefined;
  drop?: readonly string[] | undefined;
  keepReview?: boolean | undefined;
  /** A rebuilt context: fields that replace the source's, or a whole CONTEXT.md. */
  context?: Notes | Buffer | undefined;
  /** False leaves the uncommitted work out. */
  work?: boolean | undefined;
  /** False leaves the current session as it is. */
  use?: boolean | undefined;
  dryRun?: boolean | undefined;
}

export function wishesOf({ keep = [], drop = [], context }: HandoffOptions): Wishes {
  if (Buffer.isBuffer(context)) return { keep, drop, context };
  return { keep, drop, fields: context && toUpdate(validate(NotesSchema, context, { name: "the context" })) };
}

async function targetNamed(repo: Repo, source: Session, name: string): Promise<Session> {
  const known = await findSession(repo, name);
  if (known) return known;
  if (!isPath(name))
    return newSession(repo, name, source.index === undefined ? SESSIONS_HOME : parentOf(source.folder));
  const folder = worktreePath(repo, name);
  if (canHoldNotes(repo, folder)) return sessionAt(folder);
  throw usageError(
    `${name} holds other files, so it cannot become a session`,
    "give an empty folder, or just a name",
  );
}

/** Looks only at names: neither side is read unless the handoff can go ahead. */
async function checkTarget(repo: Repo, source: Session, target: Session): Promise<void> {
  const refuse = (code: string, message: string): CheckpointError =>
    new CheckpointError(code, message, "name a new session as the target");
  if (
    isWithin(target.folder, source.folder) ||
    isWithin(source.folder, target.folder) ||
    source.id === target.id
  )
    throw refuse("same-session", "the target must be another session than the source");
  if ((source.index === undefined) !== (target.index === undefined))
    throw refuse("other-layout", `${source.folder} and ${target.folder} are of different layouts`);
  const record = await latestRecord(repo, target.id);
  // Repeating a handoff that was cut short ends up here.
  if (record?.kind === "handoff" && record.facts.source === source.id)
    throw new CheckpointError(
      "target-has-notes",
      `${source.id} has been handed off to ${target.id} already`,
      `carry on with \`git checkpoint use ${shellWord(target.id)}\`, or name a new session as the target`,
    );
  const recorded = await repo.objects.tree(record?.commit.tree);
  const names = [
    ...namesIn(`${repo.root}/${target.folder}`),
    ...Object.values(FILES).filter((name) => recorded.get(name)),
  ];
  const taken = names.find((name) => kindOfFile(name) && kindOfFile(name) !== "review");
  if (taken) throw refuse("target-has-notes", `${target.folder} already has ${taken}`);
  checkWritable(repo, target.folder);
}

async function readSource(repo: Repo, session: Session): Promise<Checkout> {
  await requireTrust(repo, session, "read");
  const source = await checkOut(repo, session);
  if ([...source.merged.keys()].some((name) => kindOfFile(name) === "context")) return source;
  const hint = `add it with \`git checkpoint save --session ${shellWord(session.id)} --goal "<the goal>"\``;
  throw new CheckpointError("no-context", `${session.folder} has no CONTEXT.md to hand off`, hint);
}

/** Makes the branch at HEAD, unless it is there already. */
async function branchMove(repo: Repo, branch: string, head: string): Promise<RefMove[]> {
  const ref = `refs/heads/${branch}`;
  const valid =
    !branch.startsWith("-") &&
    branch !== "HEAD" &&
    (await repo.git.run(["check-ref-format", ref], { accept: [1] })).status === 0;
  if (!valid) throw usageError(`"${branch}" cannot be a branch's name`, "give another with --branch");
  const existing = await repo.objects.commit(ref);
  const [clash] = [...(await listRefs(repo, `refs/heads/${branch.split("/")[0]}`)).keys()].filter(
    (other) => other !== ref && (isWithin(ref, other) || isWithin(other, ref)),
  );
  if (clash)
    throw new CheckpointError(
      "branch-exists",
      `git cannot have branch ${branch} beside ${clash}`,
      "give another with --branch",
    );
  if (!existing) return [{ ref, from: undefined, to: head }];
  if (existing.oid === head) return [];
  throw new CheckpointError(
    "branch-exists",
    `branch ${branch} exists, at another commit, and is never moved`,
    "give another with --branch",
  );
}

/** Writes the whole folder aside, and reads it back. */
async function draftFolder({ contents }: Checkout, folder: Folder): Promise<string> {
  const draft = join(workFolder(contents.repo), "handoff");
  for (const [name, entry] of folder) {
    makeFolder(dirname(`${draft}/${name}`));
    writeFileSync(osPath(`${draft}/${name}`), await contents.read(entry), {
      mode: entry.mode === Mode.executable ? 0o777 : 0o666,
    });
  }
  if (sameFolder(readFolder(contents, "handoff", workFolder(contents.repo)), folder)) return draft;
  throw new CheckpointError(
    "copy-failed",
    "the copies differ from their originals",
    "check the disk, and try again",
  );
}

async function putInPlace(target: Checkout, folder: Folder, draft: string): Promise<void> {
  const { repo } = target.contents;
  const place = `${repo.root}/${target.session.folder}`;
  makeFolder(dirname(place));
  try {
    renameSync(draft, osPath(place));
  } catch (error) {
    if (!["ENOTEMPTY", "EEXIST", "EXDEV"].includes(systemCode(error) ?? "")) throw error;
    await writeFiles(
      target.contents,
      editsBetween(target.session.folder, target.onDisk, folder),
      workFolder(repo),
    );
  }
}

async function handOff(
  recorder: Recorder,
  from: Session,
  name: string,
  options: HandoffOptions,
): Promise<HandoffResult> {
  const { repo, writer } = recorder;
  const to = await targetNamed(repo, from, name);
  await checkTarget(repo, from, to);
  const source = await readSource(repo, from);
  const target = await checkOut(repo, to, source.contents);
  const wishes = wishesOf(options);
  const review = options.keepReview
    ? [...source.merged.keys()].filter((file) => kindOfFile(file) === "review")
    : [];
  const plan = await planHandoff(repo, source, target, { ...wishes, keep: [...wishes.keep, ...review] });

  const live = await (options.dryRun ? recorder.capture() : captureWith(recorder, from, to));
  if (live.head === null)
    throw new CheckpointError(
      "no-commits",
      "a handoff needs a commit for its branch to start from",
      "make a first commit",
    );
  const branch = options.branch ?? `handoff/${withoutDate(to.id).replace(/[^\p{L}\p{N}_-]+/gu, "-")}`;
  const moves = await branchMove(repo, branch, live.head);
  const work = options.work === false ? [] : await uncommittedWork(repo, live, live.head, from);
  if (options.work !== false) await warnAboutWork(repo, live, work);
  const result = await describeHandoff(from.id, target, plan, branch, work);
  if (options.dryRun) return result;

  const id = newId();
  const draft = await draftFolder(target, plan.folder);
  const facts = {
    ...factsOf(target, live.head),
    ...savedFacts(live)(id),
    baseline: live.head,
    source: from.id,
  };
  const message = `Handoff from ${from.id} to ${to.id}`;
  const parent = target.record?.commit.oid;
  const notes = await commitNotes(
    writer,
    target,
    plan.folder,
    parent,
    recordMessage("handoff", message, facts),
  );
  const handed = commitWork(
    recorder,
    await treeWith(recorder, live.head, work),
    { session: to.id, origin: facts.origin, branch, head: live.head },
    [],
  );
  moves.push(
    { ref: sessionRef(to.id), from: parent, to: notes },
    { ref: handoffRef(to.id), from: undefined, to: handed },
  );

  recordVersionHeld(repo, to.id, handed);
  // The refs come first, all at once. From then on the session is whole, even if its folder is never written.
  const conversation = conversationOf(repo, options);
  const { commit } = await recorder.publish(
    live,
    { id, kind: "handoff", message, session: to.id, conversation },
    moves,
  );
  try {
    if (isWithin(to.folder, SESSIONS_HOME)) await excludeSessions(repo, await treeOfCommit(repo, live.head));
    await putInPlace(target, plan.folder, draft);
  } catch (error) {
    await moveRefs(
      writer,
      moves.map(({ ref, from: was, to: is }) => ({ ref, from: is, to: was })),
    );
    throw error;
  }
  writeBookmark(repo, to, { matched: notes, snapshots: { [id]: commit } });
  if (options.use === false) return result;
  const index = await writeOut(recorder, to, "set", conversation);
  select(repo, to, conversation, "worktree");
  return { ...result, updated: [...result.updated, ...index] };
}

/** Makes a new session and a branch from which someone else can carry on. Changes no project file. */
export function handoff(
  source: string,
  target: string,
  options: HandoffOptions = {},
): Promise<HandoffResult> {
  return inRepo(options, async (repo) => {
    const from = await resolveSession(repo, source);
    return (options.dryRun ? withPreview : withNotesLock)(repo, (recorder) =>
      handOff(recorder, from, target, options),
    );
  });
}
