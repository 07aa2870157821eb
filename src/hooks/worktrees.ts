// Which worktrees and other places an agent's call acts on.
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import {
  enclosingRoots,
  findPlace,
  gitFolderOf,
  isRepository,
  kindOf,
  savesOnlyNamed,
} from "../git/places.js";
import { asGitSpells, throughLinks, type Repo } from "../git/repo.js";
import { placeAt } from "../git/side-file.js";
import { escapesWorktree, isWithin } from "../os/paths.js";
import { isBelow, relativePath } from "../os/platform.js";
import { isInside } from "../setup/paths.js";
import { globalSite, isSetUp } from "../setup/site.js";
import { MOST_NESTED } from "../snapshots/capture/nested.js";
import { ignoredAmong } from "../snapshots/capture/untracked.js";
import { readDetails } from "../snapshots/files/state.js";
import { isNestedRepository } from "../snapshots/nested.js";
import { findTimeline } from "../snapshots/timeline/timeline.js";
import { allWorktrees } from "../snapshots/timeline/worktrees.js";
import { groupBy } from "../text/maps.js";

export function linkedWorktreeRoots(repo: Repo): string[] {
  return allWorktrees(repo)
    .slice(1)
    .flatMap(({ root }) => (root && root !== repo.root ? root : []));
}

/** The files that an edit writes to: those that it names, and where they lead if they are links. */
export function editedFiles(named: readonly string[], cwd: string): string[] {
  const files = named.filter((path) => !path.includes("\0")).map((path) => throughLinks(resolve(cwd, path)));
  return [...new Set(files.flatMap((file) => (existsSync(file) ? [file, realpathSync.native(file)] : file)))];
}

/** The repository's other worktrees whose folder a shell command names. */
export function worktreesNamedIn(repo: Repo, command: string): string[] {
  const words = new Set(command.split(/[\s/\\;&|()<>"'=]+/));
  return allWorktrees(repo).flatMap(({ root }) =>
    root && root !== repo.root && words.has(basename(root)) ? root : [],
  );
}

/** Whether the snapshots of `home` hold the files of a repository inside it. */
async function coversNested(home: Repo, root: string): Promise<boolean> {
  const path = relativePath(home.root, root);
  if (savesOnlyNamed(home) || !isNestedRepository(home, path)) return false;
  const { nested } = await readDetails(home, (await findTimeline(home)).tip?.details);
  if (nested.some((entry) => isWithin(path, entry.path))) return true;
  return nested.length < MOST_NESTED && (await ignoredAmong(home, [path]).catch(() => new Set())).size === 0;
}

/** The top of the place that saves the files in a folder, or "" if there is none. */
async function rootFor(home: Repo, folder: string): Promise<string> {
  const place = findPlace(folder, home.env);
  const isInHome = isInside(home.root, folder);
  if (place?.root === home.root || (isInHome && !(place && isBelow(home.root, place.root)))) return home.root;
  if (!place || kindOf(place) === "named") return isInHome ? home.root : "";
  const own = allWorktrees(home).map(({ root }) => root);
  const outer = enclosingRoots(folder).find((root) => own.includes(root));
  if (outer !== undefined && outer !== home.root) return outer;
  if (!isInHome) return place.root;
  const hasHooks = globalSite(home.env) !== undefined || isSetUp(placeAt(gitFolderOf(place.root)));
  const isCovered = isRepository(place) ? await coversNested(home, place.root) : !savesOnlyNamed(home);
  return isCovered || !hasHooks ? home.root : place.root;
}

/** Sorts files by the top of the place that saves them, with paths from there. The key "" is for files in no place. */
export async function byPlace(home: Repo, files: readonly string[]): Promise<Map<string, string[]>> {
  const sorted = new Map<string, string[]>();
  for (const [folder, group] of groupBy(files, (file) => (file === home.root ? file : dirname(file)))) {
    const root = await rootFor(home, folder);
    const paths = root ? group.map((file) => asGitSpells(home, relativePath(root, file))) : group;
    const inside = paths.filter((path) => !root || path === "" || !escapesWorktree(path));
    if (inside.length > 0) sorted.set(root, [...(sorted.get(root) ?? []), ...inside]);
  }
  return sorted;
}
