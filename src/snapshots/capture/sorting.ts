// Decides, from `lstat` alone, what becomes of each candidate: gone, skipped, as in the index, or to be hashed.
import { Mode } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import type { TreeEdits } from "../../git/trees.js";
import { briefStats, filesBelow, type BriefStats } from "../../os/files.js";
import { coveredBy, isWithinAny } from "../../os/paths.js";
import { untrackedSizeLimit } from "./bulk.js";
import type { Databases } from "./databases.js";
import { isDenied, type Disk } from "./disk.js";
import type { Candidate, Scan } from "./scan.js";
import { matcherFor, type Settings } from "./settings.js";
import { Spellings } from "./spellings.js";

export interface Present extends Candidate {
  path: string;
  stats: BriefStats;
  oversized: boolean;
}

export interface Sorted {
  /** Edits to the tree of HEAD that are already certain. */
  edits: TreeEdits;
  /** Maps a path to the reason. */
  skipped: Map<string, string>;
  present: Present[];
}

/**
 * The scan's candidates, together with the files in note folders. Those are walked here because git would leave out
 * what is ignored.
 */
function withNotes(
  notes: readonly string[],
  disk: Disk,
  scan: Scan,
  skipped: Map<string, string>,
): Map<string, Candidate> {
  const candidates = new Map(scan.candidates);
  const add = (path: string): unknown => candidates.set(path, { ...candidates.get(path), untouched: false });
  for (const folder of notes) {
    const enter = (subfolder: string): boolean => {
      const nested = disk.isRepository(`${folder}/${subfolder}`);
      if (nested) add(`${folder}/${subfolder}`);
      return !nested;
    };
    try {
      if (!disk.folder(folder)) continue;
      if (disk.isRepository(folder)) add(folder);
      else for (const path of filesBelow(disk.file(folder), enter)) add(`${folder}/${path}`);
    } catch (error) {
      if (!isDenied(error)) throw error;
      skipped.set(folder, "unreadable");
    }
  }
  return candidates;
}

/** Moves each candidate to the spelling that it has on disk. Returns the spellings that were given up. */
function respell(repo: Repo, disk: Disk, candidates: Map<string, Candidate>): string[] {
  const spellings = new Spellings(repo);
  const misspelt = [...candidates.keys()].filter((path) => spellings.of(path) !== path && disk.peek(path));
  for (const path of misspelt) {
    const { tracked } = candidates.get(path)!;
    const spelt = spellings.of(path);
    if (!candidates.has(spelt)) candidates.set(spelt, tracked?.mode === Mode.submodule ? { tracked } : {});
    candidates.delete(path);
  }
  return misspelt;
}

export async function sortCandidates(
  repo: Repo,
  settings: Settings,
  disk: Disk,
  scan: Scan,
  notes: readonly string[],
  databases: Databases,
): Promise<Sorted> {
  const [exclude, include] = await Promise.all([
    matcherFor(settings.excludePatterns),
    matcherFor(settings.includePatterns),
  ]);
  const skipped = new Map(scan.skipped.map(({ path, reason }) => [path, reason]));
  const sparse = new Set(scan.mirror.sparseAbsent);
  const present: Present[] = [];
  const edits: TreeEdits = new Map(scan.staged.map(({ path }) => [path, undefined]));
  for (const path of scan.mirror.excluded) {
    edits.set(path, undefined);
    skipped.set(exclude(path) ?? path, "excluded");
  }

  const candidates = withNotes(notes, disk, scan, skipped);
  for (const path of settings.foldsNames ? respell(repo, disk, candidates) : []) edits.set(path, undefined);
  for (const path of candidates.keys()) databases.of(path);
  for (const [path, candidate] of candidates) {
    edits.set(path, undefined);
    const excluded = exclude(path);
    const stats = excluded ? undefined : disk.peek(path);
    if (excluded) skipped.set(excluded, "excluded");
    else if (stats === "unreadable") skipped.set(path, stats);
    else if (!stats) {
      if (candidate.untouched && coveredBy(path, sparse)) edits.set(path, candidate.tracked);
    } else if (stats.isFile() || stats.isSymbolicLink()) {
      const { tracked, untouched = false, staged = false } = candidate;
      const oversized = stats.size > settings.maxFileSize && !include(path);
      const database = databases.of(path);
      const isOrdinary = tracked && database?.files.slice(1).every((log) => !disk.peek(log));
      if (database?.reason && !isOrdinary && !include(database.main)) skipped.set(path, database.reason);
      else present.push({ path, tracked, untouched, staged, oversized, stats: briefStats(stats) });
    } else if (!stats.isDirectory()) skipped.set(path, "special-file");
    else if (candidate.tracked?.mode === Mode.submodule) {
      edits.set(path, candidate.tracked);
      skipped.set(path, "submodule");
    } else if (disk.isRepository(path)) skipped.set(path, "nested-repository");
  }
  const untracked = present.filter(
    ({ path, tracked }) => !tracked && !include(path) && !isWithinAny(path, notes),
  );
  const sizes = untracked.map(({ stats }) => stats.size);
  const limit = untrackedSizeLimit(sizes, settings);
  for (const file of untracked) file.oversized = file.stats.size > limit;
  return { edits, skipped, present };
}
