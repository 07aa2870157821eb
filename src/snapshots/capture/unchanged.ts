// In a folder without a repository every file is untracked, so the cache of hashes does the job of git's index.
import type { View } from "../files/view.js";
import { Disk } from "./disk.js";
import { basisOf } from "./hashing.js";
import { privateFolders, type Reading } from "./read-files.js";
import type { Scan } from "./scan.js";
import { isPrivate } from "./settings.js";

/**
 * Takes out of the scan's candidates the ordinary files that are as in the `previous` tree, and resolves to the files
 * of that tree that are no candidates any more. `hashes` has to name all of its files. Resolves to nothing, and takes out
 * none, if some setting or limit has to see them all.
 */
export async function leaveOutUnchanged(
  { settings, hashes, databases }: Pick<Reading, "settings" | "hashes" | "databases">,
  { candidates }: Scan,
  previous: View,
  wasInTree: (path: string) => boolean,
): Promise<string[] | undefined> {
  const disk = new Disk(previous.repo.root);
  if (settings.excludePatterns.length > 0 || settings.foldsNames) return undefined;
  const unchanged: string[] = [];
  const basis = basisOf({ oversized: false });
  let bytes = 0;
  for (const path of candidates.keys()) databases.of(path);
  for (const path of candidates.keys()) {
    const stats = disk.peek(path);
    if (typeof stats !== "object" || !stats.isFile()) continue;
    bytes += stats.size;
    const hashed = stats.size <= settings.maxFileSize && hashes.get(path, stats, basis);
    const isPlain = typeof hashed === "object" && !hashed.failsFsck && !isPrivate(stats.mode, settings.umask);
    if (isPlain && wasInTree(path) && !previous.skipped.has(path) && !databases.of(path))
      unchanged.push(path);
  }
  if (bytes > settings.maxUntrackedSize || privateFolders(disk, unchanged, settings.umask).length > 0)
    return undefined;
  const gone: string[] = [];
  for (const path of hashes.paths())
    if (!candidates.has(path) && (await previous.repo.objects.fileAt(previous.state.tree, path)))
      gone.push(path);
  for (const path of unchanged) candidates.delete(path);
  return gone;
}
