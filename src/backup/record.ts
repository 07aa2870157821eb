// What a backup knows of itself. Its side files are in a `checkpoint` folder, as a repository's are.
import { utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import { attempt } from "../errors.js";
import { backupPath, backupsFolder, foldersUpFrom, isRepository, isWorktree, kindOf } from "../git/places.js";
import { placeAt, sideFile, stateDirOf, type ContentOf } from "../git/side-file.js";
import { filesBelow, namesIn, statIfPresent } from "../os/files.js";
import type { Environment } from "../os/platform.js";
import { backupFile } from "../snapshots/ignored/backup-folder.js";
import { notList, objectIdSchema, textList } from "../text/schemas.js";
import { describeAge } from "../text/time.js";
import { shellWord } from "../text/words.js";

/** Present from when `recover` has rebuilt the repository until it has put the files back. */
export const recoveringFile = sideFile({
  name: "recovering.json",
  home: "common",
  holds: "the record of a recovery that was cut short",
  ifDamaged: { report: "some files may still be missing; `git checkpoint rollback` brings them back" },
  /** The commit of the snapshot to restore, by the top of each worktree. */
  schema: () => notList(v.record(v.string(), objectIdSchema())),
  writing: { durable: true },
});

/** Held by whoever copies many objects or packs them anew, which takes too long for `backupLock`. */
export const longJobLock = (folder: string): string => join(stateDirOf(folder), "long-lock");
/** Holds copies of the repository's configuration, hooks and the like. */
export const settingsFolder = (folder: string): string => join(stateDirOf(folder), "settings");

export const projectFile = sideFile({
  name: "project.json",
  home: "common",
  holds: "what a backup is of",
  ifDamaged: "rebuild",
  schema: () =>
    v.object({
      /** The top of the main worktree. */
      folder: v.string(),
      commonDir: v.string(),
      hash: v.picklist(["sha1", "sha256"]),
      /** For a folder without a repository: what it is known by after a rename. */
      identity: v.optional(v.string()),
      /** For a submodule or a nested repository: the name of the outer backup. */
      outer: v.optional(v.string()),
      /** For a file outside a project: the name of that project's backup. */
      owner: v.optional(v.string()),
      /** That file. */
      file: v.optional(v.string()),
      /** By git's name for each. That of the main one is "". `head` is as in the file HEAD. */
      worktrees: v.record(
        v.string(),
        v.object({ root: v.string(), head: v.string(), timeline: v.optional(v.string()) }),
      ),
      /** The folders of the linked worktrees that git no longer knows, by their timelines. */
      removed: v.optional(v.record(v.string(), v.string())),
      stash: v.array(v.tuple([v.string(), v.string()])),
      /** `checkpoint.retention`, unless that is off. */
      retentionMs: v.optional(v.number()),
      /** When the project was first found to be gone. */
      goneSince: v.optional(v.number()),
      /** The repository in its folder needs nothing from it: that has been given its refs, or has replaced it as damaged. */
      isRecovered: v.optional(v.boolean()),
      /** The conversation that was last told of the loss. */
      told: v.optional(v.string()),
      hasToldPerson: v.optional(v.boolean()),
    }),
  writing: { durable: true },
});

/** What has been copied so far, so that the next copy looks only at what has changed. Its time is the backup's. */
export const copiedFile = sideFile({
  name: "copied.json",
  home: "common",
  holds: "what a backup has copied",
  ifDamaged: "rebuild",
  schema: () =>
    v.object({
      /** False while objects are still being copied in the background. */
      isWhole: v.boolean(),
      /** The time of each folder of objects when it was last listed. */
      folders: v.custom<Record<string, number>>((value) => typeof value === "object" && value !== null),
      /** Of the files that hold the refs and the settings. */
      signature: v.optional(v.string()),
      /** The latest snapshot, and its details. */
      snapshot: v.optional(v.string()),
      details: v.optional(v.string()),
      /** The packs that the latest compaction wrote. */
      packs: v.optional(textList()),
      /** The head and snapshot of each nested repository, by its path. */
      nested: v.optional(v.record(v.string(), v.string())),
    }),
});

export type Project = ContentOf<typeof projectFile>;

export interface Backup {
  name: string;
  /** The bare repository. */
  path: string;
  project: Project;
}

export function allBackups(env: Environment): Backup[] {
  const backups = backupsFolder(env);
  return (backups ? namesIn(backups) : []).flatMap((entry) => {
    const name = entry.replace(/\.git$/, "");
    const path = backupPath(backups!, name);
    const project = projectFile.read(placeAt(path));
    return project ? { name, path, project } : [];
  });
}

/** The backup with this name, and those of the repositories nested in its project. */
export function withNested(
  env: Environment,
  name: string,
  all: readonly Backup[] = allBackups(env),
): Backup[] {
  const inner = all.filter(({ project }) => project.outer === name);
  return [
    ...all.filter((backup) => backup.name === name),
    ...inner.flatMap((backup) => withNested(env, backup.name, all)),
  ];
}

export const updateProject = ({ path, project }: Backup, changes: Partial<Project>): void =>
  projectFile.write(placeAt(path), Object.assign(project, changes));

/** When it was last brought up to date, in milliseconds. */
export const timeOf = ({ path }: Pick<Backup, "path">): number =>
  (statIfPresent(copiedFile.path(placeAt(path))) ?? statIfPresent(join(path, "HEAD")))?.mtimeMs ?? 0;

export const renewTime = ({ path }: Pick<Backup, "path">): void =>
  utimesSync(copiedFile.path(placeAt(path)), new Date(), new Date());

/** Whether the repository that it was made of is no longer in its place, or has lost what makes it one. */
export function isGone({ name, path, project: { folder, commonDir, outer } }: Backup): boolean {
  const kind = kindOf({ gitDir: path });
  // A folder that has become a repository gets no more snapshots here. The home folder's repository takes none.
  if (kind !== "repository")
    return (
      kind !== "file" && (!attempt(() => statIfPresent(folder)) || (kind === "folder" && isWorktree(folder)))
    );
  const parts = [join(folder, ".git"), ...["HEAD", "objects", "refs"].map((part) => join(commonDir, part))];
  const isThere = parts
    .slice(folder === commonDir ? 1 : 0)
    .every((part) => attempt(() => statIfPresent(part)));
  return !isThere || (outer === undefined && backupFile.read(placeAt(commonDir))?.name !== name);
}

/** The latest that the project can have been lost. Deleting it changed the folder above it. */
export function goneSince(backup: Backup): number {
  let folder = isRepository({ gitDir: backup.path }) ? backup.project.commonDir : backup.project.folder;
  while (!attempt(() => statIfPresent(folder)) && folder !== dirname(folder)) folder = dirname(folder);
  return Math.max(
    timeOf(backup),
    Math.min(backup.project.goneSince ?? Date.now(), statIfPresent(folder)!.mtimeMs),
  );
}

export const hasWorktreeAt = ({ project }: Backup, matches: (root: string) => boolean): boolean =>
  [
    project.folder,
    ...Object.values(project.worktrees).map(({ root }) => root),
    ...Object.values(project.removed ?? {}),
  ].some(matches);

/** The backups of the innermost project that `folder` lies or lay in, newest first. */
export function backupsAt(env: Environment, folder: string): Backup[] {
  // A place without a repository matters here only once its folder is gone.
  const all = allBackups(env).filter(({ path, project }) => {
    const kind = kindOf({ gitDir: path });
    return kind === "repository" || (kind === "folder" && !attempt(() => statIfPresent(project.folder)));
  });
  for (const place of foldersUpFrom(folder)) {
    const found = all.filter((backup) => hasWorktreeAt(backup, (root) => root === place));
    if (found.length > 0 || isWorktree(place)) return found.sort((a, b) => timeOf(b) - timeOf(a));
  }
  return [];
}

/** The backup of a repository that was in this folder, is lost, and has not been recovered. */
export const lostAt = (env: Environment, folder: string): Backup | undefined =>
  backupsAt(env, folder).find(
    (backup) => !backup.project.isRecovered && backup.project.outer === undefined && isGone(backup),
  );

export const describeLoss = (backup: Backup): string =>
  `${isRepository({ gitDir: backup.path }) ? "the repository that was in " : ""}${backup.project.folder} is gone, and its backup from ${describeAge(timeOf(backup))} has its files${isRepository({ gitDir: backup.path }) ? ", branches" : ""} and snapshots: \`git checkpoint recover ${shellWord(backup.project.folder)}\` brings them back`;

/** What it adds to the disk, and so without the files that it shares with the project. */
export function bytesOfBackup({ path }: Pick<Backup, "path">): number {
  const files = filesBelow(path).flatMap((file) => statIfPresent(join(path, file)) ?? []);
  return files.reduce((sum, { nlink, size }) => sum + (nlink > 1 ? 0 : size), 0);
}

export const describeLossToPerson = (backup: Backup): string =>
  `${describeLoss(backup)}. If it was deleted on purpose, add \`--forget\` to delete the backup too`;
