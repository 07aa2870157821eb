// In a folder without a repository every file is untracked, so the cache of hashes does the job of git's index.
import { worktreeTime } from "../../git/file-clock.js";
import { isSettled } from "../../os/files.js";
import type { View } from "../files/view.js";
import { Disk } from "./disk.js";
import { basisOf } from "./hashing.js";
import { privateFolders, type Reading } from "./read-files.js";
import type { Scan } from "./scan.js";
import { isPrivate } from "./settings.js";
import { GIT_TICK_MS } from "./survey.js";
import { FEWEST_GAINED, storeUntouched, type Untouched } from "./untouched.js";

/**
 * Takes out of the scan's candidates the ordinary files that are as in the `previous` tree, and resolves to the files
 * of that tree that are no candidates any more. `hashes` has to name all of its files. Resolves to nothing, and takes out
 * none, if some setting or limit has to see them all.
 */
export async function leaveOutUnchanged(
  { settings, hashes, databases }: Pick<Reading, "settings" | "hashes" | "databases">,
  { candidates }: Scan,
  previous: View,
  untouched: Untouched,
  wasInTree: (path: string) => boolean,
): Promise<string[] | undefined> {
  const { repo } = previous;
  const [disk, now] = [new Disk(repo.root), worktreeTime(repo)];
  if (settings.excludePatterns.length > 0 || settings.foldsNames) return undefined;
  const unchanged: string[] = [];
  const settled: string[] = [];
  const basis = basisOf({ oversized: false });
  let bytes = 0;
  // A database with an unusual name is known only once its log has been asked about.
  for (const path of candidates.keys()) if (untouched(path) === undefined) databases.of(path);
  for (const path of candidates.keys()) {
    const knownSize = untouched(path);
    const stats = knownSize === undefined ? disk.peek(path) : undefined;
    const file = typeof stats === "object" && stats.isFile() ? stats : undefined;
    const size = file?.size ?? knownSize;
    if (size === undefined) continue;
    bytes += size;
    if (size > settings.maxFileSize || (file && isPrivate(file.mode, settings.umask))) continue;
    const hashed = file ? hashes.get(path, file, basis) : hashes.trust(path);
    const isPlain = typeof hashed === "object" && !hashed.failsFsck;
    if (!isPlain || !wasInTree(path) || previous.skipped.has(path) || databases.of(path)) continue;
    unchanged.push(path);
    if (file && isSettled(file, now, GIT_TICK_MS)) settled.push(path);
  }
  if (bytes > settings.maxUntrackedSize || privateFolders(disk, unchanged, settings.umask).length > 0)
    return undefined;
  if (settled.length >= FEWEST_GAINED && !repo.scratch) {
    const paths = [...settled, ...unchanged.filter((path) => untouched(path) !== undefined)];
    await storeUntouched(
      repo,
      settings,
      paths,
      (path, stats) => hashes.get(path, stats, basis) !== undefined,
    );
  }
  const gone: string[] = [];
  for (const path of hashes.paths())
    if (!candidates.has(path) && (await repo.objects.fileAt(previous.state.tree, path))) gone.push(path);
  for (const path of unchanged) candidates.delete(path);
  return gone;
}
