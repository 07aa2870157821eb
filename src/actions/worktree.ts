import { usageError } from "../errors.js";
import type { Repo } from "../git/repo.js";
import { installInWorktree } from "../setup/worktree.js";
import { ID_LENGTH } from "../snapshots/format/ids.js";
import { findById, ID_PREFIX } from "../snapshots/timeline/points.js";
import { findTimeline } from "../snapshots/timeline/timeline.js";
import { addWorktreeAt, freeFolder, withLinked, type NewWorktree } from "../snapshots/worktree-at.js";
import { repositoryAction } from "./action.js";
import { A_POINT, argument, required } from "./fields.js";
import { pointOrPresent } from "./present.js";

const FIELDS = {
  folder: required(argument("dir", "A new or empty folder")),
  point: argument("point", `${A_POINT}. Default: the files now`),
};

export interface WorktreeResult extends NewWorktree {
  /** The snapshot that it holds, or the hash of an ordinary commit. */
  id: string;
}

/** `worktree <id>` would copy the files now into a folder of that name. */
async function refuseIdAsFolder(repo: Repo, typed: string): Promise<void> {
  const id = typed.replace(/[~^][~^\d]*$/, "");
  if (id.length === ID_LENGTH && ID_PREFIX.test(id) && (await findById(await findTimeline(repo), id)))
    throw usageError(
      `${typed} is a snapshot, and the folder comes first`,
      `type \`git checkpoint worktree <dir> ${typed}\`, or ./${typed} for a folder of that name`,
    );
}

/** Makes a new worktree at a point's HEAD, with its uncommitted work. */
export const worktree = repositoryAction(FIELDS, async (repo, input): Promise<WorktreeResult> => {
  const folder = freeFolder(repo, input.folder);
  if (input.point === undefined) await refuseIdAsFolder(repo, input.folder);
  const target = await pointOrPresent(repo, input.point, "Copy to a new worktree", input);
  const made = await addWorktreeAt(repo, folder, target);
  await withLinked(repo, folder, installInWorktree);
  return { id: target.id, ...made };
});
