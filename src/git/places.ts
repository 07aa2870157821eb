// Finds the place that holds the timeline for a path, without starting git. A place is a repository, or a folder
// without one whose git folder is among the backups in the user's state folder.
import { basename, dirname, join, resolve } from "node:path";
import { attempt } from "../errors.js";
import { crc32 } from "../os/bytes.js";
import { readIfPresent, realPath, statIfPresent } from "../os/files.js";
import { homeFolder, isBelow, stateFolder, type Environment } from "../os/platform.js";
import { withTemporaryFolder } from "../os/temporary.js";
import { stateDirOf } from "./side-file.js";
import { INSTALL_RECORD } from "./side-paths.js";

/**
 * - `folder`: all of it is saved, like a repository.
 * - `named`: only the files that a call names are saved, as in the home folder.
 * - `file`: a file or a small folder outside the project, for one turn. Only that turn leads to it.
 */
export type PlaceKind = "repository" | "folder" | "named" | "file";

/** `gitDir` is set unless it is a repository, for which git finds that. */
export interface Location {
  root: string;
  gitDir?: string | undefined;
}

export function backupsFolder(env: Environment): string | undefined {
  const state = stateFolder(env);
  return state && join(state, "backups");
}

export const backupPath = (backups: string, name: string): string => join(backups, `${name}.git`);

export const kindOf = ({ gitDir = "" }: Pick<Location, "gitDir">): PlaceKind =>
  (/git-checkpoint[/\\]backups[/\\][^/\\]+-(folder|named|file)\.git$/.exec(gitDir)?.[1] as
    PlaceKind | undefined) ?? "repository";

export const isRepository = (place: Pick<Location, "gitDir">): boolean => kindOf(place) === "repository";

/** Whether nothing but named files is saved there. */
export const savesOnlyNamed = (place: Pick<Location, "gitDir">): boolean => /named|file/.test(kindOf(place));

/** A folder's name, as part of a backup's. */
export const shortName = (folder: string): string =>
  basename(folder)
    .replace(/^\W+|[^\w-]/g, "")
    .slice(0, 40) || "project";

/** Where the git folder of a place of this kind is, or would be. */
export function gitFolderFor(env: Environment, path: string, kind: PlaceKind, turn = ""): string | undefined {
  const backups = backupsFolder(env);
  return backups && backupPath(backups, `${shortName(path)}-${crc32(path).toString(16)}${turn}-${kind}`);
}

export const isWorktree = (folder: string): boolean =>
  attempt(() => statIfPresent(join(folder, ".git"))) !== undefined;

/** The git folder that `.git` at the top of a worktree is, or names. */
export function gitFolderOf(root: string): string {
  const link = realPath(join(root, ".git"));
  const named = statIfPresent(link)?.isFile() && /^gitdir: (.*\S)/.exec(String(readIfPresent(link)))?.[1];
  return named ? realPath(resolve(root, named)) : link;
}

/** A folder and those above it, innermost first. */
export const foldersUpFrom = (folder: string): string[] =>
  folder === dirname(folder) ? [folder] : [folder, ...foldersUpFrom(dirname(folder))];

/** The tops of the worktrees that a folder lies in, innermost first. */
export const enclosingRoots = (folder: string): string[] => foldersUpFrom(folder).filter(isWorktree);

export function holdsHome(folder: string, env: Environment): boolean {
  const given = homeFolder(env);
  const home = given && attempt(() => realPath(given));
  return home !== undefined && home !== "" && (home === folder || isBelow(folder, home));
}

/** A repository that holds the whole home folder is often there by accident, so it counts only after `init`. */
const isStrayHomeRoot = (root: string, env: Environment): boolean =>
  holdsHome(root, env) && !statIfPresent(join(stateDirOf(gitFolderOf(root)), INSTALL_RECORD));

/** The place without a repository whose top is this very folder. */
export function folderPlaceAt(root: string, env: Environment): Location | undefined {
  const gitDir = (["folder", "named"] as const)
    .map((kind) => gitFolderFor(env, root, kind))
    .find((folder) => folder && attempt(() => statIfPresent(join(folder, "HEAD"))));
  return gitDir === undefined ? undefined : { root, gitDir };
}

/** The innermost repository around a folder, or else the innermost folder that has a timeline. `folder` has no links in it. */
export function findPlace(folder: string, env: Environment): Location | undefined {
  const root = enclosingRoots(folder)[0];
  if (root !== undefined && !isStrayHomeRoot(root, env)) return { root };
  for (const above of foldersUpFrom(folder)) {
    const found = folderPlaceAt(above, env);
    if (found) return found;
  }
  return undefined;
}

/** What opens a place, whichever one the caller's variables point git to. */
export const surroundingsOf = (
  { root, gitDir }: Location,
  env: Environment,
): { cwd: string; env: Environment } => ({
  cwd: root,
  env: { ...env, GIT_DIR: gitDir, GIT_WORK_TREE: gitDir && root },
});

/** Runs a job in a place. An empty folder stands in for the one around an outside file, if that has been deleted. */
export function inPlace<T>(
  place: Location,
  env: Environment,
  job: (surroundings: ReturnType<typeof surroundingsOf>) => Promise<T>,
): Promise<T> {
  return kindOf(place) === "file" && !statIfPresent(place.root)
    ? withTemporaryFolder((root) => job(surroundingsOf({ ...place, root }, env)))
    : job(surroundingsOf(place, env));
}

/** The top of the folder of repositories that a repository lies in, if that has a timeline. */
export function folderAround({ root, env }: { root: string; env: Environment }): string | undefined {
  const place = findPlace(dirname(root), env);
  return place && kindOf(place) === "folder" ? place.root : undefined;
}
