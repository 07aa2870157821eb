// Paths inside a worktree or a tree: relative to its top, with `/` between names. The top itself is "".
import { isReservedOnWindows } from "./names.js";
import { IS_WINDOWS } from "./platform.js";

export function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function joinPath(folder: string, name: string): string {
  return folder ? `${folder}/${name}` : name;
}

/** The folders above a path, outermost first, without the top. */
export function ancestorsOf(path: string): string[] {
  const folders: string[] = [];
  for (let at = path.indexOf("/"); at !== -1; at = path.indexOf("/", at + 1)) folders.push(path.slice(0, at));
  return folders;
}

/** Every folder above any of the paths, each after its parent, without the top. */
export function foldersAbove(paths: Iterable<string>): string[] {
  const folders = new Set<string>();
  for (const path of paths)
    if (!folders.has(parentOf(path))) for (const folder of ancestorsOf(path)) folders.add(folder);
  return [...folders];
}

export function isWithin(path: string, folder: string): boolean {
  return folder === "" || path === folder || path.startsWith(`${folder}/`);
}

export function isWithinAny(path: string, folders: readonly string[]): boolean {
  return folders.some((folder) => isWithin(path, folder));
}

/** The member of `paths` that is this path or a folder above it. */
export function coveredBy(path: string, paths: { has(path: string): boolean }): string | undefined {
  return paths.has(path) ? path : ancestorsOf(path).find((folder) => paths.has(folder));
}

export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

export function byPath(a: { path: string }, b: { path: string }): number {
  return compareText(a.path, b.path);
}

const IGNORED_BY_HFS = /[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g;

/** The name as the most forgiving file system would understand it. */
export function foldName(name: string): string {
  return name
    .replace(IGNORED_BY_HFS, "")
    .replace(/[. ]*(:.*)?$/s, "")
    .toLowerCase();
}

/** Whether some file system would take a part of this path for `.git`. */
export function looksLikeDotGit(path: string): boolean {
  return path
    .split(/[/\\]/)
    .some((name) => /^[^a-fh-z]/i.test(name) && /^(\.git|git~1)$/.test(foldName(name)));
}

/** Whether this system can have no file at this path, or would take it for another, as with `nul` or `..\a`. */
export function isImpossible(path: string, onWindows = IS_WINDOWS): boolean {
  return onWindows && (path.split("/").some(isReservedOnWindows) || looksLikeDotGit(path));
}

/** Whether writing here would leave the worktree, enter a repository's own folder or reach a device. */
export function escapesWorktree(path: string): boolean {
  if (isImpossible(path)) return true;
  return path.split("/").some((name) => name === "" || name === "." || name === ".." || name === ".git");
}

/** The part of `path` that lies in `folder`, from there: "" for all of it, and nothing if the two do not meet. */
export const pathInside = (folder: string, path: string): string | undefined =>
  isWithin(folder, path) ? "" : isWithin(path, folder) ? path.slice(folder.length + 1) : undefined;

export const pathsOf = (files: readonly { path: string }[]): string[] => files.map(({ path }) => path);

export const keyedByPath = <T extends { path: string }>(list: readonly T[]): Map<string, T> =>
  new Map(list.map((entry) => [entry.path, entry]));
