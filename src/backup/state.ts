// What `status` and `doctor` say of the backup.
import { attempt } from "../errors.js";
import { savesOnlyNamed } from "../git/places.js";
import { withBareRepo, type Repo } from "../git/repo.js";
import { placeAt } from "../git/side-file.js";
import { compareText } from "../os/paths.js";
import { Disk } from "../snapshots/capture/disk.js";
import { backupFile, backupFolderOf, whyNoBackup } from "../snapshots/ignored/backup-folder.js";
import { isOurSkill, isPrecious } from "../snapshots/ignored/names.js";
import { NO_LONGER_COPIED, type IgnoredSet } from "../snapshots/ignored/store.js";
import { describeAge } from "../text/time.js";
import { count, firstLine, some } from "../text/words.js";
import { allBackups, copiedFile, isGone, timeOf } from "./record.js";

export interface BackupState {
  /** The bare repository. Null if there is none. */
  path: string | null;
  time: string | null;
  /** False while it is still being copied. */
  whole: boolean;
  /** How many of the user's ignored files it holds. */
  ignored: number;
  /** The ignored files and folders that it leaves out. */
  uncovered: string[];
  failure: string | null;
}

/** A nested repository is copied together with the place around it. */
const backupAsNested = (repo: Repo): string | undefined =>
  allBackups(repo.env).find(
    (backup) => backup.project.outer && backup.project.folder === repo.root && !isGone(backup),
  )?.path;

/** `set` is the latest snapshot's. */
export function backupState(repo: Repo, set?: IgnoredSet): BackupState {
  const path = backupFolderOf(repo) ?? backupAsNested(repo) ?? null;
  const disk = new Disk(repo.root);
  // What might have been precious is named first.
  const uncovered = [...(set?.passedOver ?? [])]
    .flatMap(([file, reason]) =>
      ["excluded", NO_LONGER_COPIED].includes(reason) || isOurSkill(file) ? [] : file,
    )
    .sort((a, b) => Number(isPrecious(b)) - Number(isPrecious(a)) || compareText(a, b));
  return {
    path,
    time: path && new Date(timeOf({ path })).toISOString(),
    whole: path !== null && copiedFile.read(placeAt(path))?.isWhole === true,
    ignored: [...(set?.files.keys() ?? [])].filter((file) => !isOurSkill(file)).length,
    uncovered: uncovered.map((file) => (attempt(() => disk.folder(file)) ? `${file}/` : file)),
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
  if (path !== backupFolderOf(repo)) return `made with that of the folder around it, ${describeAge(time!)}`;
  if (savesOnlyNamed(repo)) return "only what an agent's calls name, since this folder is never copied whole";
  const left = [...skipped, ...uncovered];
  return `snapshots, branches, the stash and ${count(ignored, "ignored file")}, ${describeAge(time!)}${left.length > 0 ? `; not covered: ${some(left)}` : ""}`;
}

/** Why the backup could not be recovered from, if it could not. */
export function backupFault(repo: Repo, path: string): Promise<string | undefined> {
  return withBareRepo(repo, path, async ({ git }) => {
    const { status, stdout, stderr } = await git.run(
      ["fsck --connectivity-only --no-dangling --no-progress"],
      { accept: "any" },
    );
    return status === 0 ? undefined : firstLine(stdout.toString() || stderr);
  });
}
