// Reading a timeline: what each snapshot changed, and which ones match a search.
import { sameEntry } from "../git/objects.js";
import { coveredBy, isWithinAny } from "../git/paths.js";
import type { Repo } from "../git/repo.js";
import { diffTrees, entryAt, type TreeChange } from "../git/trees.js";
import { noteFolders } from "./capture/note-folders.js";
import { noDetails, type Skipped } from "./details.js";
import type { SnapshotRecord } from "./format.js";
import type { Point } from "./points.js";
import { stateOf, treeOfCommit, type State } from "./state.js";
import { parentOf, walkBack, type Timeline } from "./timeline.js";

/** The reasons for skipping what someone may well have made or deleted, unlike a socket or an exclusion. */
const UNSAVED_WORK = new Set(["too-large", "too-many-files", "nested-repository"]);

export interface FileChange {
  path: string;
  status: "added" | "modified" | "deleted";
}

export function describeChange({ path, before, after }: TreeChange): FileChange {
  return { path, status: !before ? "added" : after ? "modified" : "deleted" };
}

/** What came before: the previous snapshot, the HEAD of a first one, or the parent of an ordinary commit. */
export async function stateBefore(repo: Repo, point: Pick<Point, "commit" | "snapshot">): Promise<State> {
  const parent = point.snapshot && (await parentOf(repo, point.snapshot));
  if (parent) return stateOf(repo, parent);
  const head = point.snapshot
    ? point.snapshot.head
    : ((await repo.objects.commit(point.commit))?.parents[0] ?? null);
  return { tree: await treeOfCommit(repo, head), details: noDetails(), head, branch: null };
}

/** Leaves out a path that one side skipped, because its absence there says nothing. */
export async function changesBetween(
  repo: Repo,
  from: State,
  to: State,
  paths: readonly string[] = [],
): Promise<TreeChange[]> {
  const [skippedBefore, skippedAfter] = [from, to].map(
    (state) => new Set(state.details.skipped.map(({ path }) => path)),
  );
  return (await diffTrees(repo.objects, from.tree, to.tree)).filter(
    ({ path, before, after }) =>
      (before || !coveredBy(path, skippedBefore!)) &&
      (after || !coveredBy(path, skippedAfter!)) &&
      (paths.length === 0 || isWithinAny(path, paths)),
  );
}

/** The project paths that only one side had to skip. Such a change shows in no tree. */
export function unsavedChanges(repo: Repo, from: State, to: State): Skipped[] {
  const notes = noteFolders(repo);
  const onlyIn = (one: State, other: State): Skipped[] => {
    const known = new Set(other.details.skipped.map(({ path }) => path));
    return one.details.skipped.filter(
      ({ path, reason }) => UNSAVED_WORK.has(reason) && !coveredBy(path, known) && !isWithinAny(path, notes),
    );
  };
  return [...onlyIn(from, to), ...onlyIn(to, from)];
}

export async function changesOf(repo: Repo, snapshot: SnapshotRecord): Promise<TreeChange[]> {
  const [before, after] = await Promise.all([
    stateBefore(repo, { commit: snapshot.commit, snapshot }),
    stateOf(repo, snapshot),
  ]);
  return changesBetween(repo, before, after);
}

export interface HistoryFilter {
  session?: string | undefined;
  /** Found in the message or the name, in any letter case; or a whole id. */
  text?: string | undefined;
  paths?: readonly string[] | undefined;
}

async function touches(repo: Repo, record: SnapshotRecord, paths: readonly string[]): Promise<boolean> {
  const before = await treeOfCommit(repo, record.parent ?? record.head);
  for (const path of paths) {
    if (!sameEntry(await entryAt(repo.objects, before, path), await entryAt(repo.objects, record.tree, path)))
      return true;
  }
  return false;
}

async function matches(
  repo: Repo,
  record: SnapshotRecord,
  { session, text, paths = [] }: HistoryFilter,
): Promise<boolean> {
  if (session !== undefined && record.session !== session) return false;
  if (
    text !== undefined &&
    text !== record.id &&
    !`${record.message}\n${record.name ?? ""}`.toLowerCase().includes(text.toLowerCase())
  )
    return false;
  return paths.length === 0 || touches(repo, record, paths);
}

/** The matching snapshots of several timelines, newest first, each with its timeline's ref. */
export async function* history(
  repo: Repo,
  timelines: readonly Timeline[],
  filter: HistoryFilter,
): AsyncGenerator<[SnapshotRecord, string]> {
  const walks = timelines.map(({ ref, tip }) => ({
    ref,
    rest: walkBack(repo, tip),
    next: undefined as SnapshotRecord | undefined,
  }));
  for (const walk of walks) walk.next = (await walk.rest.next()).value;
  for (;;) {
    const newest = walks.reduce<(typeof walks)[number] | undefined>(
      (best, walk) => (walk.next && (!best || walk.next.time > best.next!.time) ? walk : best),
      undefined,
    );
    if (!newest?.next) return;
    if (await matches(repo, newest.next, filter)) yield [newest.next, newest.ref];
    newest.next = (await newest.rest.next()).value;
  }
}
