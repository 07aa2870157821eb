// Looks at a few paths on top of the latest snapshot, at a cost that does not grow with the tree. Wherever those
// paths alone cannot tell, it gives up, and the caller scans the whole tree.
import { Mode } from "../../git/objects.js";
import type { Head } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { ancestorsOf, byPath, coveredBy, isWithinAny, keyedByPath } from "../../os/paths.js";
import { databaseOf } from "../files/databases.js";
import type { View } from "../files/view.js";
import type { Details } from "../format/details.js";
import { Disk } from "./disk.js";
import { storedMirror } from "./mirror.js";
import { noteFolders } from "./note-folders.js";
import type { Candidate, Scan } from "./scan.js";
import { outsideExcludes, type Settings } from "./settings.js";
import { Spellings } from "./spellings.js";
import { ignoredAmong } from "./untracked.js";
import { userIndexKey } from "./user-index.js";

/** Files that change how other files are saved. */
export const RULE_FILES = /(^|\/)\.git(ignore$|attributes$|$|\/)/;

function isKnownWithoutScan(path: string, disk: Disk, previous: View): boolean {
  const stats = disk.peek(path);
  const isFile = typeof stats === "object" && (stats.isFile() || stats.isSymbolicLink());
  return (
    (!stats || isFile) &&
    !RULE_FILES.test(path) &&
    !coveredBy(path, previous.skipped) &&
    !databaseOf(path, (log) => Boolean(disk.peek(log))) &&
    !ancestorsOf(path).some((folder) => disk.isRepository(folder))
  );
}

export async function scanPaths(
  repo: Repo,
  settings: Settings,
  head: Head,
  previous: View,
  paths: readonly string[],
): Promise<Scan | undefined> {
  const { state } = previous;
  const mirror = storedMirror(repo, settings);
  const hasMoved =
    state.head !== head.commit || state.branch !== head.branch || mirror?.indexKey !== userIndexKey(repo);
  if (hasMoved || mirror.staged?.against !== head.tree || settings.sparse) return undefined;
  const disk = new Disk(repo.root);
  if (outsideExcludes(repo).join("\n") !== state.details.excludes.join("\n")) return undefined;
  if (!paths.every((path) => isKnownWithoutScan(path, disk, previous))) return undefined;
  const spellings = new Spellings(repo);
  if (settings.foldsNames && paths.some((path) => spellings.of(path) !== path)) return undefined;

  const candidates = new Map<string, Candidate>();
  const fresh: string[] = [];
  const notes = noteFolders(repo);
  const stagedAt = keyedByPath(mirror.staged.entries);
  for (const path of paths) {
    const staged = stagedAt.get(path);
    const [committed, saved] = await Promise.all([
      repo.objects.entryAt(head.tree, path),
      repo.objects.entryAt(state.tree, path),
    ]);
    if (staged?.stage || staged?.intentToAdd || [committed, saved].some((entry) => entry?.mode === Mode.tree))
      return undefined;
    const tracked = staged ? (staged.oid ? { mode: staged.mode!, oid: staged.oid } : undefined) : committed;
    candidates.set(path, { tracked, staged: staged?.oid !== undefined });
    if (!tracked && !saved && !isWithinAny(path, notes) && disk.peek(path)) fresh.push(path);
  }
  for (const path of await ignoredAmong(repo, fresh)) {
    if (settings.includePatterns.length > 0) return undefined;
    candidates.delete(path);
  }
  return { head, mirror: { ...mirror, excluded: [] }, staged: [], candidates, skipped: [] };
}

/** `earlier`, with what `fresh` says of `paths` and of the folders above them. */
export function mergeDetails(
  earlier: Details,
  fresh: Details,
  { mirror }: Scan,
  paths: readonly string[],
): Details {
  const merged = <T extends { path: string }>(old: T[], added: T[]): T[] => {
    const replaced = new Set([...paths, ...added.map(({ path }) => path)]);
    return [...old.filter(({ path }) => !replaced.has(path)), ...added].sort(byPath);
  };
  const { skipped, nested, ignoredRules } = earlier;
  return {
    ...fresh,
    skipped,
    nested,
    ignoredRules,
    staged: mirror.staged?.entries ?? earlier.staged,
    stamps: merged(earlier.stamps, fresh.stamps),
    raw: merged(earlier.raw, fresh.raw),
    aside: merged(earlier.aside, fresh.aside),
    private: merged(earlier.private, fresh.private),
  };
}
