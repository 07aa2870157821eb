// Plans `--head` and `--index` in a submodule or nested repository. Its files are taken back from outside.
import type { Repo } from "../../git/repo.js";
import type { WorkingTree } from "../../snapshots/capture/capture.js";
import type { State } from "../../snapshots/files/state.js";
import { View } from "../../snapshots/files/view.js";
import type { RefChange } from "../../snapshots/format/activity.js";
import type { Scope } from "../../snapshots/format/kinds.js";
import { nestedState } from "../../snapshots/nested.js";
import { refuseDuringGitOperation, type OperationPlan } from "../../snapshots/rollback/operation.js";
import { planHeadBack } from "../../snapshots/rollback/reversal.js";
import { planIndex, type IndexPlan } from "../../snapshots/rollback/staging.js";
import { isSamePosition, type NestedChange } from "./nested-moves.js";
import { inversesOf, movedSince, sparingHead } from "./refs-back.js";

/** When a branch last moved, in seconds. */
async function lastMoveOf(inner: Repo, ref: string): Promise<number> {
  const [entry] = await inner.git.lines(["log --walk-reflogs -1 --date=unix --format=%gd", ref, "--"], {
    accept: [128],
  });
  return Number(/\{(\d+)\}$/.exec(entry ?? "")?.[1] ?? Infinity);
}

/** `known` takes back the changes that were recorded. A script may also have moved the branch that it began on, and then left it. */
async function headBack(
  inner: Repo,
  working: WorkingTree,
  { from, to, isInterrupted, endedAt }: NestedChange,
  known: RefChange[],
): Promise<Pick<OperationPlan, "head" | "refs">> {
  if (isSamePosition(from, working)) return { refs: sparingHead(known, working) };
  if (isInterrupted || !isSamePosition(to, working)) throw movedSince("HEAD");
  const [branch, ref] = [from.branch ?? null, `refs/heads/${from.branch}`];
  const isSettled =
    branch === null || branch === working.branch || known.some((change) => change.ref === ref);
  const tip = isSettled ? undefined : await inner.objects.idOf(ref);
  const hasMoved = tip !== undefined && tip !== from.head;
  const refs = hasMoved ? [...known, { ref, from: tip, to: from.head! }] : known;
  if (hasMoved && (await lastMoveOf(inner, ref)) > endedAt) throw movedSince(`branch ${branch}`);
  return {
    refs,
    head: await planHeadBack(inner, working, { id: from.head!, head: from.head, branch }, refs),
  };
}

/** The entries that changed then, and that nobody has changed since. */
async function indexBack(inner: Repo, working: WorkingTree, { calls }: NestedChange): Promise<IndexPlan> {
  const changed = new Set<string>();
  let [before, after]: (State | undefined)[] = [];
  for (const [from, to] of calls) {
    const [then, now] = [await nestedState(inner, from), await nestedState(inner, to)];
    if (!then || !now) continue;
    for (const path of (await planIndex(inner, now, then, () => true)).keys()) changed.add(path);
    [before, after] = [before ?? then, now];
  }
  if (!before || !after) return new Map();
  const since = await planIndex(inner, working, after, (path) => changed.has(path));
  return planIndex(inner, working, before, (path) => changed.has(path) && !since.has(path));
}

export async function planNestedBack(
  inner: Repo,
  working: WorkingTree,
  changes: { head: NestedChange | undefined; index: NestedChange | undefined; refs: readonly RefChange[] },
): Promise<OperationPlan & { scope: Scope[] }> {
  await refuseDuringGitOperation(inner, false);
  const known = await inversesOf(inner, changes.refs);
  const { head, refs } = changes.head
    ? await headBack(inner, working, changes.head, known)
    : { head: undefined, refs: sparingHead(known, working) };
  const index = changes.index && (await indexBack(inner, working, changes.index));
  return {
    files: { target: working, now: new View(inner, working), writes: [], removals: [], skipped: [] },
    head,
    refs,
    index,
    scope: [...(index?.size ? (["index"] as const) : []), ...(head ? (["head"] as const) : [])],
  };
}
