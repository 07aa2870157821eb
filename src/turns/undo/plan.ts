// Plans taking back a step: its changes to files, and on request what it did to refs and the index.
import { CheckpointError } from "../../errors.js";
import { sameEntry } from "../../git/objects.js";
import { isAncestor } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { pathsOf } from "../../os/paths.js";
import type { WorkingTree } from "../../snapshots/capture/capture.js";
import { Disk } from "../../snapshots/capture/disk.js";
import { mainFileOf } from "../../snapshots/files/databases.js";
import type { State } from "../../snapshots/files/state.js";
import { isIgnoredChange } from "../../snapshots/files/summary.js";
import type { Skipped } from "../../snapshots/format/details.js";
import type { Scope } from "../../snapshots/format/kinds.js";
import { crossing, describeMoves, movesHead } from "../../snapshots/git-moves.js";
import { planPatch, type PatchPlan } from "../../snapshots/patch/apply.js";
import { inverted, uncertainPaths, type Patch } from "../../snapshots/patch/patch.js";
import { isEmpty, refuseDuringGitOperation, type OperationPlan } from "../../snapshots/rollback/operation.js";
import { groupBy } from "../../text/maps.js";
import { some } from "../../text/words.js";
import type { Interval } from "../authors.js";
import { revertCommand } from "../describe.js";
import type { History } from "../history.js";
import { describeRefChange, losesCommits, netRefChanges, refsInDoubt } from "../refs.js";
import type { Step } from "../steps.js";
import { nestedOutcome, ranGit } from "./nested-moves.js";
import { isRestorable, planIndexBack, planRefsBack, type RefReport } from "./refs-back.js";

export interface TakeBackOptions {
  force?: boolean | undefined;
  head?: boolean | undefined;
  index?: boolean | undefined;
  ignored?: boolean | undefined;
  /** Also takes back what someone else may have changed. So does `force`, and naming the file. */
  uncertain?: boolean | undefined;
  /** From the top of the worktree. */
  paths?: readonly string[] | undefined;
  /** Leaves conflict markers in place of refusing. */
  merge?: boolean | undefined;
}

export interface UndoPlan extends OperationPlan, PatchPlan {
  scope: Scope[];
  /** What the step did to refs. */
  refReports: RefReport[];
  /** The paths whose entry in the staging area it changed, and that the plan leaves as they are. */
  staged: string[];
  /** Whether `--head` would put back what the step did to refs, or they have moved on since. */
  canRestoreRefs: boolean;
  hasUncertainIgnored: boolean;
  /** A pull or a branch switch whose files the plan takes back, while HEAD stays. */
  crosses: string | undefined;
}

/** The next `git commit` would bring back what is taken out of a file that was staged with it. */
function warnOfStaged(repo: Repo, working: WorkingTree, patch: Patch, { files }: PatchPlan): void {
  const stagedIn = ({ details }: State): Map<string, string | undefined> =>
    new Map(details.staged.map(({ path, oid }) => [path, oid]));
  const now = stagedIn(working);
  const changed = new Set(pathsOf([...files.writes, ...files.removals]));
  const paths = pathsOf(
    patch.filter(
      ({ path, from }) =>
        changed.has(path) && now.get(path) && now.get(path) !== stagedIn(from.state).get(path),
    ),
  );
  if (paths.length > 0)
    repo.warn(
      `the staging area stays as it is, with its own version of ${some([...new Set(paths)])}; \`git add\` brings that up to date`,
    );
}

/** Plans taking `patch` out of the files. */
export async function planWithout(
  repo: Repo,
  working: WorkingTree,
  patch: Patch,
  { force = false, ignored, uncertain, paths, merge }: TakeBackOptions,
): Promise<UndoPlan> {
  const isAskedFor = (path: string): boolean => Boolean(ignored) || (paths?.includes(path) ?? false);
  const plan = await planPatch(repo, working, inverted(patch), {
    force,
    markers: merge ? "taken back" : undefined,
    isAskedFor,
    forcesIgnored: ignored,
    isSettled: (path) => force || Boolean(uncertain) || (paths?.includes(path) ?? false),
  });
  if (paths) warnOfStaged(repo, working, patch, plan);
  return {
    ...plan,
    scope: paths ? ["code", "paths"] : ["code"],
    refReports: [],
    staged: [],
    canRestoreRefs: false,
    hasUncertainIgnored: patch.some(
      (change) => isIgnoredChange(change) && plan.uncertain.includes(change.path),
    ),
    crosses: undefined,
  };
}

/** The files whose changes a plan does not take back. A new ignored file is not among them, since it is meant to stay. */
export function leftBy({ files }: PatchPlan): Skipped[] | undefined {
  const left = files.skipped.filter(({ reason }) => reason !== "ignored-new");
  // This is stored in a trailer, where `prune --prompts` could not erase the text of a call.
  return left.length > 0 ? left.map(({ path, reason, branch }) => ({ path, reason, branch })) : undefined;
}

/**
 * The files that the step changed on a branch which is no longer checked out, and that have not come along, as they do
 * uncommitted or with a merge. Each has that branch.
 */
async function leftOnBranches(repo: Repo, working: WorkingTree, patch: Patch): Promise<Map<string, string>> {
  const away = patch.filter(({ branch }) => branch && branch !== working.branch);
  const left = new Map<string, string>();
  if (away.length === 0) return left;
  const { files, conflicts } = await planWithout(repo, working, away, { uncertain: true });
  const here = new Set(
    pathsOf([...files.writes, ...files.removals]).filter((path) => !conflicts.includes(path)),
  );
  for (const { path, branch, to } of away.filter((change) => !here.has(change.path))) {
    const tip = await repo.objects.idOf(`refs/heads/${branch}`);
    if (!tip || (working.head && (await isAncestor(repo, tip, working.head)))) continue;
    const [there, committed] = await Promise.all(
      [tip, working.head].map(async (commit) =>
        repo.objects.fileAt(await repo.objects.treeOf(commit), to.local(path)),
      ),
    );
    if (!sameEntry(there, committed)) left.set(path, branch!);
  }
  return left;
}

/** Says of each uncertain file that stays which call was open, and how to take it back too. */
async function explainUncertain(history: History, step: Step, patch: Patch, plan: UndoPlan): Promise<void> {
  const { repo } = history;
  const byPath = groupBy(
    patch.filter(({ isUncertain }) => isUncertain),
    ({ path }) => mainFileOf(path),
  );
  for (const entry of plan.files.skipped.filter(({ reason }) => reason === "uncertain")) {
    const ids = (byPath.get(mainFileOf(entry.path)) ?? []).flatMap(({ calls = [] }) => calls);
    const call = step.calls.find(({ id }) => ids.some((other) => other.startsWith(id)));
    // For an edit, the command is only its paths.
    entry.call = call?.command?.split("\n").includes(entry.path) ? call.tool : (call?.command ?? call?.tool);
    entry.command = revertCommand(repo, step.info, [entry.path]);
  }
}

/** During a slow command, a person may have committed too. The sign of that is a file whose author is uncertain. */
async function refuseOthersCommits(
  history: History,
  step: Step,
  { from, to }: NonNullable<OperationPlan["head"]>,
): Promise<void> {
  const { objects } = history.repo;
  const uncertain = new Set(uncertainPaths(await history.patchOf(step)));
  if (uncertain.size === 0 || from.branch !== to.branch) return;
  const committed = await objects.diff(await objects.treeOf(to.commit), await objects.treeOf(from.commit));
  const paths = pathsOf(committed).filter((path) => uncertain.has(path));
  if (paths.length > 0)
    throw new CheckpointError(
      "uncertain-author",
      `nothing was changed, because the commits that --head would take back may be someone else's: it is uncertain who changed ${some(paths)}`,
      `see them with \`git log ${to.commit?.slice(0, 8) ?? ""}..HEAD\`; add --force to take them back too`,
    );
}

/** The step's changes, with those that its moves brought. */
export const withMoves = (step: Step): Step => ({
  ...step,
  covers: (author, path, interval) =>
    author.type === "move"
      ? step.covers(author.mover, path, interval) === true
      : step.covers(author, path, interval),
});

export interface TakeBack {
  /** The changes that it was planned from. */
  patch: Patch;
  plan: UndoPlan;
}

/**
 * Plans taking back a step. `patchOf` gives the part of a step's changes that is to go. What git's moves brought stays,
 * unless HEAD goes back too or the step did nothing else.
 */
export async function planTakeBack(
  history: History,
  working: WorkingTree,
  step: Step,
  patchOf: (step: Step) => Promise<Patch>,
  options: TakeBackOptions,
): Promise<TakeBack> {
  const { repo } = history;
  // With its files or its staging area taken back, an open merge would be committed as if it had brought nothing.
  if (options.head || options.index) await refuseDuringGitOperation(repo, false);
  const isSettled = options.force || options.uncertain;
  const ran = (interval: Interval): boolean | "uncertain" => ranGit(step, interval);
  const whole = step.intervals.filter((interval) => ran(interval) === true || (ran(interval) && isSettled));
  const moves = whole.filter(
    ({ before, after }) => before.head !== after.head || before.branch !== after.branch,
  );
  const own = await patchOf(step);
  const hasOnlyMoved = own.length === 0 && whole.some((interval) => interval.moves.some(movesHead));
  const takesMoves = step.takesMoves ?? (hasOnlyMoved || Boolean(options.head));
  if (takesMoves && whole.some((interval) => interval.moves.length > 0))
    await refuseDuringGitOperation(repo, false);
  const all = takesMoves ? await patchOf(withMoves(step)) : own;
  const away = takesMoves ? new Map<string, string>() : await leftOnBranches(repo, working, all);
  const nested = await nestedOutcome(history, working, step, options);
  const isBrought = (path: string): boolean =>
    nested.staying.has(path) && !options.force && !options.paths?.includes(path);
  const patch = all.filter(({ path, branch }) => away.get(path) !== (branch ?? null) && !isBrought(path));

  const plan = await planWithout(repo, working, patch, options);
  await explainUncertain(history, step, patch, plan);
  const gone = pathsOf(leftBy(plan) ?? []).filter(
    (path) => !new Disk(repo.root).peek(path) && !plan.uncertain.includes(path),
  );
  if (gone.length > 0 && !isEmpty(plan)) repo.warn(`gone, and not brought back: ${some(gone)}`);
  plan.files.skipped = plan.files.skipped.filter(
    ({ path, reason }) => reason !== "submodule" || !nested.moved.has(path),
  );
  for (const [path, branch] of away) plan.files.skipped.push({ path, reason: "other-branch", branch });
  for (const path of new Set(pathsOf(all).filter(isBrought)))
    plan.files.skipped.push({ path, reason: "nested-move" });
  for (const remark of nested.remarks) repo.warn(remark);
  if (options.paths) return { patch: all, plan };

  const inDoubt = refsInDoubt(isSettled || step.calls.length === 0 ? [] : whole, step.calls);
  const net = netRefChanges(whole);
  const changes = net.filter(({ ref }) => !inDoubt.has(ref));
  for (const change of options.head ? net.filter(({ ref }) => inDoubt.has(ref)) : [])
    repo.warn(`it or someone else ${describeRefChange(change)}; --head --force takes that back too`);
  const doubtful = netRefChanges(
    step.intervals.filter((interval) => ran(interval) && !whole.includes(interval)),
  );
  for (const change of doubtful)
    if (await losesCommits(repo, change))
      repo.warn(`it or someone else ${describeRefChange(change)}; --head --force puts that back too`);
  const index = await planIndexBack(history, working, whole);
  const planRefs = (): ReturnType<typeof planRefsBack> => planRefsBack(repo, working, moves, changes);
  const refs = await (options.head ? planRefs() : planRefs().catch(() => undefined));
  if (options.head && !isSettled && refs?.head) await refuseOthersCommits(history, step, refs.head);
  if (options.head) Object.assign(plan, refs);
  if (options.index) plan.index = index;
  if (plan.index?.size) plan.scope.push("index");
  if (plan.head) plan.scope.push("head");
  const crossed = moves.filter(({ after }) => takesMoves || !after.hasEvidence);
  const [from, to] = [crossed[0]?.before, crossed.at(-1)?.after];
  const recorded = describeMoves(crossed.flatMap((interval) => interval.moves.filter(movesHead)));
  const isCrossing = from && to && (recorded || from.head !== to.head) && !options.head;
  Object.assign(plan, {
    refReports: changes.map((change) => ({
      ...change,
      restored: options.head === true && isRestorable(repo, change),
    })),
    canRestoreRefs: !options.head && Boolean(refs?.head ?? refs?.refs?.length),
    // After a commit, the index only agrees with HEAD. That is no change of its own.
    staged: options.index || (moves.length > 0 && !options.head) ? [] : [...index.keys()],
    crosses: isCrossing ? ((await crossing(repo, from, to)) ?? (recorded || undefined)) : undefined,
  });
  return { patch: all, plan };
}
