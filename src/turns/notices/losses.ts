// Finds the uncommitted content that a call has thrown away, so that the agent and the user can be told at once.
import { blobId, Mode } from "../../git/objects.js";
import { isAncestor } from "../../git/refs.js";
import { linesOf } from "../../os/bytes.js";
import { mayBeSecret } from "../../secrets/names.js";
import { Disk } from "../../snapshots/capture/disk.js";
import { blobOf } from "../../snapshots/files/bytes.js";
import { databaseOf, mainFileOf } from "../../snapshots/files/databases.js";
import type { Change } from "../../snapshots/files/diff.js";
import type { FileState, Version, View } from "../../snapshots/files/view.js";
import type { RefChange } from "../../snapshots/format/activity.js";
import { isOurSkill, isPrecious } from "../../snapshots/ignored/names.js";
import { stashEntries } from "../../snapshots/rollback/ref-changes.js";
import { remembered } from "../../text/maps.js";

/** A file with fewer lines than this counts as edited, not overwritten, when none of them is left. */
const FEWEST_LINES = 3;
const COMPARED_BYTES = 2 ** 20;
const TOO_LARGE = new Set(["too-large", "too-many-files", "beyond-backup", "database-changing"]);

/** Most edits leave one of these, which spares splitting all the rest. */
const firstLines = (content: Buffer): string[] => linesOf(content.subarray(0, 300)).slice(0, -1);

/** Whether the file is now empty, or has none of its lines left. */
async function isOverwritten({ path, to }: Change, was: Version, byEdit: boolean): Promise<boolean> {
  const disk = new Disk(to.repo.root);
  const stats = disk.peek(path);
  if (
    typeof stats !== "object" ||
    !stats.isFile() ||
    stats.size > COMPARED_BYTES ||
    (byEdit && stats.size > 0)
  )
    return false;
  const [before, after] = [await blobOf(path, was), disk.read(path, stats)];
  if (firstLines(before).some((line) => firstLines(after).includes(line))) return false;
  const [old, now] = [linesOf(before), new Set(linesOf(after))];
  return (
    old.length >= (now.size === 0 || was.isIgnored ? 1 : FEWEST_LINES) && !old.some((line) => now.has(line))
  );
}

const placesOf = new WeakMap<View, Promise<string[]>>();

/** The trees in which a call can have put content away: its commits, and the parts of each stash entry. */
function safePlaces(after: View, refs: readonly RefChange[]): Promise<string[]> {
  const { repo, state } = after;
  const find = async (): Promise<string[]> => {
    const stashes = (await stashEntries(repo)).flatMap(([oid]) => [oid, `${oid}^2`, `${oid}^3`]);
    const names = [state.head ?? [], refs.flatMap(({ to }) => to ?? []), stashes].flat();
    return (await repo.objects.commits(names)).flatMap((commit) => commit?.tree ?? []);
  };
  return remembered(placesOf, after, find);
}

/** What those places have at a path. */
async function copiesPutAway(after: View, refs: readonly RefChange[], path: string): Promise<string[]> {
  const entries = (await safePlaces(after, refs)).map((tree) =>
    after.repo.objects.entryAt(tree, after.local(path)),
  );
  return (await Promise.all(entries)).flatMap((entry) => entry?.oid ?? []);
}

const committedAt = async (view: View, path: string): Promise<string | undefined> =>
  (await view.committed(path))?.oid;

export interface LossSearch {
  before: View;
  after: View;
  changes: readonly Change[];
  refs: readonly RefChange[];
  /** An edit tool replaces content on purpose. */
  byEdit: boolean;
  /** Builds remove ignored files all the time, so without this only likely secrets and databases count. */
  cleans: boolean;
}

async function isLost(change: Change, was: Version, { refs, byEdit, cleans }: LossSearch): Promise<boolean> {
  const { path, after: is } = change;
  if (is.is === "unknown") return false;
  if (was.isIgnored)
    return is.is === "absent"
      ? (cleans && !isOurSkill(path)) || isPrecious(path)
      : mayBeSecret(path) && isOverwritten(change, was, false);
  const [before, after] = [was.owner, await change.to.ownerOf(path)];
  const [committed, committedNow] = [await committedAt(before, path), await committedAt(after, path)];
  if (was.mode === Mode.submodule || was.inTree === committed) return false;
  // What replaces a file in conflict resolves it.
  if (
    is.is === "saved" &&
    before.state.details.staged.some((entry) => entry.stage && entry.path === before.local(path))
  )
    return false;
  const now = is.is === "saved" ? is.inTree : undefined;
  const isStaged = ({ state }: View): boolean =>
    state.details.staged.some((entry) => entry.path === after.local(path) && entry.oid === now);
  const isReset = now !== undefined && (now === committedNow || (isStaged(before) && isStaged(after)));
  const [from, to] = [before.state.head, after.state.head];
  // The call may have edited the file further before it committed it.
  if (isReset && committedNow !== committed && (from === null || (await isAncestor(after.repo, from, to!))))
    return false;
  if (is.is === "saved" && !(isReset && !byEdit) && !(await isOverwritten(change, was, byEdit))) return false;
  return !(await copiesPutAway(after, refs, path)).includes(was.inTree ?? was.oid);
}

/** The files whose uncommitted content was removed, reset or overwritten, and is in no commit, stash or other file. */
export async function findLosses(search: LossSearch): Promise<{ path: string; isRemoved: boolean }[]> {
  const { after, changes } = search;
  const stillHere = new Set([
    ...changes.flatMap(({ after: file }) =>
      file.is === "saved" ? [file.oid, file.inTree ?? []].flat() : [],
    ),
    ...after.state.details.staged.flatMap(({ oid }) => oid ?? []),
    blobId(after.repo.hash),
  ]);
  const losses: { path: string; isRemoved: boolean }[] = [];
  for (const change of changes) {
    const { path, before: was, after: is } = change;
    const isGoneRepository =
      was.is === "unknown" &&
      was.reason === "repository-gone" &&
      !new Disk(after.repo.root).isRepository(path);
    // A log goes away whenever its database is closed.
    const counts =
      was.is === "saved" &&
      !stillHere.has(was.inTree ?? was.oid) &&
      (databaseOf(path, () => true) ?? path) === path;
    if (isGoneRepository || (counts && (await isLost(change, was, search))))
      losses.push({ path, isRemoved: is.is === "absent" });
  }
  return losses;
}

/** The files and folders that were too large to save, and that have been removed or reset. */
export async function findUnsavedLosses({
  before,
  after,
  changes,
  refs,
  cleans,
}: LossSearch): Promise<string[]> {
  const isUnsaved = (file: FileState): boolean => file.is === "unknown" && TOO_LARGE.has(file.reason);
  const missing = changes.filter((change) => isUnsaved(change.before) && !isUnsaved(change.after));
  // One that has turned up elsewhere was most likely moved there.
  if (
    changes.filter((change) => isUnsaved(change.after) && !isUnsaved(change.before)).length >= missing.length
  )
    return [];
  const lost: string[] = [];
  for (const { path, before: was, after: is } of missing) {
    if (mainFileOf(path) !== path || (was.isIgnored && !cleans && !isPrecious(path))) continue;
    const committed = await committedAt(before, path);
    const isReset = is.is === "saved" && is.inTree !== undefined && is.inTree === committed;
    const isPutAway = (await copiesPutAway(after, refs, path)).some((copy) => copy !== committed);
    if ((isReset || !new Disk(after.repo.root).peek(path)) && !isPutAway) lost.push(path);
  }
  return lost;
}

/** The paths whose staged content was in no file or commit, and has left the staging area. */
export async function findStagedLosses(search: LossSearch): Promise<string[]> {
  const [{ repo, state: before }, { state: after }] = [search.before, search.after];
  const kept = new Set(after.details.staged.map(({ oid }) => oid));
  const lost: string[] = [];
  for (const { path, oid, stage, intentToAdd } of before.details.staged) {
    if (
      !oid ||
      stage ||
      intentToAdd ||
      kept.has(oid) ||
      (await repo.objects.fileAt(before.tree, path))?.oid === oid
    )
      continue;
    // Staging or committing a file's newer content is the usual way to move on from what was staged.
    const now = (await repo.objects.fileAt(after.tree, path))?.oid;
    if (
      after.head !== before.head ||
      after.details.staged.some((entry) => entry.path === path && entry.oid === now) ||
      now === oid
    )
      continue;
    if (!(await copiesPutAway(search.after, search.refs, path)).includes(oid)) lost.push(path);
  }
  return lost;
}
