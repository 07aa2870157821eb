// Finds the uncommitted content that a call has thrown away, so that the agent and the user can be told at once.
import { resolve } from "node:path";
import { objectId } from "../git/hash.js";
import { Mode } from "../git/objects.js";
import { isAncestor } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { entryAt, fileAt, type TreeChange } from "../git/trees.js";
import { linesOf } from "../os/bytes.js";
import { ancestorsOf, isWithinAny, nameOf } from "../os/paths.js";
import { relativePath } from "../os/platform.js";
import type { RefChange } from "../snapshots/format/activity.js";
import { Disk } from "../snapshots/capture/disk.js";
import { noteFolders } from "../snapshots/capture/note-folders.js";
import { changesBetween } from "../snapshots/timeline/search.js";
import { changedNested, isThere, nestedState, withNested } from "../snapshots/nested.js";
import { stashEntries } from "../snapshots/rollback/ref-changes.js";
import { treeOfCommit, type State } from "../snapshots/files/state.js";

/** A file with fewer lines than this counts as edited, not overwritten, when none of them is left. */
const FEWEST_LINES = 3;
const COMPARED_BYTES = 2 ** 20;
const TOO_LARGE = new Set(["too-large", "too-many-files"]);

/** Whether the file is now empty, or has none of its lines left. */
async function isOverwritten(repo: Repo, { path, before }: TreeChange, byEdit: boolean): Promise<boolean> {
  const disk = new Disk(repo.root);
  const stats = disk.peek(path);
  if (
    typeof stats !== "object" ||
    !stats.isFile() ||
    stats.size > COMPARED_BYTES ||
    (byEdit && stats.size > 0)
  )
    return false;
  const [old, now] = [
    linesOf(await repo.objects.content(before!.oid)),
    new Set(linesOf(disk.read(path, stats))),
  ];
  return old.length >= (now.size === 0 ? 1 : FEWEST_LINES) && !old.some((line) => now.has(line));
}

/** The trees in which a call can have put content away: its commits, and the parts of each stash entry. */
async function safePlaces(repo: Repo, after: State, refs: readonly RefChange[]): Promise<string[]> {
  const stashes = (await stashEntries(repo)).flatMap(([oid]) => [oid, `${oid}^2`, `${oid}^3`]);
  const names = [after.head ?? [], refs.flatMap(({ to }) => to ?? []), stashes].flat();
  return (await Promise.all(names.map((name) => repo.objects.commit(name)))).flatMap(
    (commit) => commit?.tree ?? [],
  );
}

export interface LossSearch {
  before: State;
  after: State;
  refs: readonly RefChange[];
  /** An edit tool replaces content on purpose. */
  byEdit: boolean;
}

/** The files whose uncommitted content was removed, reset or overwritten, and is in no commit, stash or other file. */
export async function findLosses(
  repo: Repo,
  search: LossSearch,
): Promise<{ path: string; isRemoved: boolean }[]> {
  const { before, after, byEdit } = search;
  const changes = await changesBetween(repo, before, after);
  const [oldHead, newHead] = await Promise.all([
    treeOfCommit(repo, before.head),
    treeOfCommit(repo, after.head),
  ]);
  const stillHere = new Set([
    ...changes.map((change) => change.after?.oid),
    ...after.details.staged.map(({ oid }) => oid),
    objectId(repo.hash, "blob", Buffer.alloc(0)),
  ]);
  const notes = noteFolders(repo);
  const disk = new Disk(repo.root);
  const losses: { path: string; isRemoved: boolean }[] = [];
  let places: string[] | undefined;
  let hasCommitted: boolean | undefined;
  for (const change of changes) {
    const { path, before: was, after: is } = change;
    if (!was || was.mode === Mode.submodule || stillHere.has(was.oid) || isWithinAny(path, notes)) continue;
    const [committed, committedNow] = [
      await fileAt(repo.objects, oldHead, path),
      await fileAt(repo.objects, newHead, path),
    ];
    // A file that has only come to be ignored is still on disk.
    if (was.oid === committed?.oid || (!is && disk.peek(path))) continue;
    const isReset =
      is !== undefined &&
      (is.oid === committedNow?.oid ||
        after.details.staged.some(
          (entry) =>
            entry.path === path &&
            entry.oid === is.oid &&
            before.details.staged.some(({ oid }) => oid === is.oid),
        ));
    if (isReset && committedNow?.oid !== committed?.oid) {
      // The call may have edited the file further before it committed it.
      hasCommitted ??= before.head === null || (await isAncestor(repo, before.head, after.head!));
      if (hasCommitted) continue;
    }
    if (is && !(isReset && !byEdit) && !(await isOverwritten(repo, change, byEdit))) continue;
    places ??= await safePlaces(repo, after, search.refs);
    const copies = await Promise.all(places.map((tree) => fileAt(repo.objects, tree, path)));
    if (!copies.some((copy) => copy?.oid === was.oid)) losses.push({ path, isRemoved: !is });
  }
  for (const sides of changedNested(before, after)) {
    const { path: folder } = sides[0];
    if (!isThere(repo, folder)) {
      if (!disk.isRepository(folder)) losses.push({ path: folder, isRemoved: true });
      continue;
    }
    await withNested(repo, folder, async (inner) => {
      const [was, is] = await Promise.all(sides.map((side) => nestedState(inner, side)));
      const inside = was && is ? await findLosses(inner, { before: was, after: is, refs: [], byEdit }) : [];
      losses.push(...inside.map((loss) => ({ ...loss, path: `${folder}/${loss.path}` })));
    });
  }
  return losses;
}

/** The files and folders that were too large to save, and that have been removed or reset. */
export async function findUnsavedLosses(repo: Repo, { before, after, refs }: LossSearch): Promise<string[]> {
  const unsaved = ({ details }: State): string[] =>
    details.skipped.filter(({ reason }) => TOO_LARGE.has(reason)).map(({ path }) => path);
  const [was, is] = [new Set(unsaved(before)), new Set(unsaved(after))];
  const missing = [...was].filter((path) => !is.has(path));
  // One that has turned up elsewhere was most likely moved there.
  if (missing.length === 0 || is.size >= was.size) return [];
  const [oldHead, places] = [await treeOfCommit(repo, before.head), await safePlaces(repo, after, refs)];
  const disk = new Disk(repo.root);
  const lost: string[] = [];
  for (const path of missing) {
    const [committed, now, ...copies] = await Promise.all(
      [oldHead, after.tree, ...places].map((tree) => entryAt(repo.objects, tree, path)),
    );
    const isReset = committed !== undefined && now?.oid === committed.oid;
    const isPutAway = copies.some((copy) => copy && copy.oid !== committed?.oid);
    if ((isReset || !disk.peek(path)) && !isPutAway) lost.push(path);
  }
  return lost;
}

function fitsPattern(name: string, pattern: string): boolean {
  const [start, ...rest] = pattern.split("*");
  return name.startsWith(start!) && name.endsWith(rest.at(-1)!) && rest.every((part) => name.includes(part));
}

/** Tells, for a path, the word of a command that names it or a folder above it. */
export function namedBy(command: string, root: string, cwd: string): (path: string) => string | undefined {
  const quoted = [...command.matchAll(/"([^"]*)"|'([^']*)'/g)].map((match) => match[1] ?? match[2]!);
  const words = [...new Set([...quoted, ...command.split(/[\s;&|()<>"']+/)])].filter((word) =>
    /[^./*]/.test(word),
  );
  const full = new Set(words.map((word) => relativePath(root, resolve(cwd, word))));
  // After a `cd` in the command, only the end of the path is there to see.
  const endings = words.map((word) => word.replace(/^\.\/|\/$/g, ""));
  const isNamed = (place: string): boolean =>
    full.has(place) ||
    endings.some((word) =>
      word.includes("*") ? fitsPattern(nameOf(place), nameOf(word)) : place.endsWith(`/${word}`),
    );
  return (path) => [...ancestorsOf(path), path].find(isNamed);
}

/** The paths whose staged content was in no file or commit, and has left the staging area. */
export async function findStagedLosses(
  repo: Repo,
  { before, after, refs }: Omit<LossSearch, "byEdit">,
): Promise<string[]> {
  const kept = new Set(after.details.staged.map(({ oid }) => oid));
  const lost: string[] = [];
  let places: string[] | undefined;
  for (const { path, oid, stage, intentToAdd } of before.details.staged) {
    if (
      !oid ||
      stage ||
      intentToAdd ||
      kept.has(oid) ||
      (await fileAt(repo.objects, before.tree, path))?.oid === oid
    )
      continue;
    // Staging or committing a file's newer content is the usual way to move on from what was staged.
    const now = (await fileAt(repo.objects, after.tree, path))?.oid;
    if (
      after.head !== before.head ||
      after.details.staged.some((entry) => entry.path === path && entry.oid === now) ||
      now === oid
    )
      continue;
    places ??= await safePlaces(repo, after, refs);
    if (
      !(await Promise.all(places.map((tree) => fileAt(repo.objects, tree, path)))).some(
        (copy) => copy?.oid === oid,
      )
    )
      lost.push(path);
  }
  return lost;
}
