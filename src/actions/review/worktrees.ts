// What is going on in every worktree.
import { CheckpointError } from "../../errors.js";
import { isRepository } from "../../git/places.js";
import { currentBranch } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import type { FileChange } from "../../snapshots/files/summary.js";
import { openWorktrees } from "../../snapshots/timeline/worktrees.js";
import { agentsIn, type AgentAtWork } from "../../turns/at-work.js";
import { action } from "../action.js";
import { required, text } from "../fields.js";

export interface WorktreeAtWork {
  folder: string;
  branch: string | null;
  /** The one in which the command runs. */
  isCurrent: boolean;
  conversations: AgentAtWork[];
}

export interface WorktreeStatus extends WorktreeAtWork {
  /** What is uncommitted. A folder that is new as a whole is one entry, with a slash at its end. */
  changes: FileChange[];
}

export async function describeWorktree(repo: Repo, worktree: Repo): Promise<WorktreeAtWork> {
  const { root: folder } = worktree;
  const branch = isRepository(repo) ? await currentBranch(worktree) : null;
  return { folder, branch, isCurrent: folder === repo.root, conversations: agentsIn(worktree) };
}

async function uncommittedIn({ git }: Repo): Promise<FileChange[]> {
  const rows = await git.fields(["status --porcelain -z --no-renames --untracked-files=normal"]);
  return rows.map((row) => ({
    path: row.slice(3),
    status: /^.?D/.test(row) ? "deleted" : /^.?[A?]/.test(row) ? "added" : "modified",
  }));
}

export const statusOfAll = action({}, async (repo, input): Promise<{ worktrees: WorktreeStatus[] }> => {
  const changesIn = async (worktree: Repo): Promise<FileChange[]> =>
    isRepository(repo)
      ? uncommittedIn(worktree)
      : (await (await import("../notes/status.js")).status(input)).changes;
  const worktrees = openWorktrees(repo).map(async (worktree) => {
    const [changes, described] = await Promise.all([changesIn(worktree), describeWorktree(repo, worktree)]);
    return { ...described, changes };
  });
  return { worktrees: await Promise.all(worktrees) };
});

/** The top of a worktree that the page has named. */
export const worktreeRoot = action(
  { folder: required(text("The top of a worktree")) },
  (repo, { folder }): Promise<string> => {
    if (openWorktrees(repo).some(({ root }) => root === folder)) return Promise.resolve(folder);
    throw new CheckpointError(
      "unknown-worktree",
      `${folder} is no longer a worktree of this repository`,
      "pick another",
    );
  },
);
