// Stores the files that a scan has found, and works out the edits to the tree and the details that go with them.
import { worktreeTime } from "../../git/file-clock.js";
import { isRegular, Mode } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import type { TreeEdits } from "../../git/trees.js";
import type { ObjectWriter } from "../../git/writer.js";
import { isLink, isSettled, signatureOf } from "../../os/files.js";
import { byPath, coveredBy, foldersAbove, parentOf } from "../../os/paths.js";
import { withTemporaryFolder } from "../../os/temporary.js";
import type { View } from "../files/view.js";
import { noDetails, type Details } from "../format/details.js";
import { conversionsOf, type Conversion } from "./conversion.js";
import type { Databases } from "./databases.js";
import { Disk, stampOf } from "./disk.js";
import type { HashCache } from "./hash-cache.js";
import { hashFiles, type Hashed } from "./hashing.js";
import { refreshMirror } from "./mirror.js";
import { extraNoteFolders } from "./note-folders.js";
import type { Scan } from "./scan.js";
import { isPrivate, outsideExcludes, type Settings } from "./settings.js";
import { sortCandidates, type Present } from "./sorting.js";
import { GIT_TICK_MS } from "./survey.js";
import { readUserIndex } from "./user-index.js";

/** Rewriting the mirror pays off once this many files are reported only for their times. */
const REFRESH_THRESHOLD = 200;

function modeOf({ stats, tracked }: Present, settings: Settings): number {
  if (isLink(stats) || (!settings.symlinks && tracked?.mode === Mode.link)) return Mode.link;
  const executable = settings.fileMode ? stats.mode & 0o100 : tracked?.mode === Mode.executable;
  return executable ? Mode.executable : Mode.file;
}

/** Whether a file's exact bytes have to be stored too, because a checkout of its tree entry would give others. */
function needsRaw(
  hashed: Hashed,
  conversion: Conversion | undefined,
  committed: string | undefined,
): boolean {
  if (!conversion) return false;
  if (committed !== hashed.blob) return hashed.raw !== hashed.blob;
  // An unchanged LFS pointer proves unchanged content, which would otherwise be stored a second time.
  return hashed.lossy === true && !(conversion.filter === "lfs" && hashed.raw !== hashed.blob);
}

export function privateFolders(disk: Disk, paths: readonly string[], umask: number): Details["private"] {
  return foldersAbove(paths).flatMap((path) => {
    const mode = disk.folder(path)?.mode;
    return mode !== undefined && isPrivate(mode, umask) ? { path, permissions: mode & 0o777 } : [];
  });
}

/** What lasts from the start of a capture to its end. */
export interface Reading {
  writer: ObjectWriter;
  settings: Settings;
  previous: View | undefined;
  hashes: HashCache;
  databases: Databases;
}

/**
 * Of files that have their committed blob, those that had its very bytes on disk when they were last added. The size
 * in the user's index tells.
 */
async function cleanAsBlob(repo: Repo, files: ReadonlyMap<string, Hashed>): Promise<Set<string>> {
  const found = new Set<string>();
  if (files.size === 0) return found;
  const { index } = await withTemporaryFolder((folder) => readUserIndex(repo, folder));
  for (const [entry, path] of index.paths.entries()) {
    const blob = files.get(path)?.blob;
    if (blob && (await repo.objects.stream(blob, () => {}))?.size === index.size(entry)) found.add(path);
  }
  return found;
}

/** Also reads all that is in the `notes` folders. */
export async function readCandidates(
  { writer, settings, previous, hashes, databases }: Reading,
  found: Scan,
  notes: readonly string[],
): Promise<{ edits: TreeEdits; details: Details }> {
  const { repo } = writer;
  const lookedAt = worktreeTime(repo);
  const disk = new Disk(repo.root);
  const { edits, skipped, present } = await sortCandidates(repo, settings, disk, found, notes, databases);
  const changed = present.filter((file) => file.staged || !file.untouched);
  const conversions = await conversionsOf(
    repo,
    disk,
    changed.filter((file) => modeOf(file, settings) !== Mode.link).map((file) => file.path),
  );
  const committed = new Map<string, string | undefined>();
  for (const path of conversions.keys())
    committed.set(path, (await repo.objects.fileAt(found.head.tree, path))?.oid);
  const toHash = changed.map(({ path, stats, tracked, oversized }) => ({
    path,
    stats,
    tracked,
    oversized,
    conversion: conversions.get(path),
    committed: committed.get(path),
  }));
  const outcomes = await hashFiles(writer, disk, toHash, hashes);
  const converted = new Map<string, Hashed>();
  for (const [path, { opaque }] of conversions) {
    const outcome = outcomes.get(path);
    if (
      !opaque &&
      typeof outcome === "object" &&
      outcome.blob === committed.get(path) &&
      (outcome.lossy || outcome.raw !== outcome.blob)
    )
      converted.set(path, outcome);
  }
  const wasBlob = await cleanAsBlob(repo, converted);

  const details = noDetails();
  const dirty: string[] = [];
  const onlyTouched = new Map<string, string>();
  for (const file of present) {
    const { path, stats, tracked } = file;
    const outcome = outcomes.get(path) ?? { raw: tracked!.oid, blob: tracked!.oid };
    if (outcome === "gone") continue;
    if (typeof outcome === "string") {
      skipped.set(path, outcome);
      if (outcome === "too-large") details.stamps.push({ path, stamp: stampOf(stats) });
      continue;
    }
    const mode = modeOf(file, settings);
    if (outcome.failsFsck) details.aside.push({ path, mode, oid: outcome.raw });
    else {
      edits.set(path, { mode, oid: outcome.blob });
      // Without its bytes, a change to the line endings that a checkout would write could not be told from none.
      const mayHaveChanged = converted.has(path) && (wasBlob.has(path) || previous?.raw.has(path));
      if (mayHaveChanged || needsRaw(outcome, conversions.get(path), committed.get(path)))
        details.raw.push({ path, oid: outcome.raw, cleanIsBlob: wasBlob.has(path) || undefined });
    }
    const otherExecutableBit = !file.untouched && Boolean(stats.mode & 0o100) !== (mode === Mode.executable);
    const unusual = isRegular(mode) && (isPrivate(stats.mode, settings.umask) || otherExecutableBit);
    if (unusual) details.private.push({ path, permissions: stats.mode & 0o777 });
    if (file.staged || outcome.raw !== tracked?.oid || mode !== tracked.mode) dirty.push(path);
    else if (!unusual && !outcome.lossy && isSettled(stats, lookedAt, GIT_TICK_MS))
      onlyTouched.set(path, signatureOf(stats));
  }
  if (onlyTouched.size > REFRESH_THRESHOLD && !repo.scratch) refreshMirror(repo, found.mirror, onlyTouched);

  details.private.push(...privateFolders(disk, dirty, settings.umask));
  details.skipped = [...skipped]
    .filter(([path]) => !coveredBy(parentOf(path), skipped))
    .map(([path, reason]) => ({ path, reason }));
  for (const list of [details.skipped, details.raw, details.aside, details.private]) list.sort(byPath);
  Object.assign(details, {
    staged: found.staged,
    excludes: outsideExcludes(repo),
    notes: extraNoteFolders(repo),
  });
  if (settings.umask & 0o055) details.umask = settings.umask;
  return { edits, details };
}
