// A backup belongs to one repository. It follows a project that is moved, and a copy of a project gets its own.
import { chmodSync, lstatSync, mkdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { missingAmong } from "../git/storage/connectivity.js";
import { backupPath, isRepository, shortName } from "../git/places.js";
import { listRefs } from "../git/refs.js";
import { withBareRepo, type Repo } from "../git/repo.js";
import { placeAt } from "../git/side-file.js";
import { makeFolder, replaceFile, statIfPresent } from "../os/files.js";
import { withLock } from "../os/lock.js";
import { newId } from "../snapshots/format/ids.js";
import { BACKUP_PATIENCE_MS, backupFile, backupLock } from "../snapshots/ignored/backup-folder.js";
import { IGNORED_REFS } from "../snapshots/ignored/store.js";
import { copyHistory } from "./history.js";
import { projectFile } from "./record.js";
import { looseTimelines } from "./refs.js";

/** Stays the same when the folder is renamed, and differs in every copy. */
const idOfFolder = (folder: string): string => String(lstatSync(folder, { bigint: true }).ino);

export const isClaimed = (repo: Repo): boolean =>
  !isRepository(repo) || backupFile.read(repo)?.folderId === idOfFolder(repo.commonDir);

export function mainFolderOf(repo: Repo): string {
  return repo.gitDir === repo.commonDir
    ? repo.root
    : basename(repo.commonDir) === ".git"
      ? dirname(repo.commonDir)
      : repo.commonDir;
}

export function configOfBackup({ hash }: Repo, isPartial: boolean): string {
  // Git must not pack or prune here by itself: compact.ts decides what goes.
  const lines = [
    "[core]",
    "repositoryformatversion = 1",
    "bare = true",
    "[extensions]",
    `objectformat = ${hash}`,
    "[gc]",
    "auto = 0",
  ];
  return [...lines, ...(isPartial ? ['[remote "origin"]', "promisor = true"] : []), ""].join("\n");
}

export function createBackup(repo: Repo, path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  chmodSync(path, 0o700);
  for (const folder of ["objects/pack", "refs"]) makeFolder(join(path, folder));
  replaceFile(join(path, "config"), configOfBackup(repo, false));
  replaceFile(join(path, "HEAD"), "ref: refs/heads/main\n");
}

/** Gives a backup the ignored files of another, for the snapshots that both have. */
export function copyIgnoredSets(repo: Repo, from: string, to: string): Promise<void> {
  return withLock(backupLock(to), { patienceMs: BACKUP_PATIENCE_MS }, () =>
    withBareRepo(repo, from, async (source) => {
      const sets = await listRefs(source, IGNORED_REFS);
      await copyHistory(source, to, [...sets.values()]);
      for (const [ref, oid] of sets)
        if (!statIfPresent(join(to, ref))) replaceFile(join(to, ref), `${oid}\n`);
    }),
  );
}

/**
 * For a git folder with another id than the one on record. It is the same repository, as after `recover` or on a file
 * system without lasting ids, if it is in the same place and has the backup's latest snapshots.
 */
async function isSameRepository(repo: Repo, path: string): Promise<boolean> {
  const project = projectFile.read(placeAt(path));
  if (project?.commonDir !== repo.commonDir) return !statIfPresent(path);
  return (await missingAmong(repo, [...looseTimelines(path).values()])).size === 0;
}

/** The name of this repository's backup. */
export async function claimBackup(
  repo: Repo,
  backups: string,
  mayCreate: boolean,
): Promise<string | undefined> {
  if (!isRepository(repo)) return basename(repo.gitDir, ".git");
  const known = backupFile.read(repo);
  if (known ? isClaimed(repo) : !mayCreate) return known?.name;
  const folderId = idOfFolder(repo.commonDir);
  const original = known && backupPath(backups, known.name);
  if (known && (await isSameRepository(repo, original!))) {
    backupFile.write(repo, { ...known, folderId });
    return known.name;
  }
  const name = `${shortName(mainFolderOf(repo))}-${newId()}`;
  backupFile.write(repo, { name, folderId });
  if (original) {
    createBackup(repo, backupPath(backups, name));
    await copyIgnoredSets(repo, original, backupPath(backups, name));
  }
  return name;
}
