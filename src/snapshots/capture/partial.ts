// Captures a few named files on top of the latest snapshot, at a cost that does not grow with the tree.
// Wherever those files alone cannot tell, it gives up, and the caller scans the whole tree.
import { Mode } from "../../git/objects.js";
import type { Head } from "../../git/refs.js";
import { editTree, entryAt } from "../../git/trees.js";
import type { ObjectWriter } from "../../git/writer.js";
import { ancestorsOf, byPath, coveredBy, isWithinAny } from "../../os/paths.js";
import { readDetails } from "../files/state.js";
import type { Details } from "../format/details.js";
import type { SnapshotRecord } from "../format/snapshot.js";
import { readCandidates, type WorkingTree } from "./capture.js";
import { Disk } from "./disk.js";
import { hashesCache } from "./hashing.js";
import { storedMirror } from "./mirror.js";
import { noteFolders } from "./note-folders.js";
import { RULE_FILES } from "./rescan.js";
import type { Candidate } from "./scan.js";
import { readSettings } from "./settings.js";
import { Spellings } from "./spellings.js";
import { ignoredAmong } from "./untracked.js";
import { userIndexKey } from "./user-index.js";

const isKnownWithoutScan = (path: string, disk: Disk, skipped: ReadonlySet<string>): boolean => {
  const stats = disk.peek(path);
  const isFile = typeof stats === "object" && (stats.isFile() || stats.isSymbolicLink());
  return (
    (!stats || isFile) &&
    !RULE_FILES.test(path) &&
    !coveredBy(path, skipped) &&
    !ancestorsOf(path).some((folder) => disk.isRepository(folder))
  );
};

/** `earlier`, with what `fresh` says of `paths` and of the folders above them. */
function mergeDetails(earlier: Details, fresh: Details, paths: readonly string[]): Details {
  const merged = <T extends { path: string }>(old: T[], added: T[]): T[] => {
    const replaced = new Set([...paths, ...added.map(({ path }) => path)]);
    return [...old.filter(({ path }) => !replaced.has(path)), ...added].sort(byPath);
  };
  return {
    ...fresh,
    staged: earlier.staged,
    skipped: earlier.skipped,
    nested: earlier.nested,
    raw: merged(earlier.raw, fresh.raw),
    aside: merged(earlier.aside, fresh.aside),
    private: merged(earlier.private, fresh.private),
  };
}

export async function capturePaths(
  writer: ObjectWriter,
  head: Head,
  tip: SnapshotRecord,
  paths: string[],
): Promise<WorkingTree | undefined> {
  const { repo } = writer;
  const settings = readSettings(repo);
  const mirror = storedMirror(repo, settings);
  const hasMoved =
    tip.head !== head.commit || tip.branch !== head.branch || mirror?.indexKey !== userIndexKey(repo);
  if (hasMoved || mirror.staged?.against !== head.tree || settings.sparse) return undefined;
  const earlier = await readDetails(repo, tip.details);
  const disk = new Disk(repo.root);
  const skipped = new Set(earlier.skipped.map(({ path }) => path));
  if (!paths.every((path) => isKnownWithoutScan(path, disk, skipped))) return undefined;

  const spellings = new Spellings(repo);
  if (settings.foldsNames && paths.some((path) => spellings.of(path) !== path)) return undefined;

  const candidates = new Map<string, Candidate>();
  const unknown: string[] = [];
  const notes = noteFolders(repo);
  const stagedAt = new Map(mirror.staged.entries.map((entry) => [entry.path, entry]));
  for (const path of paths) {
    const staged = stagedAt.get(path);
    const [committed, saved] = await Promise.all([
      entryAt(repo.objects, head.tree, path),
      entryAt(repo.objects, tip.tree, path),
    ]);
    if (staged?.stage || staged?.intentToAdd || [committed, saved].some((entry) => entry?.mode === Mode.tree))
      return undefined;
    const tracked = staged ? (staged.oid ? { mode: staged.mode!, oid: staged.oid } : undefined) : committed;
    candidates.set(path, { tracked, staged: staged?.oid !== undefined });
    if (!tracked && !saved && !isWithinAny(path, notes) && disk.peek(path)) unknown.push(path);
  }
  for (const path of await ignoredAmong(repo, unknown)) {
    if (settings.includePatterns.length > 0) return undefined;
    candidates.delete(path);
  }

  const stored = hashesCache.read(repo);
  const known = stored?.tip === tip.commit ? stored : { files: [], trees: [] };
  const scan = { head, mirror: { ...mirror, excluded: [] }, staged: [], candidates, skipped: [] };
  const { edits, details, memo } = await readCandidates(writer, settings, scan, new Map(known.files), []);
  if (details.skipped.length > 0) return undefined;
  return {
    tree: await editTree(writer, tip.tree, edits),
    details: mergeDetails(earlier, details, paths),
    head: head.commit,
    branch: head.branch,
    scan,
    memo: new Map([...known.files.filter(([path]) => !candidates.has(path)), ...memo]),
    trees: known.trees,
    partial: paths,
  };
}
