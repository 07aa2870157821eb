// What `handoff --update` checks before it records the work again.
import { CheckpointError } from "../errors.js";
import { sameEntry } from "../git/objects.js";
import { readHead } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import type { TreeChange } from "../git/trees.js";
import { statIfPresent } from "../os/files.js";
import { pathsOf } from "../os/paths.js";
import type { Session } from "../sessions/session.js";
import { shellWord, some } from "../text/words.js";
import { wasOnBranch } from "./branch.js";
import type { Handoff } from "./record.js";
import { handoffRef } from "../sessions/session.js";
import { versionsHeld } from "./versions-held.js";
import { readHandoff } from "./work.js";

export async function lastVersion(repo: Repo, session: Session): Promise<Handoff> {
  const ref = handoffRef(session.id);
  const last = await readHandoff(repo, ref);
  if (!last)
    throw new CheckpointError(
      "no-handoff",
      `${session.id} did not come from a handoff`,
      `make one with \`git checkpoint handoff ${shellWord(session.id)} <target>\``,
    );
  if (versionsHeld(repo)[ref] === last.commit.oid) return last;
  throw new CheckpointError(
    "not-taken",
    `${session.id} holds work that this worktree has not taken`,
    `run \`git checkpoint take ${shellWord(session.id)}\` first`,
  );
}

/**
 * Warns when an update drops work that the last version had, as happens to someone who cleans their worktree after
 * handing off and then corrects the notes.
 */
export async function warnOfWorkDropped(
  repo: Repo,
  last: Handoff,
  head: string,
  work: readonly TreeChange[],
): Promise<void> {
  const [base, now] = [await repo.objects.treeOf(last.head), await repo.objects.treeOf(head)];
  const kept = new Set(pathsOf(work));
  const dropped: string[] = [];
  for (const { path, before } of await repo.objects.diff(base, last.commit.tree))
    if (!kept.has(path) && sameEntry(before, await repo.objects.fileAt(now, path))) dropped.push(path);
  if (dropped.length > 0)
    repo.warn(
      `the work no longer has the changes to ${some(dropped)}; they are in ${last.commit.oid.slice(0, 12)}`,
    );
}

/** The error for files that do not build on the handoff's branch, with the way on from here. */
export async function notOnBranch(repo: Repo, session: Session, branch: string): Promise<CheckpointError> {
  const refuse = (hint: string): CheckpointError =>
    new CheckpointError("other-branch", `the files here do not build on branch ${branch}`, hint);
  if (["rebase-merge", "rebase-apply"].some((name) => statIfPresent(`${repo.gitDir}/${name}`)))
    return refuse(
      "finish the rebase with `git rebase --continue` or `git rebase --abort`, then update again",
    );
  const take = `to go on from the handoff's files, run \`git checkpoint take ${shellWord(session.id)}\``;
  const tip = await repo.objects.idOf(`refs/heads/${branch}`);
  const here = (await readHead(repo)).branch;
  // Moving the branch is only offered where that loses no commit that was made on it.
  if (tip && !(here && (await wasOnBranch(repo, here, tip)))) return refuse(take);
  return refuse(
    `to hand off the files that are here, run \`git branch -f ${shellWord(branch)} HEAD\`, then update again\n${take}`,
  );
}
