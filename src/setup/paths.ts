import { basename, resolve } from "node:path";
import { realPath } from "../os/files.js";
import { isBelow, relativePath } from "../os/platform.js";
import { worktreesIn } from "../snapshots/timeline/worktrees.js";

/** A repository, or the user's home and state folders, which have no `git`. */
interface Site {
  readonly root: string;
  readonly commonDir: string;
  readonly git?: object | undefined;
}

export const isInside = (folder: string, file: string): boolean => file === folder || isBelow(folder, file);

export const inWorktree = (site: Site, file: string): boolean =>
  site.git !== undefined && isInside(site.root, file) && !isInside(site.commonDir, file);

export const shownPath = (site: Site, file: string): string =>
  isInside(site.root, file) ? (site.git ? "" : "~/") + relativePath(site.root, file) : file;

export const recordedPath = (site: Site, file: string): string =>
  relativePath(site.commonDir, realPath(file));

export const recordedFile = (site: Site, path: string): string => resolve(site.commonDir, path);

/** The recorded path of each linked worktree, by its name in git. */
export function linkedWorktrees(site: Site): Record<string, string> {
  const linked = worktreesIn(site.commonDir).slice(1);
  return Object.fromEntries(
    linked.flatMap(({ root, gitDir }) => (root ? [[basename(gitDir), recordedPath(site, root)]] : [])),
  );
}
