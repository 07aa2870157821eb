import { CheckpointError, explain } from "../../errors.js";
import { requireStage } from "../../gates/stage-change.js";
import { waitingGates } from "../../gates/status.js";
import { requireTrust } from "../../gates/trust/trust.js";
import { moveRefs } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { branchMove, checkTarget, readSource } from "../../handoff/checks.js";
import { draftFolder, putInPlace } from "../../handoff/draft.js";
import { endsOf, type Ends } from "../../handoff/ends.js";
import { bringsContext, planHandoff, planNewSession, type HandoffChoices } from "../../handoff/plan.js";
import { describeHandoff, warnAboutWork, type HandoffReport } from "../../handoff/report.js";
import { turnsToCarry } from "../../handoff/turns.js";
import { recordVersionHeld } from "../../handoff/versions-held.js";
import { commitWork, treeWith, uncommittedWork } from "../../handoff/work.js";
import { isWithin } from "../../os/paths.js";
import { checkOut, notebookOf, writeBookmark, type Checkout } from "../../sessions/checkout.js";
import { select } from "../../sessions/current.js";
import { isContents } from "../../sessions/documents/contents.js";
import { saysNothing } from "../../sessions/documents/escape.js";
import { TITLES, TURNS_TITLE } from "../../sessions/notes/context-file.js";
import { summarize } from "../../sessions/reading/summary.js";
import { recordMessage } from "../../sessions/record.js";
import { excludeSessions } from "../../sessions/saving/exclude.js";
import { NotesSchema, type Notes } from "../../sessions/saving/input.js";
import { captureWith, commitNotes, factsOf, withNotesLock } from "../../sessions/saving/transaction.js";
import { toUpdate } from "../../sessions/saving/update.js";
import { planWriteOut, savedFacts, writeOut } from "../../sessions/saving/write-out.js";
import { handoffRef, journalOf, kindOfFile, sessionRef, SESSIONS_HOME } from "../../sessions/session.js";
import { sameSummary, summarisedBy } from "../../sessions/summarised.js";
import { newId } from "../../snapshots/format/ids.js";
import { withPreview, type Recorder } from "../../snapshots/recorder.js";
import { chooseRemote } from "../../sync/remotes.js";
import { validate } from "../../text/validate.js";
import { shellWord } from "../../text/words.js";
import type { Options } from "../../turns/conversation.js";
import type { PushResult } from "../../sync/push.js";
import { repositoryAction, type Input } from "../action.js";
import { argument, DRY_RUN, flag, internal, required, text, texts } from "../fields.js";
import { push } from "../push.js";

export interface HandoffResult extends HandoffReport {
  /** What `push` sent. */
  pushed?: PushResult;
}

const FIELDS = {
  source: argument("source", "The session to hand off; default: the current one"),
  target: required(argument("target", "A new name, a session without notes, or a folder's path")),
  branch: text("Name the branch; default: handoff/<name>", { value: "branch" }),
  keep: texts("Copy this artifact in any case", { value: "file" }),
  drop: texts("Leave this artifact behind", { value: "file" }),
  keepReview: flag("Copy REVIEW.md, as REVIEW.from-<source>.md"),
  context: internal<Notes | Buffer>(
    "A rebuilt context: fields that replace the source's, or a whole CONTEXT.md",
  ),
  turns: flag(
    "Put the latest turns in the notes, with their prompts, replies and commands; needs no session",
  ),
  push: flag("Push it at once"),
  work: flag("Take the uncommitted work along; the default", {
    flag: "no-work",
    whenOff: "Leave the uncommitted work out",
  }),
  use: flag("Select the target; the default", { flag: "no-use", whenOff: "Do not select the target" }),
  dryRun: DRY_RUN,
};

export type HandoffInput = Input<typeof FIELDS>;

export function choicesOf({ keep = [], drop = [], context }: Partial<HandoffInput>): HandoffChoices {
  if (Buffer.isBuffer(context)) return { keep, drop, context };
  return { keep, drop, fields: context && toUpdate(validate(NotesSchema, context, { name: "the context" })) };
}

async function hasNotesBeyondGoal(source: Checkout): Promise<boolean> {
  const book = await notebookOf(source);
  const context = book.open("context");
  const said = (context?.sections() ?? []).filter(
    ({ title }) => !isContents(title) && ![TITLES.goal, TITLES.artifact, TURNS_TITLE].includes(title),
  );
  const { state, next } = summarize(book);
  return (
    Boolean(state ?? next) ||
    said.some(({ title }) => !saysNothing(context!.text(title) ?? "")) ||
    summarisedBy(source.record?.facts).time !== undefined ||
    (!source.record && book.has(journalOf(source.session)))
  );
}

/** Makes a handoff, and with `push` sends it. The remote is chosen first, so that without one nothing is made. */
export async function withPush(
  repo: Repo,
  input: Options & { push?: boolean | undefined; dryRun?: boolean | undefined },
  make: () => Promise<HandoffResult>,
): Promise<HandoffResult> {
  const remote = input.push ? await chooseRemote(repo, undefined, "push") : undefined;
  const result = await make();
  if (remote === undefined || input.dryRun) return result;
  const pushed = await push({ ...input, remote, sessions: [result.folder] }).catch((error: unknown) => {
    const { code, message, hint } = explain(error);
    throw new CheckpointError(
      code,
      `the handoff ${result.target} is made, but was not sent: ${message}`,
      `${hint}\nsend it with \`git checkpoint push --session ${shellWord(result.target)}\``,
      error,
    );
  });
  return { ...result, pushed };
}

async function handOff(
  recorder: Recorder,
  { from, to, name }: Ends,
  input: HandoffInput,
): Promise<HandoffResult> {
  const { repo, writer } = recorder;
  await checkTarget(repo, from, to);
  if (from) await requireTrust(repo, from, "read");
  const asked = choicesOf(input);
  const source = from && (await readSource(repo, from, Boolean(input.turns) || bringsContext(asked)));
  const target = await checkOut(repo, to, source?.contents);
  if (input.turns) asked.turns = await turnsToCarry(recorder, await recorder.capture(), source);
  const review =
    source && input.keepReview
      ? [...source.merged.keys()].filter((file) => kindOfFile(file) === "review")
      : [];
  const plan = await (source
    ? planHandoff(repo, source, target, { ...asked, keep: [...asked.keep, ...review] })
    : planNewSession(repo, target, asked));
  const working = await (input.dryRun
    ? recorder.capture()
    : captureWith(recorder, ...(from ? [from] : []), to));
  if (working.head === null)
    throw new CheckpointError(
      "no-commits",
      "a handoff needs a commit for its branch to start from",
      "make a first commit",
    );
  const branch = input.branch ?? `handoff/${name.replace(/[^\p{L}\p{N}_-]+/gu, "-")}`;
  const moves = await branchMove(repo, branch, working.head);
  const work = input.work === false ? [] : await uncommittedWork(repo, working, working.head, from ?? to);
  if (input.work !== false) await warnAboutWork(repo, working, work);
  const result = await describeHandoff(from?.id ?? null, target, plan, branch, work);
  if (!bringsContext(asked) && !(source && (await hasNotesBeyondGoal(source))))
    repo.warn(
      input.turns
        ? "it carries no notes beyond a goal, and there are no turns on this branch to go with it"
        : "it carries no notes beyond a goal; --turns, also afterwards with --update, adds what the agents were asked, tried and said",
    );
  if (input.dryRun) return result;
  if (source) await requireStage(repo, source, result.summary.stage);

  const id = newId();
  const draft = await draftFolder(target, plan.folder);
  const { gates } = await waitingGates(repo, from ?? to);
  const facts = {
    ...factsOf(target, working.head),
    ...savedFacts(working)(id),
    ...(!bringsContext(asked) && sameSummary(source?.record?.facts)),
    baseline: working.head,
    source: from?.id,
    closed: undefined,
    gates: gates.map(({ run, name }) => `${run}/${name}`).join(" "),
  };
  const message = `Handoff ${from ? `from ${from.id} ` : ""}to ${to.id}`;
  const parent = target.record?.commit.oid;
  const text = recordMessage("handoff", message, facts);
  const notes = await commitNotes(writer, target, plan.folder, parent, text);
  const handed = commitWork(
    recorder,
    await treeWith(recorder, working.head, work),
    { session: to.id, origin: facts.origin, branch, head: working.head },
    [],
  );
  moves.push(
    { ref: sessionRef(to.id), from: parent, to: notes },
    { ref: handoffRef(to.id), from: undefined, to: handed },
  );

  recordVersionHeld(repo, to.id, handed);
  // The refs come first, all at once. From then on the session is whole, even if its folder is never written.
  const { conversation } = input;
  const { commit } = await recorder.publish(
    working,
    { id, kind: "handoff", message, session: to.id, conversation },
    moves,
  );
  try {
    if (isWithin(to.folder, SESSIONS_HOME))
      await excludeSessions(repo, await repo.objects.treeOf(working.head));
    await putInPlace(target, plan.folder, draft);
  } catch (error) {
    const back = moves.map(({ ref, from: was, to: is }) => ({ ref, from: is, to: was }));
    await moveRefs(writer, back);
    throw error;
  }
  writeBookmark(repo, to, { matched: notes, snapshots: { [id]: commit } });
  if (input.use === false) return result;
  const index = await writeOut(recorder, await planWriteOut(recorder, to, "follow", conversation));
  select(repo, to, conversation, "worktree");
  return { ...result, updated: [...result.updated, ...index] };
}

/** Makes a new session and a branch from which someone else can carry on. Changes no project file. */
export const handoff = repositoryAction(FIELDS, async (repo, input): Promise<HandoffResult> => {
  const ends = await endsOf(repo, input);
  return withPush(repo, input, () =>
    (input.dryRun ? withPreview : withNotesLock)(repo, (recorder) => handOff(recorder, ends, input)),
  );
});
