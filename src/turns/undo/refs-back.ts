// Plans taking back what a step did to branches, the stash and the index.
import { CheckpointError } from "../../errors.js";
import type { Repo } from "../../git/repo.js";
import type { WorkingTree } from "../../snapshots/capture/capture.js";
import type { State } from "../../snapshots/files/state.js";
import type { RefChange } from "../../snapshots/format/activity.js";
import type { OperationPlan } from "../../snapshots/rollback/operation.js";
import { canApply, inverse, STASH } from "../../snapshots/rollback/ref-changes.js";
import { planHeadBack } from "../../snapshots/rollback/reversal.js";
import { planIndex, type IndexPlan } from "../../snapshots/rollback/staging.js";
import type { Interval } from "../authors.js";
import type { History } from "../history.js";
import { branchesElsewhere } from "../refs.js";

/** What the step did to a ref, and whether the plan puts that back. */
export interface RefReport extends RefChange {
  restored: boolean;
  /** Set if it is in another repository. */
  folder?: string;
}

/** The index entries that the intervals changed and that nobody has changed since, as they were before. */
export async function planIndexBack(
  history: History,
  working: State,
  intervals: readonly Interval[],
): Promise<IndexPlan> {
  const { repo } = history;
  const plan: IndexPlan = new Map();
  const movedSince = new Set<string>();
  for (const interval of intervals.toReversed()) {
    if (interval.before.details === interval.after.details && interval.before.head === interval.after.head)
      continue;
    const [{ state: before }, { state: after }] = [
      await history.viewAt(interval.before),
      await history.viewAt(interval.after),
    ];
    const back = await planIndex(repo, after, before, () => true);
    const isFirstSeen = (path: string): boolean => back.has(path) && !plan.has(path);
    if (back.size > 0)
      for (const path of (await planIndex(repo, working, after, isFirstSeen)).keys()) movedSince.add(path);
    back.forEach((entries, path) => plan.set(path, entries));
  }
  if (plan.size === 0) return plan;
  const differing = await planIndex(
    repo,
    working,
    (await history.viewAt(intervals[0]!.before)).state,
    (path) => plan.has(path),
  );
  return new Map([...plan].filter(([path]) => differing.has(path) && !movedSince.has(path)));
}

export function movedSince(what: string): CheckpointError {
  return new CheckpointError(
    "branch-moved",
    `nothing was changed, because ${what} has moved again since`,
    "leave out --head to take back only the files; `git reflog` shows where it has been",
  );
}

/** A branch that the step made stays if another worktree has checked it out since. */
export const isRestorable = (repo: Repo, { ref, from }: RefChange): boolean =>
  from !== undefined || !branchesElsewhere(repo).includes(ref);

/** What takes these changes back. Throws if a ref has moved again since. */
export async function inversesOf(repo: Repo, changes: readonly RefChange[]): Promise<RefChange[]> {
  const refs: RefChange[] = [];
  for (const change of changes.filter((other) => other.ref !== "HEAD" && isRestorable(repo, other))) {
    if (await canApply(repo, inverse(change))) refs.push(inverse(change));
    else if (!(await canApply(repo, change))) throw movedSince(change.ref.replace("refs/heads/", "branch "));
  }
  // Each entry that returns goes on top of the stash, so the oldest goes first.
  const times = new Map(
    (await repo.objects.commits(refs.flatMap(({ ref, to }) => (ref === STASH && to) || []))).map(
      ({ oid, time }) => [oid as string | undefined, time],
    ),
  );
  return refs.sort((a, b) => (times.get(a.to) ?? 0) - (times.get(b.to) ?? 0));
}

/** HEAD must not be left on a branch that is gone. */
export const sparingHead = (refs: readonly RefChange[], { branch }: WorkingTree): RefChange[] =>
  refs.filter(({ ref, to }) => to !== undefined || ref !== `refs/heads/${branch}`);

export async function planRefsBack(
  repo: Repo,
  working: WorkingTree,
  moves: readonly Interval[],
  changes: readonly RefChange[],
): Promise<Pick<OperationPlan, "refs" | "head">> {
  const refs = await inversesOf(repo, changes);
  const [from, to] = [moves[0]?.before, moves.at(-1)?.after];
  if (!from || !to || from.head === null || (from.head === working.head && from.branch === working.branch))
    return { refs: sparingHead(refs, working) };
  if (to.head !== working.head || to.branch !== working.branch) throw movedSince("HEAD");
  return { refs, head: await planHeadBack(repo, working, from, refs) };
}
