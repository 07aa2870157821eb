// The changes that an interval holds, each with what an undo has to know of its author.
import { isProjectFile } from "../snapshots/capture/note-folders.js";
import { diffViews, type Change } from "../snapshots/files/diff.js";
import { renamesAmong } from "../snapshots/files/summary.js";
import type { View } from "../snapshots/files/view.js";
import type { GitMove } from "../snapshots/format/activity.js";
import type { PatchChange } from "../snapshots/patch/patch.js";
import { authorOf, moveBy, soleAuthor, type Author, type Interval } from "./authors.js";

/** Whether a change is wanted. If `uncertain`, it is, but someone else may have made it. */
export type Covers = (author: Author, path: string, interval: Interval) => boolean | "uncertain";

/** Some of the changes in some intervals. */
export interface Selection {
  /** Oldest first. */
  intervals: readonly Interval[];
  covers: Covers;
  /** Whether `covers` may answer differently for two neighbours that one turn made. */
  differ?: ((earlier: Interval, later: Interval) => boolean) | undefined;
}

/** The uncertain changes that removed a file or put back what a commit holds. Taking one back overwrites nobody's work. */
async function wipesAmong(changes: readonly PatchChange[], { after }: Interval): Promise<Set<string>> {
  const uncertain = changes.filter(({ isUncertain }) => isUncertain);
  if (uncertain.length === 0) return new Set();
  const renamed = await renamesAmong(uncertain[0]!.from.repo, uncertain);
  const wipes = new Set<string>();
  for (const change of uncertain)
    if (!renamed.has(change.path) && (await isWipe(change, after.moves))) wipes.add(change.path);
  return wipes;
}

/** Whether a change removed a file, or put back what HEAD held before it or was reset to. */
export async function isWipe(
  { path, after, from, to }: Change,
  moves: readonly GitMove[] = [],
): Promise<boolean> {
  if (after.is !== "saved") return after.is === "absent";
  const wasReset = moves.some((move) => move.kind === "reset" && move.to === to.state.head);
  for (const view of wasReset ? [from, to] : [from]) {
    const entry = await (await view.ownerOf(path)).committed(path);
    if (entry && after.inTree === entry.oid && after.mode === entry.mode) return true;
  }
  return false;
}

/** `from` and `to` are the ends of `interval`, or of a run of intervals with one author that starts with it. */
export async function changesIn(
  interval: Interval,
  last: Interval,
  [from, to]: [View, View],
  covers: Covers,
): Promise<PatchChange[]> {
  const [sole, isProject, move] = [soleAuthor(interval), isProjectFile(from.repo), moveBy(interval.mover)];
  const authorAt = (path: string): Author =>
    (interval === last ? undefined : sole) ?? authorOf(interval, path);
  const isWanted = (path: string): boolean =>
    isProject(path) &&
    Boolean(
      covers(authorAt(path), path, interval) || (interval.halfway.has(path) && covers(move, path, interval)),
    );
  const described = (change: Change, author: Author): PatchChange[] => {
    const verdict = covers(author, change.path, interval);
    const { branch, call } = last.after;
    return verdict
      ? [
          {
            ...change,
            isUncertain: verdict === "uncertain",
            calls: author.calls,
            discards: call?.discarded,
            since: interval.before.id,
            branch,
          },
        ]
      : [];
  };
  const changes = (await diffViews(from, to, isWanted)).flatMap((change) => {
    const halfway = interval.halfway.get(change.path);
    return halfway
      ? [
          ...described({ ...change, after: halfway }, move),
          ...described({ ...change, before: halfway }, authorAt(change.path)),
        ]
      : described(change, authorAt(change.path));
  });
  const wipes = await wipesAmong(changes, interval);
  return changes.map((change) =>
    change.isUncertain && wipes.has(change.path) ? { ...change, isWipe: true } : change,
  );
}
