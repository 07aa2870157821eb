// Which worktrees an agent's call acts on.
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { asGitSpells, throughLinks, type Repo } from "../git/repo.js";
import { statIfPresent } from "../os/files.js";
import { escapesWorktree } from "../os/paths.js";
import { relativePath } from "../os/platform.js";
import { allWorktrees } from "../snapshots/timeline/worktrees.js";

export function linkedWorktreeRoots(repo: Repo): string[] {
  return allWorktrees(repo)
    .slice(1)
    .flatMap(({ root }) => (root && root !== repo.root ? root : []));
}

export const isWorktree = (folder: string): boolean => statIfPresent(join(folder, ".git")) !== undefined;

/** The tops of the worktrees that a folder lies in, innermost first. */
export function enclosingRoots(folder: string): string[] {
  return [
    ...(isWorktree(folder) ? [folder] : []),
    ...(folder === dirname(folder) ? [] : enclosingRoots(dirname(folder))),
  ];
}

/** The files that an edit writes to: those that it names, and where they lead if they are links. */
export function editedFiles(named: readonly string[], cwd: string): string[] {
  const files = named.filter((path) => !path.includes("\0")).map((path) => throughLinks(resolve(cwd, path)));
  return [...new Set(files.flatMap((file) => (existsSync(file) ? [file, realpathSync.native(file)] : file)))];
}

/**
 * Sorts files by the worktree that covers them, with paths from its top. A submodule or a nested repository is
 * covered by `home`. The key "" is for files in no repository.
 */
export function byWorktree(home: Repo, files: readonly string[]): Map<string, string[]> {
  const sorted = new Map<string, string[]>();
  for (const file of files) {
    const roots = enclosingRoots(dirname(file));
    const own = roots[0] === home.root ? [home.root] : allWorktrees(home).map(({ root }) => root);
    const root = roots.find((candidate) => own.includes(candidate)) ?? roots[0] ?? "";
    const path = root ? asGitSpells(home, relativePath(root, file)) : file;
    if (!root || !escapesWorktree(path)) sorted.set(root, [...(sorted.get(root) ?? []), path]);
  }
  return sorted;
}

/** The repository's other worktrees whose folder a shell command names. */
export function worktreesNamedIn(repo: Repo, command: string): string[] {
  const words = new Set(command.split(/[\s/\\;&|()<>"'=]+/));
  return allWorktrees(repo).flatMap(({ root }) =>
    root && root !== repo.root && words.has(basename(root)) ? root : [],
  );
}
