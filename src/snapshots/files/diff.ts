// What differs between two views. Every command that says what changed, or takes it back, starts from here.
import { sameEntry } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { byPath, isWithin, joinPath } from "../../os/paths.js";
import { groupBy } from "../../text/maps.js";
import type { SnapshotRecord } from "../format/snapshot.js";
import { NO_LONGER_COPIED } from "../ignored/store.js";
import type { Point } from "../timeline/points.js";
import { parentOfSnapshot } from "../timeline/timeline.js";
import { madeExact } from "./bytes.js";
import { databaseOf, isLogIndex } from "./databases.js";
import { stateOf, stateOfCommit, type State } from "./state.js";
import { ABSENT, View, wasThere, type FileState, type Unknown, type Version } from "./view.js";

export interface Change {
  path: string;
  before: FileState;
  after: FileState;
  /** The views that the two sides are from. */
  from: View;
  to: View;
}

export const isSameContent = (a: FileState, b: FileState): boolean =>
  a.is === "saved" && b.is === "saved"
    ? sameEntry(a, b)
    : a.is === "unknown" && b.is === "unknown"
      ? !a.stamp || !b.stamp || a.stamp === b.stamp
      : a.is === b.is;

/** Also compares who may read it, where the two states record that alike. */
export function isSameFile(a: FileState, b: FileState): boolean {
  if (!isSameContent(a, b)) return false;
  if (a.is !== "saved" || b.is !== "saved") return true;
  const [one, other] = [a.owner.state, b.owner.state];
  if (
    one.isCommit ||
    other.isCommit ||
    one.details.umask !== other.details.umask ||
    a.isIgnored !== b.isIgnored
  )
    return true;
  return ((a.permissions ?? 0o644) & 0o044) === ((b.permissions ?? 0o644) & 0o044);
}

export function differingKeys<T>(
  a: ReadonlyMap<string, T> | undefined,
  b: ReadonlyMap<string, T> | undefined,
): string[] {
  const differs = (key: string): boolean => JSON.stringify(a?.get(key)) !== JSON.stringify(b?.get(key));
  return [...new Set([...(a?.keys() ?? []), ...(b?.keys() ?? [])])].filter(differs);
}

/** The nested repositories whose files may differ. */
export const changedNested = (from: View, to: View): string[] =>
  differingKeys(from.nested, to.nested).filter((folder) => from.nested.has(folder) && to.nested.has(folder));

/** The paths that may differ. Some may be folders, and some may prove to be the same. */
export async function mayDiffer(from: View, to: View): Promise<string[]> {
  const [was, is] = [from.state.details, to.state.details];
  const byPathIn = (list: readonly { path: string }[]): Map<string, object> =>
    groupBy(list, ({ path }) => path);
  const inDetails = (["raw", "aside", "private", "skipped", "stamps"] as const).flatMap((list) =>
    differingKeys(byPathIn(was[list]), byPathIn(is[list])),
  );
  const inTrees = (await to.repo.objects.diff(from.state.tree, to.state.tree)).map(({ path }) => path);
  const paths = [...inTrees, ...inDetails].map((path) => joinPath(to.folder, path));
  for (const folder of changedNested(from, to)) {
    const [before, after] = await Promise.all([from.inner(folder), to.inner(folder)]);
    for (const path of before && after ? await mayDiffer(before, after) : []) paths.push(path);
  }
  if (was.ignored === is.ignored || from.state.isCommit || to.state.isCommit) return paths;
  const [before, after] = await Promise.all([from.ignoredSet(), to.ignoredSet()]);
  return [
    ...paths,
    ...differingKeys(before?.files, after?.files),
    ...differingKeys(before?.passedOver, after?.passedOver),
  ];
}

/** Whether a folder that the other view passed over is still there in this one, with its files listed one by one. */
async function hasFilesIn(view: View, folder: string): Promise<boolean> {
  const set = await view.ignoredSet();
  const listed = [...(set?.files.keys() ?? []), ...(set?.passedOver?.keys() ?? []), ...view.skipped.keys()];
  return listed.some((path) => isWithin(path, folder));
}

/** A side that is unknown counts only if the other side, or a stamp, shows that there is something to tell. */
async function isChange({ path, before, after, from, to }: Change): Promise<boolean> {
  if (isSameFile(before, after) || (isLogIndex(path) && databaseOf(path, () => true))) return false;
  if (after.is === "unknown" && after.reason === NO_LONGER_COPIED) return false;
  if (before.is === "unknown" && after.is === "absent")
    return wasThere(before) && before.path === path && !(before.isIgnored && (await hasFilesIn(to, path)));
  if (before.is === "absent" && after.is === "unknown")
    return (
      wasThere(after) &&
      after.path === path &&
      after.reason !== "built" &&
      !(after.isIgnored && (await hasFilesIn(from, path)))
    );
  return true;
}

/**
 * Two versions with one blob in the tree differ at most in line endings, or in what a filter drops. A clean version's
 * bytes are not recorded, so a file that has become clean may only have been committed, and counts as the same.
 */
async function compareBytesOnDisk(changes: readonly Change[]): Promise<Change[]> {
  const toCheckOut = new Map<string, Version>();
  const compared = changes.flatMap((change): Change | [] => {
    const { path, before, after } = change;
    if (before.is !== "saved" || after.is !== "saved" || before.isExact === after.isExact) return change;
    if (before.inTree !== after.inTree || before.mode !== after.mode) return change;
    if (!after.isExact) return { ...change, after: { ...after, oid: before.oid } };
    const raw = after.owner.raw.get(path);
    if (!raw) return { ...change, before: { ...before, oid: after.oid } };
    if (!raw.cleanIsBlob) toCheckOut.set(path, before);
    return { ...change, before: { ...before, isExact: true } };
  });
  const exact = toCheckOut.size > 0 ? await madeExact(toCheckOut) : undefined;
  return compared.map((change) => ({ ...change, before: exact?.get(change.path) ?? change.before }));
}

/** Sorted by path. `isWanted` limits it. */
export async function diffViews(
  from: View,
  later: View,
  isWanted: (path: string) => boolean = () => true,
): Promise<Change[]> {
  const [to, gone] = await withRemovedRepositories(from, later);
  const sides = async (path: string): Promise<Change> => ({
    path,
    before: await from.at(path),
    after: await to.at(path),
    from,
    to,
  });
  const paths = new Set((await mayDiffer(from, to)).filter(isWanted));
  const changes = gone.filter(({ path }) => isWanted(path));
  for (const { path } of changes) paths.delete(path);
  for (const change of await compareBytesOnDisk(await Promise.all([...paths].map(sides))))
    if (await isChange(change)) changes.push(change);
  return changes.sort(byPath);
}

/**
 * A repository with uncommitted work that was removed, and is back, counts as having lost that work. Where a
 * repository is gone, what changed in it is one change of its folder.
 */
async function withRemovedRepositories(from: View, later: View): Promise<[View, Change[]]> {
  const { details } = later.state;
  const removed = from.state.details.nested.filter(
    ({ path, id }) => id && !later.nested.has(path) && !later.state.isCommit,
  );
  const nested = [...details.nested, ...removed.map((entry) => ({ ...entry, id: undefined }))];
  const to =
    removed.length === 0 ? later : new View(later.repo, { ...later.state, details: { ...details, nested } });
  const gone: Change[] = [];
  for (const path of changedNested(from, to)) {
    if ((await from.inner(path)) && (await to.inner(path))) continue;
    const before: Unknown = { is: "unknown", path, reason: "repository-gone", isIgnored: false };
    gone.push({ path, before, after: later.nested.has(path) ? before : ABSENT, from, to });
  }
  // A clean repository that was deleted took its commits along. A submodule's stay in the outer one.
  for (const { path, id } of later.state.isCommit ? [] : from.state.details.nested)
    if (
      !id &&
      from.skipped.get(path)?.reason === "nested-repository" &&
      (await later.at(path)).is === "absent" &&
      !later.nested.has(path)
    )
      gone.push({
        path,
        before: { is: "unknown", path, reason: "repository-gone", isIgnored: false },
        after: ABSENT,
        from,
        to,
      });
  return [to, gone];
}

/** What came before: the previous snapshot, the HEAD of a first one, or the parent of an ordinary commit. */
export async function stateBefore(repo: Repo, point: Pick<Point, "commit" | "snapshot">): Promise<State> {
  const parent = point.snapshot && (await parentOfSnapshot(repo, point.snapshot));
  if (parent) return stateOf(repo, parent);
  return stateOfCommit(
    repo,
    point.snapshot ? point.snapshot.head : ((await repo.objects.commit(point.commit))?.parents[0] ?? null),
  );
}

export const changesBetween = (
  repo: Repo,
  from: State,
  to: State,
  isWanted?: (path: string) => boolean,
): Promise<Change[]> => diffViews(new View(repo, from), new View(repo, to), isWanted);

/** What a snapshot changed. */
export async function changesOf(
  repo: Repo,
  snapshot: SnapshotRecord,
  isWanted?: (path: string) => boolean,
): Promise<Change[]> {
  const [before, after] = await Promise.all([
    stateBefore(repo, { commit: snapshot.commit, snapshot }),
    stateOf(repo, snapshot),
  ]);
  return changesBetween(repo, before, after, isWanted);
}
