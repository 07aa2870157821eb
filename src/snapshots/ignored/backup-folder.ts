// Where a repository's backup is. backup/ makes and fills it; snapshots put the ignored files there.
import { join } from "node:path";
import * as v from "valibot";
import { attempt, messageOf } from "../../errors.js";
import { backupPath, backupsFolder, isRepository } from "../../git/places.js";
import type { Repo } from "../../git/repo.js";
import { sideFile, stateDirOf } from "../../git/side-file.js";
import { statIfPresent } from "../../os/files.js";
import { isBelow } from "../../os/platform.js";
import { matching } from "../../text/schemas.js";

export const backupFile = sideFile({
  name: "backup.json",
  home: "common",
  holds: "the name of this repository's backup",
  ifDamaged: { report: "a new backup starts; `git checkpoint recover --list` shows the old one" },
  schema: () =>
    v.object({
      name: matching(/^\w[\w-]*$/),
      /** Of the git folder that this file was written for, so that a copy can be told from it. */
      folderId: v.optional(v.string()),
      /** The last failure, until a later attempt succeeds. */
      failure: v.optional(
        v.object({
          time: v.string(),
          message: v.string(),
          /** Only a later copy of the ignored files clears it. The rest of the backup may succeed meanwhile. */
          ofIgnored: v.optional(v.boolean()),
        }),
      ),
    }),
  writing: { durable: true },
});

/** A place without a repository is its own backup, and there `lock` is the timeline's. */
export const backupLock = (folder: string): string =>
  join(stateDirOf(folder), isRepository({ gitDir: folder }) ? "lock" : "backup-lock");
/** How long a hook waits for that lock. */
export const BACKUP_PATIENCE_MS = 8000;

/** Nothing if there is none, or `checkpoint.backup` is false. */
export function backupFolderOf(repo: Repo): string | undefined {
  if (!isRepository(repo)) return repo.gitDir;
  const name = repo.config.flag("checkpoint.backup", true) ? backupFile.read(repo)?.name : undefined;
  const backups = name && backupsFolder(repo.env);
  const folder = backups && backupPath(backups, name);
  return folder && statIfPresent(join(folder, "HEAD")) ? folder : undefined;
}

/** A failure to back up stops nothing. It is written down for `status` and `doctor`. */
export function noteBackupFailure(repo: Repo, error: unknown, ofIgnored = false): void {
  const known = backupFile.read(repo);
  const message = `${ofIgnored ? "the ignored files could not be copied: " : ""}${messageOf(error)}`;
  const failure = { time: new Date().toISOString(), message, ofIgnored };
  if (known && !repo.scratch) attempt(() => backupFile.write(repo, { ...known, failure }));
}

/** Why this repository can have no backup, if it cannot. */
export function whyNoBackup(repo: Repo): string | undefined {
  const backups = backupsFolder(repo.env);
  if (!isRepository(repo)) return undefined;
  if (!repo.config.flag("checkpoint.backup", true)) return "checkpoint.backup is false";
  if (!backups) return "neither XDG_STATE_HOME nor a home folder is set";
  return isBelow(repo.root, backups)
    ? "it would lie inside this repository; set XDG_STATE_HOME to a folder outside it"
    : undefined;
}
