// What git did inside submodules and nested repositories during a step. Snapshots record their HEADs and refs, and
// the rest comes from each one's reflog.
import { join } from "node:path";
import { isWithinAny, keyedByPath } from "../../os/paths.js";
import type { State } from "../../snapshots/files/state.js";
import type { View } from "../../snapshots/files/view.js";
import { ANY_PATH, type RefChange } from "../../snapshots/format/activity.js";
import type { Nested } from "../../snapshots/format/details.js";
import { bringsWork, movesOfHead } from "../../snapshots/git-moves.js";
import { openNested } from "../../snapshots/nested.js";
import { canApply, inverse } from "../../snapshots/rollback/ref-changes.js";
import { remembered } from "../../text/maps.js";
import { shellWord } from "../../text/words.js";
import { isThinned, type Interval } from "../authors.js";
import type { Selection } from "../changes.js";
import type { History } from "../history.js";
import { describeRefChange, hasSignOf, netOf } from "../refs.js";
import type { Step } from "../steps.js";

type Flags = Partial<Record<"head" | "force" | "uncertain", boolean | undefined>>;

/** One of those repositories, before and after what the step did to it. */
export interface NestedChange {
  from: Nested;
  to: Nested;
  /** The same for each of the step's calls that changed it. */
  calls: [from: Nested, to: Nested][];
  /** In seconds. */
  endedAt: number;
  /** Someone else may have done it. */
  isUncertain: boolean;
  /** Someone else moved its HEAD between two of the step's calls. */
  isInterrupted: boolean;
}

export const isSamePosition = (a: Omit<Nested, "path">, b: Omit<Nested, "path">): boolean =>
  a.head === b.head && (a.branch === undefined || b.branch === undefined || a.branch === b.branch);

/** Whether the step ran the git commands of an interval. */
export const ranGit = ({ covers }: Selection, interval: Interval): boolean | "uncertain" =>
  (interval.after.partial === undefined || isThinned(interval)) && covers(interval.mover, ANY_PATH, interval);

/** Those that differ, also inside one another. */
async function* differing(then: View, now: View): AsyncGenerator<Pick<NestedChange, "from" | "to">> {
  for (const [folder, to] of now.nested) {
    const from = then.nested.get(folder);
    if (!from || (from.id === to.id && isSamePosition(from, to))) continue;
    yield { from, to };
    const [before, after] = [await then.inner(folder), await now.inner(folder)];
    if (before && after) yield* differing(before, after);
  }
}

async function* changesOfNested(
  history: History,
  step: Selection,
): AsyncGenerator<Omit<NestedChange, "calls" | "isInterrupted">> {
  for (const interval of step.intervals.filter((other) => ranGit(step, other))) {
    const { before, after } = interval;
    const [isUncertain, endedAt] = [ranGit(step, interval) !== true, Date.parse(after.time) / 1000];
    for await (const pair of differing(await history.viewAt(before), await history.viewAt(after)))
      yield { ...pair, isUncertain, endedAt };
  }
}

/** By folder. With `ofHead`, only the times when HEAD moved count. */
export async function nestedChanges(
  history: History,
  step: Selection,
  ofHead: boolean,
): Promise<Map<string, NestedChange>> {
  const found = new Map<string, NestedChange>();
  for await (const change of changesOfNested(history, step)) {
    const { from, to, isUncertain } = change;
    if (ofHead && (from.head === null || isSamePosition(from, to))) continue;
    const earlier = found.get(to.path) ?? { ...change, to: from, calls: [], isInterrupted: false };
    found.set(to.path, {
      from: earlier.from,
      to,
      endedAt: change.endedAt,
      calls: [...earlier.calls, [from, to]],
      isUncertain: earlier.isUncertain || isUncertain,
      isInterrupted: earlier.isInterrupted || !isSamePosition(earlier.to, from),
    });
  }
  return found;
}

/** The files that a pull, a switch or the like changed in them. */
async function broughtInNested(history: History, step: Selection): Promise<Set<string>> {
  const brought = new Set<string>();
  for await (const { from: then, to: now } of changesOfNested(history, step)) {
    const inner = then.head && then.head !== now.head && (await openNested(history.repo, now.path));
    if (!inner) continue;
    const moves = await movesOfHead(
      inner,
      { head: then.head, branch: null },
      { head: now.head, branch: null },
    );
    for (const { from, to } of moves.filter(bringsWork))
      for (const path of from
        ? await inner.git.fields(["diff-tree -r -z --name-only --no-renames", from, to], { accept: [128] })
        : [])
        brought.add(`${now.path}/${path}`);
  }
  return brought;
}

export const canGoBack = ({ from, isUncertain }: NestedChange, { force, uncertain }: Flags): boolean =>
  from.branch !== undefined && (!isUncertain || Boolean(force || uncertain));

export interface NestedOutcome {
  /** The folders in which HEAD moved. */
  moved: ReadonlySet<string>;
  /** The files that such a move brought, where HEAD is not going back. */
  staying: ReadonlySet<string>;
  /** What the user has to know. */
  remarks: string[];
}

/** What the step did to their branches and stashes, by folder. Without `force`, only where there is a sign that it did. */
export async function nestedRefChanges(
  history: History,
  step: Step,
  { force, uncertain }: Flags,
): Promise<Map<string, RefChange[]>> {
  const found = new Map<string, RefChange[]>();
  for (const interval of step.intervals.filter((other) => other.after.nestedRefs && ranGit(step, other))) {
    const views = [await history.viewAt(interval.before), await history.viewAt(interval.after)];
    for (const [folder, changes] of interval.after.nestedRefs!) {
      const checkedOut = views.map(({ nested }) => nested.get(folder)?.branch);
      const isOwn = (change: RefChange): boolean =>
        ranGit(step, interval) === true && hasSignOf(change, interval, step.calls, checkedOut);
      remembered(found, folder, () => []).push(...(force || uncertain ? changes : changes.filter(isOwn)));
    }
  }
  return new Map([...found].map(([folder, changes]) => [folder, netOf(changes)]));
}

/** What taking back a step leaves in those repositories, as far as they are among `paths`. */
export async function nestedOutcome(
  history: History,
  { details: { nested } }: State,
  limited: Step,
  { paths = [""], ...flags }: Flags & { paths?: readonly string[] | undefined },
): Promise<NestedOutcome> {
  const now = keyedByPath(nested);
  if (now.size === 0) return { moved: new Set(), staying: new Set(), remarks: [] };
  const step = limited.unlimited ?? limited;
  const isTurn = step.info.kind === "turn";
  const heads =
    step.info.kind === "outside" ? new Map<string, NestedChange>() : await nestedChanges(history, step, true);
  const [back, remarks]: [string[], string[]] = [[], []];
  for (const [folder, change] of heads) {
    const canReturn = isTurn && canGoBack(change, flags);
    const isBack = now.has(folder) && isSamePosition(now.get(folder)!, change.from);
    const who = change.isUncertain ? "it or someone else" : "it";
    const way = canReturn
      ? "--head --index puts that back too"
      : `\`git -C ${shellWord(join(history.repo.root, folder))} reflog\` shows the way back`;
    if (isBack || (canReturn && flags.head)) back.push(folder);
    else if (isWithinAny(folder, paths))
      remarks.push(
        `${who} moved HEAD in ${folder}, from ${change.from.head!.slice(0, 8)}, and that stays; ${way}`,
      );
  }
  const taken = flags.head && isTurn ? await nestedRefChanges(history, step, flags) : undefined;
  for (const [folder, changes] of await nestedRefChanges(history, step, { force: true })) {
    const inner = isWithinAny(folder, paths) ? await openNested(history.repo, folder) : undefined;
    const settled = [
      `refs/heads/${heads.get(folder)?.to.branch}`,
      ...(taken?.get(folder) ?? []).map(({ ref }) => ref),
    ];
    for (const change of changes.filter(({ ref }) => !settled.includes(ref)))
      if (inner && (await canApply(inner, inverse(change))))
        remarks.push(
          taken
            ? `in ${folder}, it or someone else ${describeRefChange(change)}; --head --force takes that back too`
            : `in ${folder}, it ${describeRefChange(change)}, and that stays; --head --index on its turn takes that back too`,
        );
  }
  const staying = [...(await broughtInNested(history, step))].filter((path) => !isWithinAny(path, back));
  return { moved: new Set(heads.keys()), staying: new Set(staying), remarks };
}
