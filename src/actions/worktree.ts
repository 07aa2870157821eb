import { dirname, join } from "node:path";
import { CheckpointError, usageError } from "../errors.js";
import type { Repo } from "../git/repo.js";
import { makeFolder } from "../os/files.js";
import { ancestorsOf } from "../os/paths.js";
import { isInside } from "../setup/paths.js";
import { installInWorktree } from "../setup/worktree.js";
import { LocalFiles } from "../snapshots/bisect/local-files.js";
import { Disk } from "../snapshots/capture/disk.js";
import type { State } from "../snapshots/files/state.js";
import { noDetails } from "../snapshots/format/details.js";
import { ID_LENGTH } from "../snapshots/format/ids.js";
import { findById, ID_PREFIX } from "../snapshots/timeline/points.js";
import { findTimeline } from "../snapshots/timeline/timeline.js";
import { addWorktreeAt, freeFolder, withLinked, type NewWorktree } from "../snapshots/worktree-at.js";
import { repositoryAction } from "./action.js";
import { A_POINT, argument, flag, required, text } from "./fields.js";
import { pointOrPresent } from "./present.js";

const FIELDS = {
  folder: required(argument("dir", "A new or empty folder")),
  point: argument("point", `${A_POINT}. Default: the files now`),
  branch: text("Start this new branch there", { short: "b", value: "branch" }),
  copy: flag("Also copy dependencies and ignored settings, such as node_modules and .env"),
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

async function checkNewBranch(repo: Repo, branch: string): Promise<void> {
  const ref = `refs/heads/${branch}`;
  if (/^(-|HEAD$)/.test(branch) || !(await repo.git.succeeds(["check-ref-format", ref])))
    throw usageError(`"${branch}" cannot be a branch's name`, "use one such as try/second-attempt");
  if (await repo.objects.idOf(ref))
    throw new CheckpointError("branch-exists", `there is a branch ${branch} already`, "name a new one");
}

/** Copies the ignored files but for build products. Submodules are left to git. */
async function copyLocalFiles(repo: Repo, folder: string, target: State): Promise<void> {
  const local = await LocalFiles.list(repo, { ...target, details: noDetails() }, []);
  const disk = new Disk(folder);
  for (const path of local.paths) {
    const isBlocked = ancestorsOf(path).some((above) => disk.stat(above) && !disk.folder(above));
    if (isBlocked || isInside(join(repo.root, path), folder)) continue;
    makeFolder(dirname(disk.file(path)));
    await local.copy(path, folder);
  }
}

/** Makes a new worktree at a point's HEAD, with its uncommitted work. */
export const worktree = repositoryAction(FIELDS, async (repo, input): Promise<WorktreeResult> => {
  const folder = freeFolder(repo, input.folder);
  if (input.branch !== undefined) await checkNewBranch(repo, input.branch);
  if (input.point === undefined) await refuseIdAsFolder(repo, input.folder);
  const target = await pointOrPresent(repo, input.point, "Copy to a new worktree", input);
  const addMore = input.copy ? (): Promise<void> => copyLocalFiles(repo, folder, target) : undefined;
  const made = await addWorktreeAt(repo, folder, target, { branch: input.branch, addMore });
  await withLinked(repo, folder, installInWorktree);
  return { id: target.id, ...made };
});
