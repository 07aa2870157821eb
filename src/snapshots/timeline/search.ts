// Reading a timeline: what each snapshot changed, and which ones match a search.
import { sameEntry } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { diffTrees, entryAt, fileAt, type TreeChange } from "../../git/trees.js";
import { byPath, coveredBy, isWithinAny } from "../../os/paths.js";
import { noteFolders } from "../capture/note-folders.js";
import { noDetails, type Skipped } from "../format/details.js";
import type { SnapshotRecord } from "../format/snapshot.js";
import { ignoredChanges, type IgnoredChange } from "../ignored/changes.js";
import { pickaxe } from "./pickaxe.js";
import type { Point } from "./points.js";
import { readDetails, stateOf, treeOfCommit, type State } from "../files/state.js";
import { parentOf, walkBack, type Timeline } from "./timeline.js";

/** The skip reasons that may hide somebody's work. A socket or an excluded path does not. */
const UNSAVED_WORK = new Set(["too-large", "too-many-files", "nested-repository"]);

export interface FileChange {
  path: string;
  status: "added" | "modified" | "deleted";
  /** On the two entries of a renamed file: the other path. */
  renamedFrom?: string;
  renamedTo?: string;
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

/**
 * The files that differ between two states. A path that one side skipped is left out, because its absence there
 * says nothing.
 */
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

/** The files that are the same in both trees, and differ in what line endings or a filter keep out of them. */
async function hiddenChanges(repo: Repo, from: State, to: State): Promise<TreeChange[]> {
  const [was, is] = [from, to].map(({ details }) => new Map(details.raw.map(({ path, oid }) => [path, oid])));
  const changes: TreeChange[] = [];
  for (const path of new Set([...was!.keys(), ...is!.keys()])) {
    const [earlier, later] = [was!.get(path), is!.get(path)];
    if (earlier === later) continue;
    const entry = await fileAt(repo.objects, to.tree, path);
    if (!entry || !sameEntry(entry, await fileAt(repo.objects, from.tree, path))) continue;
    // The bytes of a clean file are not recorded, so committing one must not pass for a change.
    if (!later && sameEntry(entry, await fileAt(repo.objects, await treeOfCommit(repo, to.head), path)))
      continue;
    const [before, after] = [earlier, later].map((oid) => ({ mode: entry.mode, oid: oid ?? entry.oid }));
    if (!sameEntry(before, after)) changes.push({ path, before, after });
  }
  return changes;
}

/** The states before and after a snapshot's change. */
export const sidesOf = (repo: Repo, snapshot: SnapshotRecord): Promise<[State, State]> =>
  Promise.all([stateBefore(repo, { commit: snapshot.commit, snapshot }), stateOf(repo, snapshot)]);

export async function changesOf(repo: Repo, snapshot: SnapshotRecord): Promise<TreeChange[]> {
  const sides = await sidesOf(repo, snapshot);
  const [changes, hidden] = [await changesBetween(repo, ...sides), await hiddenChanges(repo, ...sides)];
  return hidden.length === 0 ? changes : [...changes, ...hidden].sort(byPath);
}

export const ignoredChangesOf = async (
  repo: Repo,
  backup: Repo | undefined,
  snapshot: SnapshotRecord,
): Promise<IgnoredChange[]> => (backup ? ignoredChanges(backup, ...(await sidesOf(repo, snapshot))) : []);

export interface HistoryFilter {
  session?: string | undefined;
  /** Found in the message, the name, a prompt, a reply or a command, in any letter case; or a whole id. */
  text?: string | undefined;
  paths?: readonly string[] | undefined;
  /** With the backup, `paths` also finds changes to the ignored files that it covers. */
  backup?: Repo | undefined;
  agent?: string | undefined;
  /** In milliseconds. Both ends are included. */
  since?: number | undefined;
  until?: number | undefined;
  /** A text whose number of occurrences in a file has changed. */
  pickaxe?: string | undefined;
}

async function touches(
  repo: Repo,
  record: SnapshotRecord,
  paths: readonly string[],
  backup: Repo | undefined,
): Promise<boolean> {
  const before = await treeOfCommit(repo, record.parent ?? record.head);
  for (const path of paths) {
    if (!sameEntry(await entryAt(repo.objects, before, path), await entryAt(repo.objects, record.tree, path)))
      return true;
  }
  const parent = await parentOf(repo, record);
  if (record.details === parent?.details) return false;
  const sides = await sidesOf(repo, record);
  const hidden = [...(await hiddenChanges(repo, ...sides)), ...(await ignoredChanges(backup, ...sides))];
  return hidden.some(({ path }) => isWithinAny(path, paths));
}

async function mentions(repo: Repo, record: SnapshotRecord, text: string): Promise<boolean> {
  const hasWords = ["prompt", "message", "turn"].includes(record.kind);
  const { prompt, reply } = await readDetails(repo, hasWords ? record.details : undefined);
  const commands = [record.call, ...(record.earlierCalls ?? [])].map((call) => call?.command);
  return [record.message, record.name, prompt, reply, ...commands].some((part) =>
    part?.toLowerCase().includes(text),
  );
}

export async function matches(
  repo: Repo,
  record: SnapshotRecord,
  { session, text, paths = [], backup, agent, until }: HistoryFilter,
): Promise<boolean> {
  if (session !== undefined && record.session !== session) return false;
  if (agent !== undefined && record.agent?.toLowerCase() !== agent.toLowerCase()) return false;
  if (until !== undefined && Date.parse(record.time) > until) return false;
  if (text !== undefined && text !== record.id && !(await mentions(repo, record, text.toLowerCase())))
    return false;
  return paths.length === 0 || touches(repo, record, paths, backup);
}

/** A snapshot, its timeline's ref, and after a pickaxe search the files in which that found something. */
type Match = [record: SnapshotRecord, ref: string, picked?: string[]];

async function* matching(
  repo: Repo,
  timelines: readonly Timeline[],
  filter: HistoryFilter,
): AsyncGenerator<Match, undefined> {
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
    // A snapshot's time is rounded down to a second.
    if (filter.since !== undefined && Date.parse(newest.next.time) + 1000 <= filter.since) return;
    if (await matches(repo, newest.next, filter)) yield [newest.next, newest.ref];
    newest.next = (await newest.rest.next()).value;
  }
}

/** The matching snapshots of several timelines, newest first. It reads little further than its caller does. */
export async function* history(
  repo: Repo,
  timelines: readonly Timeline[],
  filter: HistoryFilter,
): AsyncGenerator<Match, undefined> {
  const candidates = matching(repo, timelines, filter);
  if (filter.pickaxe === undefined) return yield* candidates;
  const isWanted = (path: string): boolean => !filter.paths?.length || isWithinAny(path, filter.paths);
  // Each batch costs a git process, so they grow.
  for (let size = 32; ; size *= 2) {
    const batch: Match[] = [];
    for (let next; batch.length < size && (next = (await candidates.next()).value);) batch.push(next);
    if (batch.length === 0) return;
    const found = await pickaxe(
      repo,
      batch.map(([record]) => record),
      filter.pickaxe,
    );
    for (const [record, ref] of batch) {
      const picked = found.get(record.commit)?.filter(isWanted);
      if (picked?.length) yield [record, ref, picked];
    }
  }
}
