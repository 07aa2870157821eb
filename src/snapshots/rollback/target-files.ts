// The first half of planning a rollback: from the two states alone, what each path should become.
import { FILE_TICK_MS, worktreeTime } from "../../git/file-clock.js";
import { Mode, sameEntry, type Entry } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { diffTrees, fileAt, type TreeChange } from "../../git/trees.js";
import { spellingKey } from "../../os/names.js";
import { coveredBy, escapesWorktree, isWithinAny, looksLikeDotGit, nameOf } from "../../os/paths.js";
import type { WorkingTree } from "../capture/capture.js";
import { Disk } from "../capture/disk.js";
import { DEFAULT_NOTE_FOLDERS } from "../capture/note-folders.js";
import type { Details } from "../format/details.js";
import { exactFiles, type State } from "../files/state.js";
import { ignoredBy } from "../files/ignore-rules.js";

export interface Wanted extends Entry {
  /** `exact`: the blob's bytes. `checkout`: as git would write the blob. `present`: the bytes on disk now. */
  form: "exact" | "checkout" | "present";
  /** The widest permissions that the file may have. */
  atMost?: number | undefined;
  /** The permissions that it must have, when a step is being reversed. */
  exactly?: number | undefined;
}

export interface TargetFiles {
  target: State;
  /** `undefined` means that the file is to be removed. */
  files: Map<string, Wanted | undefined>;
  /** Maps a path that stays as it is to the reason. */
  skipped: Map<string, string>;
  /** How many of those are known to differ from the target, so that undo must not pass over them. */
  blocked: number;
}

export interface MatchOptions {
  covers(path: string): boolean;
  force: boolean;
  /** Whether the target is a snapshot, which holds the notes even when they are ignored. */
  holdsNotes: boolean;
  /** When the target was taken, by the clock of the file system, if that was in this worktree. */
  takenAtMs: number | undefined;
}

/** The reasons for which the user has chosen to leave a path out. */
const CHOSEN = new Set(["excluded", "sparse"]);

const reasonsOf = (details: Details): Map<string, string> =>
  new Map(details.skipped.map(({ path, reason }) => [path, reason]));
const permissionsOf = (details: Details): Map<string, number> =>
  new Map(details.private.map(({ path, permissions }) => [path, permissions]));

/** Why a rollback has to leave a path alone because its present content is not saved, if it has to. */
function reasonToLeave(
  path: string,
  skippedNow: Map<string, string>,
  leftOut: boolean,
  force: boolean,
): [string, string] | undefined {
  if (!force && leftOut) return [path, "sparse"];
  const cover = coveredBy(path, skippedNow);
  const reason = cover === undefined ? undefined : skippedNow.get(cover)!;
  const canBeSavedFirst =
    reason === "too-many-files" || (force && (reason === "too-large" || reason === "excluded"));
  return reason === undefined || canBeSavedFirst ? undefined : [cover!, reason];
}

/**
 * The files that the target lacks but that may have existed then, as when they were ignored, each with the reason.
 * They are not removed.
 */
async function possiblyUnsaved(
  repo: Repo,
  target: State,
  options: MatchOptions,
  extra: readonly string[],
  changes: readonly TreeChange[],
): Promise<Map<string, string>> {
  const notes = options.holdsNotes ? [...DEFAULT_NOTE_FOLDERS, ...target.details.notes] : [];
  const doubtful = extra.filter((path) => !isWithinAny(path, notes));
  const ignored = await ignoredBy(repo, target.tree, target.details.excludes, doubtful);
  const unseen = new Map([...ignored].map((path) => [path, "ignored"]));
  // A snapshot from the future shows that the clock has been set back, so its time says nothing about any file.
  const { takenAtMs } = options;
  if (takenAtMs === undefined || takenAtMs > Math.max(Date.now(), worktreeTime(repo))) return unseen;
  // The rule that hid a file may be gone without a trace, such as a .gitignore that ignored itself. A file
  // older than the snapshot gives that away, unless it came here inside a renamed folder.
  const elsewhere = new Set(
    changes.flatMap(({ path, after }) => (after ? `${after.oid} ${spellingKey(nameOf(path))}` : [])),
  );
  const blobs = new Map(changes.map((change) => [change.path, change.before?.oid]));
  const disk = new Disk(repo.root);
  for (const path of doubtful.filter((file) => !ignored.has(file))) {
    const stats = disk.peek(path);
    const moved = elsewhere.has(`${blobs.get(path)} ${spellingKey(nameOf(path))}`);
    if (typeof stats === "object" && stats.ctimeMs < takenAtMs - FILE_TICK_MS && !moved)
      unseen.set(path, "older");
  }
  return unseen;
}

export async function filesToMatch(
  repo: Repo,
  working: WorkingTree,
  target: State,
  options: MatchOptions,
): Promise<TargetFiles> {
  const [changes, exactNow, exactThen] = await Promise.all([
    diffTrees(repo.objects, working.tree, target.tree),
    exactFiles(repo, working),
    exactFiles(repo, target),
  ]);
  const [skippedNow, skippedThen] = [reasonsOf(working.details), reasonsOf(target.details)];
  const [privateNow, privateThen] = [permissionsOf(working.details), permissionsOf(target.details)];
  for (const { path, after } of changes)
    if (after?.mode === Mode.submodule) skippedThen.set(path, "submodule");
  const sparse = new Set(working.scan.mirror.sparseAbsent);
  const stagedThen = new Set(target.details.staged.map(({ path }) => path));
  const suspects = new Set([
    ...changes.map(({ path }) => path),
    ...[...exactNow.keys(), ...exactThen.keys()].filter(
      (path) => !sameEntry(exactNow.get(path), exactThen.get(path)),
    ),
    ...[...privateThen.keys()].filter((path) => privateThen.get(path) !== privateNow.get(path)),
  ]);

  const files: TargetFiles["files"] = new Map();
  const skipped = new Map([...skippedThen, ...skippedNow].filter(([path]) => options.covers(path)));
  let blocked = 0;
  for (const path of [...suspects].filter((suspect) => options.covers(suspect))) {
    const [inTree, now] = [
      await fileAt(repo.objects, target.tree, path),
      await fileAt(repo.objects, working.tree, path),
    ];
    const entry = exactThen.get(path) ?? inTree;
    if (entry?.mode === Mode.submodule || (!entry && !now && !exactNow.has(path))) continue;
    // A missing folder can hold more than what the sparse checkout leaves out, such as untracked files.
    const wasOnDisk = !now && exactThen.has(path) && !stagedThen.has(path);
    const leftOut = !wasOnDisk && !working.scan.candidates.has(path) && coveredBy(path, sparse) !== undefined;
    const skippedAs = coveredBy(path, skippedThen);
    // Below an unreadable folder the tree holds what the index had, which may not be what was on disk.
    const isGuess =
      skippedAs !== undefined && skippedThen.get(skippedAs) === "unreadable" && !exactThen.has(path);
    const cover = entry && !isGuess ? undefined : skippedAs;
    const stays =
      cover === undefined
        ? reasonToLeave(path, skippedNow, leftOut, options.force)
        : ([cover, skippedThen.get(cover)!] as const);
    if (escapesWorktree(path) || (inTree && looksLikeDotGit(path))) skipped.set(path, "unsafe-path");
    else if (stays) {
      skipped.set(stays[0], stays[1]);
      if (entry && cover === undefined && !CHOSEN.has(stays[1])) blocked++;
    } else {
      const cleanInBoth = now?.oid === entry?.oid && !exactNow.has(path);
      const form = exactThen.has(path) ? "exact" : cleanInBoth ? "present" : "checkout";
      files.set(path, entry && { ...entry, form, atMost: privateThen.get(path) });
      skipped.delete(path);
    }
  }

  const extra = [...files.keys()].filter((path) => !files.get(path));
  for (const [path, reason] of await possiblyUnsaved(repo, target, options, extra, changes)) {
    files.delete(path);
    skipped.set(path, reason);
    if (reason === "older") blocked++;
  }
  return { target, files, skipped, blocked };
}

/** Exactly the paths that a step changed, as its safety snapshot recorded them. */
export function filesToReverse(safety: State): TargetFiles {
  const files: TargetFiles["files"] = new Map();
  for (const { path, mode, oid, permissions } of safety.details.touched.filter(
    (file) => !escapesWorktree(file.path),
  )) {
    files.set(
      path,
      mode === undefined || oid === undefined
        ? undefined
        : { mode, oid, form: "exact", exactly: permissions },
    );
  }
  return { target: safety, files, skipped: new Map(), blocked: 0 };
}
