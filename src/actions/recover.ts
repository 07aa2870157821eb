import { basename, resolve } from "node:path";
import {
  deletedParts,
  deletedWorktrees,
  describeDeleted,
  type DeletedWorktree,
} from "../backup/deleted-worktrees.js";
import { backupsToForget, deleteWithNested, expiryOf, notConfirmed } from "../backup/deletion.js";
import {
  allBackups,
  backupsAt,
  bytesOfBackup,
  hasWorktreeAt,
  isGone,
  timeOf,
  type Backup,
} from "../backup/record.js";
import { recoverProject, withBackup, type Recovery } from "../backup/recover.js";
import { explain, messageOf, usageError } from "../errors.js";
import { kindOf, type PlaceKind } from "../git/places.js";
import { withRepoIn } from "../git/repo.js";
import { realPath, statIfPresent } from "../os/files.js";
import { some } from "../text/words.js";
import type { Options } from "../turns/conversation.js";
import { checked, type Input } from "./action.js";
import { argument, DRY_RUN, internal } from "./fields.js";

export interface BackupEntry {
  folder: string;
  /** The bare repository that is the backup. */
  path: string;
  time: string;
  bytes: number;
  /** The project is no longer in its folder. */
  gone: boolean;
  /** `repository`, or the kind of a place without one. */
  kind: PlaceKind;
  /** It was made with that of the folder around it. */
  nested: boolean;
  /** For the kind `file`: its path. */
  file?: string | undefined;
  /** When it will be deleted, if its project is gone or it holds one file. */
  expires: string | null;
  /** Its linked worktrees that were deleted with uncommitted work, newest first. */
  worktrees: DeletedWorktree[];
}

const FIELDS = {
  folder: argument("folder", "Where the project was, or the name of a lost one; default: here"),
  dryRun: DRY_RUN,
};

export type RecoverOptions = Input<typeof FIELDS>;

/** A plain name that leads to nothing here stands for the lost project with that name. */
function folderMeant({ cwd = ".", env = process.env, folder = "." }: RecoverOptions): string {
  const path = realPath(resolve(cwd, folder));
  if (folder !== basename(path) || statIfPresent(path)) return path;
  const named = allBackups(env).filter(
    (backup) => basename(backup.project.folder) === folder && isGone(backup),
  );
  const lost = [...new Set(named.map(({ project }) => project.folder))];
  if (
    lost.includes(path) ||
    backupsAt(env, path).some((backup) => hasWorktreeAt(backup, (root) => root === path))
  )
    return path;
  if (lost.length > 1)
    throw usageError(
      `${lost.length} lost projects are named ${folder}: ${some(lost)}`,
      "give the whole path of one",
    );
  return lost[0] ?? path;
}

/** Rebuilds a lost `.git`, or a whole lost project. It overwrites no file that exists. */
export const recover = checked(FIELDS, async (input): Promise<Recovery> =>
  recoverProject(folderMeant(input), input).catch((error: unknown) => Promise.reject(explain(error))),
);

async function describeBackup(backup: Backup, options: Options): Promise<BackupEntry> {
  const gone = isGone(backup);
  // One damaged backup must not hide the others.
  const worktrees = await withBackup(backup, options, (opened) => deletedWorktrees(backup, opened)).catch(
    (error: unknown) => {
      options.onWarning?.(`the snapshots in ${backup.path} could not be read: ${messageOf(error)}`);
      return [];
    },
  );
  return {
    folder: backup.project.folder,
    path: backup.path,
    time: new Date(timeOf(backup)).toISOString(),
    bytes: bytesOfBackup(backup),
    gone,
    kind: kindOf({ gitDir: backup.path }),
    nested: backup.project.outer !== undefined,
    file: backup.project.file,
    expires: expiryOf(backup) !== Infinity ? new Date(expiryOf(backup)).toISOString() : null,
    worktrees,
  };
}

export const listBackups = checked({}, async (options): Promise<{ backups: BackupEntry[] }> => {
  const backups: BackupEntry[] = [];
  for (const backup of allBackups(options.env ?? process.env).sort((a, b) => timeOf(b) - timeOf(a)))
    backups.push(await describeBackup(backup, options));
  return { backups };
});

/** Deletes the backup of the project that is or was in a folder, after asking. */
export const forgetBackup = checked(
  { ...FIELDS, confirm: internal<(folders: string[]) => boolean | Promise<boolean>>("Asked first") },
  async (input): Promise<{ forgotten: Pick<BackupEntry, "folder" | "file" | "path" | "gone">[] }> => {
    const env = input.env ?? process.env;
    const backups = backupsToForget(env, realPath(resolve(input.cwd ?? ".", input.folder ?? ".")));
    const forgotten = backups.map((backup) => ({
      folder: backup.project.folder,
      file: backup.project.file,
      path: backup.path,
      gone: isGone(backup),
    }));
    if (input.dryRun) return { forgotten };
    if (!(await input.confirm?.(forgotten.map(({ folder }) => folder))))
      throw notConfirmed("deleting the backup");
    for (const { name } of backups) deleteWithNested(env, name);
    return { forgotten };
  },
);

/** Says how to get back each worktree and nested repository that was deleted from this project. */
export const deletedFrom = (options: Options): Promise<string[]> =>
  withRepoIn(options, options.cwd ?? ".", async (repo) => (await deletedParts(repo)).map(describeDeleted));
