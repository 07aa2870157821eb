// Finds every worktree's lock and state files, because a prune works on all timelines.
import { basename, dirname, join, resolve } from "node:path";
import { isWorktree } from "../../git/places.js";
import type { Repo } from "../../git/repo.js";
import { Git } from "../../git/run.js";
import { stateDirOf } from "../../git/side-file.js";
import { namesIn, readIfPresent } from "../../os/files.js";
import { WORKTREE_TIMELINE } from "../format/snapshot.js";
import { timelineNameFile } from "./timeline.js";

/** Where a worktree keeps its files. `root` is missing if git does not record it. */
export interface Worktree {
  root: string | undefined;
  gitDir: string;
  /** The repository with that worktree's state folder. Its git still runs in this worktree. */
  state: Repo;
}

/** The worktrees that git has on record, whether or not their folders are still there. The main one is first. */
export function worktreesIn(commonDir: string): Omit<Worktree, "state">[] {
  const linked = join(commonDir, "worktrees");
  return [commonDir, ...namesIn(linked).map((name) => join(linked, name))].map((gitDir) => {
    const link = readIfPresent(join(gitDir, "gitdir"))?.toString().trim();
    const dotGit = link ? resolve(gitDir, link) : basename(gitDir) === ".git" ? gitDir : undefined;
    return { root: dotGit && dirname(dotGit), gitDir };
  });
}

export function allWorktrees(repo: Repo): Worktree[] {
  return worktreesIn(repo.commonDir).map(({ root, gitDir }) => ({
    root: gitDir === repo.gitDir ? repo.root : root,
    gitDir,
    state: { ...repo, stateDir: stateDirOf(gitDir) },
  }));
}

/** The state of the worktree that adds to this timeline, or nothing if that worktree was removed. */
export function ownerOf(repo: Repo, ref: string): Repo | undefined {
  const [main, ...linked] = allWorktrees(repo).map(({ state }) => state);
  if (!ref.startsWith(WORKTREE_TIMELINE)) return main;
  return linked.find((state) => timelineNameFile.read(state) === ref);
}

/** The top of that worktree. */
export function rootOf(repo: Repo, ref: string): string | undefined {
  const stateDir = ownerOf(repo, ref)?.stateDir;
  return allWorktrees(repo).find(({ state }) => state.stateDir === stateDir)?.root;
}

/** Those whose folder is still there, each as a repository whose git runs in it. */
export function openWorktrees(repo: Repo): Repo[] {
  return allWorktrees(repo).flatMap(({ root, gitDir, state }) => {
    if (root === undefined || (root !== repo.root && !isWorktree(root))) return [];
    const git = new Git(
      repo.git.binary,
      root,
      { ...repo.git.env, GIT_DIR: gitDir, GIT_WORK_TREE: root },
      repo.git.config,
    );
    return { ...state, root, cwd: root, gitDir, git };
  });
}
