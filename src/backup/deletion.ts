// Deletes whole backups: when they expire, and when the user asks.
import { CheckpointError } from "../errors.js";
import { kindOf } from "../git/places.js";
import type { Repo } from "../git/repo.js";
import { removeAll } from "../os/files.js";
import type { Environment } from "../os/platform.js";
import { backupFile } from "../snapshots/ignored/backup-folder.js";
import { isClaimed } from "./ownership.js";
import { allBackups, goneSince, isGone, timeOf, updateProject, withNested, type Backup } from "./record.js";

/** When a backup will be deleted, in milliseconds. Never, while its project is there. */
export function expiryOf(backup: Backup): number {
  const since =
    kindOf({ gitDir: backup.path }) === "file"
      ? timeOf(backup)
      : isGone(backup)
        ? goneSince(backup)
        : Infinity;
  return since + (backup.project.retentionMs ?? Infinity);
}

/** Deletes the backups whose projects have been gone for their retention period. */
export function expireBackups(env: Environment): void {
  for (const backup of allBackups(env)) {
    if (Date.now() > expiryOf(backup)) removeAll(backup.path);
    else if (backup.project.goneSince === undefined && isGone(backup))
      updateProject(backup, { goneSince: goneSince(backup) });
  }
}

export function deleteWithNested(env: Environment, name: string): void {
  for (const { path } of allBackups(env).filter(({ project }) => project.owner === name)) removeAll(path);
  // The outer one goes last, so that a second try still finds the rest.
  for (const { path } of withNested(env, name).toReversed()) removeAll(path);
}

/** For `uninstall --purge`. A copy of a project leaves the backup of the original alone. */
export function deleteBackup(repo: Repo): void {
  const own = allBackups(repo.env).find(({ name }) => name === backupFile.read(repo)?.name);
  if (own && (isClaimed(repo) || own.project.commonDir === repo.commonDir))
    deleteWithNested(repo.env, own.name);
  backupFile.remove(repo);
}

/** The backups that `recover --forget` means: those of lost projects in this very folder, or else the present one's. */
export function backupsToForget(env: Environment, folder: string): Backup[] {
  const here = allBackups(env).filter(({ project }) => project.folder === folder);
  if (here.length > 0) return here.some(isGone) ? here.filter(isGone) : here;
  throw new CheckpointError(
    "no-backup",
    `there is no backup of a project in ${folder}`,
    "give the folder as `git checkpoint recover --list` shows it",
  );
}

export const notConfirmed = (what: string): CheckpointError =>
  new CheckpointError(
    "not-confirmed",
    `${what} was not confirmed, so nothing was changed`,
    "confirm with --yes",
  );
