// Plans taking back one author's work: its changes to files, and on request what it did to refs and the index.
import { CheckpointError } from "../errors.js";
import type { Repo } from "../git/repo.js";
import { isWithinAny } from "../os/paths.js";
import { ANY_PATH, type RefChange } from "../snapshots/format/activity.js";
import type { WorkingTree } from "../snapshots/capture/capture.js";
import { Disk } from "../snapshots/capture/disk.js";
import { isDatabase, isSecret } from "../snapshots/ignored/coverage.js";
import { planIgnoredTakeOut, type IgnoredPlan } from "../snapshots/ignored/restore.js";
import type { Scope } from "../snapshots/format/kinds.js";
import type { Recorder } from "../snapshots/recorder.js";
import { crossing } from "../snapshots/rollback/crossing.js";
import { planTakeOutAll, type CheckedPlan } from "../snapshots/rollback/nested-steps.js";
import { canApply, inverse } from "../snapshots/rollback/ref-changes.js";
import { planIndex, type IndexPlan } from "../snapshots/rollback/staging.js";
import { isEmpty, type StepPlan } from "../snapshots/rollback/step.js";
import type { Share } from "../snapshots/rollback/take-out.js";
import { planHeadBack } from "../snapshots/rollback/undo-plan.js";
import type { State } from "../snapshots/files/state.js";
import { count, some } from "../text/words.js";
import { authorsIn, type Span } from "./authors.js";
import { netRefChanges } from "./refs.js";
import type { Stretch } from "./stretch.js";
import type { Work } from "./work.js";

const NAMED_FILES = 50;

export interface TakeBackOptions {
  force?: boolean | undefined;
  head?: boolean | undefined;
  index?: boolean | undefined;
  ignored?: boolean | undefined;
  /** From the top of the worktree. */
  paths?: readonly string[] | undefined;
}

/** What the work did to a ref, and whether the plan puts that back. */
export interface RefReport extends RefChange {
  restored: boolean;
}

export interface TakeBack {
  plan: CheckedPlan;
  scope: Scope[];
  refs: RefReport[];
  /** The paths whose entry in the staging area it changed, and that the plan leaves as they are. */
  staged: string[];
  /** A pull or a branch switch that is part of the work, and that the plan leaves as it is. */
  crosses: string | undefined;
}

/** The index entries that the spans changed and that nobody has changed since, as they were before. */
async function planIndexBack(stretch: Stretch, working: State, spans: readonly Span[]): Promise<IndexPlan> {
  const { repo } = stretch;
  const plan: IndexPlan = new Map();
  const movedSince = new Set<string>();
  for (const span of spans.toReversed()) {
    if (span.before.details === span.after.details && span.before.head === span.after.head) continue;
    const [before, after] = [await stretch.stateAt(span.before), await stretch.stateAt(span.after)];
    const back = await planIndex(repo, after, before, () => true);
    const isFirstSeen = (path: string): boolean => back.has(path) && !plan.has(path);
    if (back.size > 0)
      for (const path of (await planIndex(repo, working, after, isFirstSeen)).keys()) movedSince.add(path);
    back.forEach((entries, path) => plan.set(path, entries));
  }
  if (plan.size === 0) return plan;
  const differing = await planIndex(repo, working, await stretch.stateAt(spans[0]!.before), (path) =>
    plan.has(path),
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
  moves: readonly Span[],
  changes: readonly RefChange[],
): Promise<Pick<StepPlan, "refs" | "head">> {
  const refs: RefChange[] = [];
  // A branch or a stash entry that the work made stays, since it may be all that holds its commits.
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

export async function planTakeBack(
  recorder: Recorder,
  working: WorkingTree,
  stretch: Stretch,
  work: Work,
  options: TakeBackOptions,
): Promise<TakeBack> {
  const { repo } = recorder;
  const { paths } = options;
  const covers: Work["covers"] = (author, path, span) =>
    (!paths || isWithinAny(path, paths)) && work.covers(author, path, span);
  const start = await stretch.stateAt(work.start);
  const forceTo = options.force
    ? { before: start, after: start, beganAtMs: work.spans[0]?.beganAtMs }
    : undefined;
  const shares = await stretch.sharesOf(work.spans, covers);
  const plan = await planTakeOutAll(recorder, working, shares, forceTo);
  plan.ignored = await planIgnoredFor(repo, working, shares, work.info.kind !== "outside", options.ignored);
  plan.changed += plan.ignored?.writes.length ?? 0;

  const gone = plan.files.skipped
    .filter(({ path }) => !new Disk(repo.root).peek(path))
    .map(({ path }) => path);
  if (gone.length > 0 && !isEmpty(plan)) repo.warn(`gone, and not brought back: ${some(gone)}`);

  const whole = paths
    ? []
    : work.spans.filter(
        (span) => authorsIn(span).includes(span.rest) && work.covers(span.rest, ANY_PATH, span),
      );
  const moves = whole.filter(
    ({ before, after }) => before.head !== after.head || before.branch !== after.branch,
  );
  const changes = netRefChanges(whole);
  const index = await planIndexBack(stretch, working, whole);
  if (options.head) Object.assign(plan, await planRefsBack(repo, working, moves, changes));
  if (options.index) plan.index = index;
  const [from, to] = [moves[0]?.before, moves.at(-1)?.after];
  const scope: Scope[] = ["code"];
  if (paths) scope.push("paths");
  if (plan.index?.size) scope.push("index");
  if (plan.head) scope.push("head");
  if (plan.nested?.length) scope.push("nested");
  return {
    plan,
    scope,
    refs: changes.map((change) => ({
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
export function checkTakeBack(
  { plan: { conflicts, uncertain } }: Pick<TakeBack, "plan">,
  what: string,
  command: string,
): void {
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

/**
 * Outside a turn, running programs change ignored files all the time. So there only a deleted secret or database
 * counts as something to take back.
 */
export async function planIgnoredFor(
  repo: Repo,
  working: WorkingTree,
  shares: readonly Share[],
  isTurn: boolean,
  everything = false,
): Promise<IgnoredPlan | undefined> {
  const counts = (path: string): boolean =>
    isTurn || everything || ((isSecret(path) || isDatabase(path)) && !working.ignoredFiles?.has(path));
  return planIgnoredTakeOut(
    repo,
    working,
    shares.map((share) => ({ ...share, covers: (path) => counts(path) && share.covers(path) })),
    everything,
  );
}
