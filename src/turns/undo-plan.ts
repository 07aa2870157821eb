// Plans taking back a step: its changes to files, and on request what it did to refs and the index.
import { CheckpointError } from "../errors.js";
import type { Repo } from "../git/repo.js";
import { pathsOf } from "../os/paths.js";
import type { WorkingTree } from "../snapshots/capture/capture.js";
import { Disk } from "../snapshots/capture/disk.js";
import { explainSkipped } from "../snapshots/files/skip-reasons.js";
import type { State } from "../snapshots/files/state.js";
import { ANY_PATH, type RefChange } from "../snapshots/format/activity.js";
import type { Skipped } from "../snapshots/format/details.js";
import type { Scope } from "../snapshots/format/kinds.js";
import type { SnapshotRecord } from "../snapshots/format/snapshot.js";
import { planPatch, type PatchPlan } from "../snapshots/patch/apply.js";
import { withHunks } from "../snapshots/patch/hunks.js";
import { inverted, type Patch } from "../snapshots/patch/patch.js";
import { crossing } from "../snapshots/rollback/crossing.js";
import { isEmpty, type OperationPlan } from "../snapshots/rollback/operation.js";
import { canApply, inverse } from "../snapshots/rollback/ref-changes.js";
import { planHeadBack } from "../snapshots/rollback/reversal.js";
import { planIndex, type IndexPlan } from "../snapshots/rollback/staging.js";
import { lastCopyOf } from "../snapshots/timeline/earlier-version.js";
import { describeAge } from "../text/time.js";
import { count, some } from "../text/words.js";
import { authorsIn, type Interval } from "./authors.js";
import { rollbackCommand } from "./describe.js";
import type { History } from "./history.js";
import { netRefChanges } from "./refs.js";
import type { Step } from "./steps.js";

const NAMED_FILES = 50;
const OFFERED_COPIES = 3;

export interface TakeBackOptions {
  force?: boolean | undefined;
  head?: boolean | undefined;
  index?: boolean | undefined;
  ignored?: boolean | undefined;
  /** From the top of the worktree. */
  paths?: readonly string[] | undefined;
  /** By their ids. */
  hunks?: readonly string[] | undefined;
}

/** What the step did to a ref, and whether the plan puts that back. */
export interface RefReport extends RefChange {
  restored: boolean;
}

export interface UndoPlan extends OperationPlan, PatchPlan {
  scope: Scope[];
  /** What the step did to refs. */
  refReports: RefReport[];
  /** The paths whose entry in the staging area it changed, and that the plan leaves as they are. */
  staged: string[];
  /** A pull or a branch switch that is part of the step, and that the plan leaves as it is. */
  crosses: string | undefined;
}

/** The index entries that the intervals changed and that nobody has changed since, as they were before. */
async function planIndexBack(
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

function movedSince(what: string): CheckpointError {
  return new CheckpointError(
    "branch-moved",
    `nothing was changed, because ${what} has moved again since`,
    "leave out --head to take back only the files; `git reflog` shows where it has been",
  );
}

async function planRefsBack(
  repo: Repo,
  working: WorkingTree,
  moves: readonly Interval[],
  changes: readonly RefChange[],
): Promise<Pick<OperationPlan, "refs" | "head">> {
  const refs: RefChange[] = [];
  // A branch or a stash entry that the step made stays, since it may be all that holds its commits.
  for (const change of changes.filter(({ ref, from }) => ref !== "HEAD" && from !== undefined)) {
    if (await canApply(repo, inverse(change))) refs.push(inverse(change));
    else if (!(await canApply(repo, change))) throw movedSince(change.ref.replace("refs/heads/", "branch "));
  }
  const [from, to] = [moves[0]?.before, moves.at(-1)?.after];
  if (!from || !to || from.head === null || (from.head === working.head && from.branch === working.branch))
    return { refs };
  if (to.head !== working.head || to.branch !== working.branch) throw movedSince("HEAD");
  return { refs, head: await planHeadBack(repo, working, from, refs) };
}

/** Plans taking `patch` out of the files. */
export async function planWithout(
  repo: Repo,
  working: WorkingTree,
  patch: Patch,
  { force = false, ignored, paths, hunks }: TakeBackOptions,
): Promise<UndoPlan> {
  const narrowed = hunks ? await withHunks(patch, ({ id }) => hunks.includes(id)) : patch;
  const isAskedFor = (path: string): boolean => Boolean(ignored) || (paths?.includes(path) ?? false);
  const plan = await planPatch(repo, working, inverted(narrowed), {
    force,
    isAskedFor,
    forcesIgnored: ignored,
  });
  return {
    ...plan,
    scope: (paths ?? hunks) ? ["code", "paths"] : ["code"],
    refReports: [],
    staged: [],
    crosses: undefined,
  };
}

/** The files whose changes a plan does not take back. A new ignored file is not among them, since it is meant to stay. */
export function leftBy({ files }: PatchPlan): Skipped[] | undefined {
  const left = files.skipped.filter(({ reason }) => reason !== "ignored-new");
  return left.length > 0 ? left : undefined;
}

/** `patch` is the step's, or the part of it that is to go. */
export async function planTakeBack(
  history: History,
  working: WorkingTree,
  step: Step,
  patch: Patch,
  options: TakeBackOptions,
): Promise<UndoPlan> {
  const { repo } = history;
  const plan = await planWithout(repo, working, patch, options);
  const gone = pathsOf(leftBy(plan) ?? []).filter((path) => !new Disk(repo.root).peek(path));
  if (gone.length > 0 && !isEmpty(plan)) repo.warn(`gone, and not brought back: ${some(gone)}`);
  if (options.paths ?? options.hunks) return plan;

  const whole = step.intervals.filter(
    (interval) =>
      authorsIn(interval).includes(interval.rest) && step.covers(interval.rest, ANY_PATH, interval),
  );
  const moves = whole.filter(
    ({ before, after }) => before.head !== after.head || before.branch !== after.branch,
  );
  const changes = netRefChanges(whole);
  const index = await planIndexBack(history, working, whole);
  if (options.head) Object.assign(plan, await planRefsBack(repo, working, moves, changes));
  if (options.index) plan.index = index;
  if (plan.index?.size) plan.scope.push("index");
  if (plan.head) plan.scope.push("head");
  const [from, to] = [moves[0]?.before, moves.at(-1)?.after];
  return {
    ...plan,
    refReports: changes.map((change) => ({
      ...change,
      restored: options.head === true && change.from !== undefined,
    })),
    // After a commit, the index only agrees with HEAD. That is no change of its own.
    staged: options.index || (moves.length > 0 && !options.head) ? [] : [...index.keys()],
    crosses:
      from && to && from.head !== to.head && !options.head ? await crossing(repo, from, to) : undefined,
  };
}

/** Refuses a plan that would take someone else's changes along. `command` repeats the request. */
export function checkTakeBack({ conflicts, uncertain }: PatchPlan, what: string, command: string): void {
  const listed = (paths: string[]): string => `${count(paths.length, "file")}: ${some(paths, NAMED_FILES)}`;
  const hint = `\`git checkpoint ${command} --force\` saves those files and returns them to what they were before it; \`git checkpoint ${command} -- <path>...\` leaves them out and takes back the files that you name`;
  if (uncertain.length > 0) {
    const also = conflicts.length > 0 ? `; later edits conflict in ${listed(conflicts)}` : "";
    throw new CheckpointError(
      "uncertain-author",
      `nothing was changed, because it is uncertain whether ${what} or someone else changed ${listed(uncertain)}${also}`,
      hint,
    );
  }
  if (conflicts.length > 0)
    throw new CheckpointError(
      "conflict",
      `nothing was changed, because later edits conflict with taking out ${what} in ${listed(conflicts)}`,
      hint,
    );
}

/** The error for a plan that changes nothing because all of it has to be left alone, if it is one. It offers the last copy of what is gone. */
export async function leftAloneError(
  repo: Repo,
  { files }: PatchPlan,
  what: string,
  start: SnapshotRecord | undefined,
  onward: string,
): Promise<CheckpointError | undefined> {
  if (files.skipped.length === 0) return undefined;
  const offers: string[] = [];
  for (const { path } of files.skipped
    .filter((entry) => !new Disk(repo.root).peek(entry.path))
    .slice(0, OFFERED_COPIES)) {
    const copy = start && (await lastCopyOf(repo, start, path));
    if (copy)
      offers.push(
        `the last copy of ${path} is from ${describeAge(copy.time)}: \`${rollbackCommand(repo, repo.cwd, copy.id, [path])}\``,
      );
  }
  const message = `${what}: nothing that changed can be brought back: ${explainSkipped(files.skipped).join("; ")}`;
  return new CheckpointError("left-alone", message, [...offers, onward].join("; "));
}
