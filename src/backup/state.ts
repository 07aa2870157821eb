// What `status` and `doctor` say of the backup.
import { withBareRepo, type Repo } from "../git/repo.js";
import { placeAt } from "../git/side-file.js";
import { backupFile, backupFolderOf, whyNoBackup } from "../snapshots/ignored/backup-folder.js";
import { ignoredCache } from "../snapshots/ignored/store.js";
import { describeAge } from "../text/time.js";
import { count, firstLine, some } from "../text/words.js";
import { copiedFile, timeOf } from "./record.js";

export interface BackupState {
  /** The bare repository. Null if there is none. */
  path: string | null;
  time: string | null;
  /** False while it is still being copied. */
  whole: boolean;
  /** How many ignored files it holds. */
  ignored: number;
  /** Some of the ignored files and folders that it leaves out. */
  uncovered: string[];
  failure: string | null;
}

export function backupState(repo: Repo): BackupState {
  const path = backupFolderOf(repo) ?? null;
  const cache = path === null ? undefined : ignoredCache.read(repo);
  return {
    path,
    time: path && new Date(timeOf({ path })).toISOString(),
    whole: path !== null && copiedFile.read(placeAt(path))?.isWhole === true,
    ignored: cache?.files.length ?? 0,
    uncovered: cache?.uncovered ?? [],
    failure: whyNoBackup(repo) ? null : (backupFile.read(repo)?.failure?.message ?? null),
  };
}

/** `skipped` are the paths that the latest snapshot could not hold. `isHooked` says that hooks act here. */
export function describeBackup(
  repo: Repo,
  { path, time, whole, ignored, uncovered, failure }: BackupState,
  skipped: readonly string[],
  isHooked = false,
): string {
  if (failure) return `the last attempt failed: ${failure}`;
  if (!path)
    return `none, so ignored files and .git itself are not protected; ${whyNoBackup(repo) ?? `${isHooked ? "the next hook or " : ""}\`git checkpoint init\` makes one`}`;
  if (!whole) return "still being copied, so .git is not protected yet";
  const left = [...skipped, ...uncovered];
  return `snapshots, branches, the stash and ${count(ignored, "ignored file")}, ${describeAge(time!)}${left.length > 0 ? `; not covered: ${some(left)}` : ""}`;
}

/** Why the backup could not be recovered from, if it could not. */
export function backupFault(repo: Repo, path: string): Promise<string | undefined> {
  return withBareRepo(repo, path, async ({ git }) => {
    const { status, stdout, stderr } = await git.run(
      ["fsck", "--connectivity-only", "--no-dangling", "--no-progress"],
      { accept: Array.from({ length: 128 }, (_, at) => at + 1) },
    );
    return status === 0 ? undefined : firstLine(stdout.toString() || stderr);
  });
}
