// What a handoff settles before it writes anything: its source, its target, its stage and its branch.
import { CheckpointError, usageError } from "../errors.js";
import { listRefs, type RefMove } from "../git/refs.js";
import { worktreePath, type Repo } from "../git/repo.js";
import { namesIn, nativePath, statIfPresent } from "../os/files.js";
import { isWithin, parentOf } from "../os/paths.js";
import { canHoldNotes, findSession, isPath, latestRecord } from "../sessions/catalog.js";
import { checkOut, type Checkout } from "../sessions/checkout.js";
import { newSession } from "../sessions/layout.js";
import { FILES, kindOfFile, sessionAt, SESSIONS_HOME, type Session } from "../sessions/session.js";
import { checkWritable } from "../sessions/saving/write-files.js";
import { shellWord } from "../text/words.js";

export async function targetNamed(repo: Repo, source: Session | undefined, name: string): Promise<Session> {
  const known = await findSession(repo, name);
  if (known) return known;
  if (!isPath(name))
    return newSession(repo, name, source?.index === undefined ? SESSIONS_HOME : parentOf(source.folder));
  const folder = worktreePath(repo, name);
  if (canHoldNotes(repo, folder)) return sessionAt(folder);
  throw usageError(
    `${name} holds other files, so it cannot become a session`,
    "give an empty folder, or just a name",
  );
}

/**
 * Refuses a target that cannot receive the handoff. It looks only at names, so that no notes are read for a handoff
 * that cannot go ahead.
 */
export async function checkTarget(repo: Repo, source: Session | undefined, target: Session): Promise<void> {
  const refuse = (code: string, message: string): CheckpointError =>
    new CheckpointError(code, message, "name a new session as the target");
  if (
    source &&
    (isWithin(target.folder, source.folder) ||
      isWithin(source.folder, target.folder) ||
      source.id === target.id)
  )
    throw refuse("same-session", "the target must be another session than the source");
  if (source && (source.index === undefined) !== (target.index === undefined))
    throw refuse("other-layout", `${source.folder} and ${target.folder} are of different layouts`);
  const record = await latestRecord(repo, target.id);
  // Repeating a handoff that was cut short ends up here.
  if (source && record?.facts.source === source.id)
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

/** A sprint can do without CONTEXT.md, and so can a handoff that brings a context of its own. */
export async function readSource(repo: Repo, session: Session, bringsContext: boolean): Promise<Checkout> {
  const source = await checkOut(repo, session);
  const hasContext = [...source.merged.keys()].some((name) => kindOfFile(name) === "context");
  if (hasContext || bringsContext || session.index !== undefined) return source;
  const hint = `add it with \`git checkpoint save --session ${shellWord(session.id)} --goal "<the goal>"\`, or hand off the latest turns with --turns`;
  throw new CheckpointError("no-context", `${session.folder} has no CONTEXT.md to hand off`, hint);
}

/** Makes the branch at HEAD, unless it is there already. */
export async function branchMove(repo: Repo, branch: string, head: string): Promise<RefMove[]> {
  const ref = `refs/heads/${branch}`;
  const valid =
    !branch.startsWith("-") && branch !== "HEAD" && (await repo.git.succeeds(["check-ref-format", ref]));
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

export async function checkBranchIsFree(repo: Repo, branch: string, here: string | undefined): Promise<void> {
  const ref = `refs/heads/${branch}`;
  if (branch.startsWith("-") || !(await repo.git.succeeds(["check-ref-format", ref]))) {
    throw new CheckpointError(
      "not-a-handoff",
      `the handoff names "${branch}", which cannot be a branch`,
      "ask for a new handoff",
    );
  }
  const worktrees = (await repo.git.lines(["worktree list --porcelain"])).join("\n").split("\n\n");
  const [, worktree] =
    /^worktree (.*)/.exec(worktrees.find((entry) => entry.split("\n").includes(`branch ${ref}`)) ?? "") ?? [];
  if (worktree === undefined || nativePath(worktree) === here) return;
  throw new CheckpointError(
    "branch-in-use",
    `branch ${branch} is checked out in ${worktree}`,
    statIfPresent(worktree)
      ? `take it there, or free it with \`git -C ${shellWord(worktree)} switch --detach\``
      : "that folder is gone; free the branch with `git worktree prune`",
  );
}
