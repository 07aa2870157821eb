// Gives a folder that is not a repository a timeline. Its git folder is among the backups, and nothing is written into it.
import { mkdirSync, readdirSync } from "node:fs";
import { basename, dirname, join, parse } from "node:path";
import { attempt } from "../errors.js";
import { Config } from "../git/config.js";
import {
  backupsFolder,
  findPlace,
  foldersUpFrom,
  gitFolderFor,
  holdsHome,
  isWorktree,
  kindOf,
  savesOnlyNamed,
  type Location,
} from "../git/places.js";
import type { Repo } from "../git/repo.js";
import { Git } from "../git/run.js";
import { placeAt } from "../git/side-file.js";
import { findGit } from "../git/version.js";
import { makeFolder, realPath, removeAll, replaceFile, statIfPresent } from "../os/files.js";
import { renamePath } from "../os/held-files.js";
import { joinPath } from "../os/paths.js";
import {
  homeFolder,
  isBelow,
  isOpenToOthers,
  relativePath,
  stateFolder,
  temporaryFolders,
  type Environment,
} from "../os/platform.js";
import { matcherFor, readLimits } from "../snapshots/capture/settings.js";
import { newId } from "../snapshots/format/ids.js";
import { backupFile } from "../snapshots/ignored/backup-folder.js";
import { madeFolderRules } from "../snapshots/ignored/names.js";
import { retentionOf } from "../snapshots/prune/retention.js";
import { projectFile } from "./record.js";
import { followRename, identityOf } from "./renamed-folder.js";

/** A snapshot holds a file's own bytes, whatever a `.gitattributes` there says. */
const ATTRIBUTES = "* -text -eol -filter -ident -working-tree-encoding\n";
const CONFIG = "[core]\nrepositoryformatversion = 0\nautocrlf = false\nlogAllRefUpdates = false\n";

/** The user's git settings. No repository is there to read them through. */
async function userConfig(env: Environment): Promise<Config> {
  const git = new Git(findGit(env), parse(homeFolder(env) ?? "/").root, env);
  return new Config(await git.fields(["config -z --get-regexp", "^checkpoint\\."], { accept: [1] }));
}

/** Whether the user lets anything outside a repository be saved. */
export const allowsPlaces = (config: Config): boolean =>
  ["enabled", "backup", "outsideRepositories"].every((name) => config.flag(`checkpoint.${name}`, true));

/** Counts as a scan would, and stops as soon as a limit is passed. */
async function isPastLimits(root: string, config: Config): Promise<boolean> {
  const { maxFileSize, maxUntrackedFiles, maxUntrackedSize } = readLimits(config);
  const isMade = await matcherFor(madeFolderRules());
  let [files, bytes] = [0, 0];
  const folders = [""];
  for (const folder of folders) {
    for (const entry of attempt(() => readdirSync(join(root, folder), { withFileTypes: true })) ?? []) {
      const path = joinPath(folder, entry.name);
      const size = entry.isFile() ? (attempt(() => statIfPresent(join(root, path)))?.size ?? 0) : 0;
      if (entry.isDirectory() && !isMade(`${entry.name}/`) && !isWorktree(join(root, path)))
        folders.push(path);
      bytes += size > maxFileSize ? 0 : size;
      if (++files > maxUntrackedFiles || bytes > maxUntrackedSize) return true;
    }
  }
  return false;
}

/** Folders that hold much more than one person's project. */
function isTooWide(root: string, env: Environment): boolean {
  const home = realPath(homeFolder(env) ?? root);
  const isDotFolder = isBelow(home, root) && relativePath(home, root).startsWith(".");
  const state = realPath(stateFolder(env)!);
  const holdsState = root === state || isBelow(root, state) || isBelow(state, root);
  return (
    holdsHome(root, env) ||
    isDotFolder ||
    holdsState ||
    temporaryFolders(env).map(realPath).includes(root) ||
    isOpenToOthers(statIfPresent(root)!)
  );
}

/** Builds it aside, so that of several hooks at once one wins and none sees half of it. */
export function createPlace(
  { root, gitDir }: { root: string; gitDir: string },
  config: Config,
  ofFile: { owner?: string | undefined; file?: string } = {},
): void {
  const name = basename(gitDir, ".git");
  const draft = join(dirname(gitDir), `.${name}-${newId()}`);
  mkdirSync(draft, { recursive: true, mode: 0o700 });
  try {
    for (const folder of ["objects/pack", "refs"]) makeFolder(join(draft, folder));
    const rules = savesOnlyNamed({ gitDir }) ? ["*"] : madeFolderRules();
    const files = {
      HEAD: "ref: refs/heads/main\n",
      config: CONFIG,
      "info/attributes": ATTRIBUTES,
      "info/exclude": `${rules.join("\n")}\n`,
    };
    for (const [file, text] of Object.entries(files)) replaceFile(join(draft, file), text);
    backupFile.write(placeAt(draft), { name });
    const retentionMs = attempt(() => retentionOf({ config }))?.age;
    projectFile.write(placeAt(draft), {
      folder: root,
      identity: identityOf(root),
      commonDir: gitDir,
      hash: "sha1",
      worktrees: {},
      stash: [],
      retentionMs,
      ...ofFile,
    });
    renamePath(draft, gitDir);
  } catch (error) {
    if (!statIfPresent(gitDir)) throw error;
  } finally {
    removeAll(draft);
  }
}

/** The place for work that begins in this folder, which is made if there is none. Nothing if the user has switched that off. */
export async function placeToStartIn(root: string, env: Environment): Promise<Location | undefined> {
  const found = findPlace(root, env);
  if (found && (kindOf(found) !== "named" || found.root === root)) return found;
  if (followRename(root, env)) return findPlace(root, env);
  const isGitFolder = foldersUpFrom(root).some((folder) =>
    ["HEAD", "objects", "refs"].every((part) => statIfPresent(join(folder, part))),
  );
  const config = await userConfig(env);
  if (isGitFolder || !backupsFolder(env) || !allowsPlaces(config)) return undefined;
  const kind = isTooWide(root, env) || (await isPastLimits(root, config)) ? "named" : "folder";
  const place = { root, gitDir: gitFolderFor(env, root, kind)! };
  createPlace(place, config);
  return place;
}

export function describePlace({ root, gitDir, config }: Repo): string {
  if (!allowsPlaces(config))
    return `${root} is not a repository, and your settings have switched off saving in such folders`;
  const kept =
    kindOf({ gitDir }) === "folder"
      ? "its files, without dependencies and build products, are saved"
      : "only the files that a call names, and the repositories that it reaches into, are saved";
  return `${root} is not a repository, so ${kept} in ${gitDir}`;
}

export const HOW_TO_STOP = "`git config --global checkpoint.outsideRepositories false` stops that";
