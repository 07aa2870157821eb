// Brings a lost repository, or a whole lost project, back from its backup.
import { join } from "node:path";
import { CheckpointError } from "../errors.js";
import { listRefs } from "../git/refs.js";
import { withBareRepo, withRepoIn, type Repo, type Surroundings } from "../git/repo.js";
import { Git } from "../git/run.js";
import { placeAt } from "../git/side-file.js";
import { checkVersion, findGit } from "../git/version.js";
import { makeFolder, replaceFile, statIfPresent } from "../os/files.js";
import { isBelow, relativePath } from "../os/platform.js";
import { withRecorder } from "../snapshots/recorder.js";
import { worktreesIn } from "../snapshots/timeline/worktrees.js";
import { deletedWorktrees } from "./deleted-worktrees.js";
import { listMissing, restoreMissing } from "./missing-files.js";
import { addMissingRefs, linkGitFolder, rebuildRepository, type AddedRef } from "./rebuild.js";
import {
  allBackups,
  backupsAt,
  copiedFile,
  isGone,
  recoveringFile,
  updateProject,
  type Backup,
} from "./record.js";

export interface Recovery {
  folder: string;
  /** Whether the git folder was built anew. */
  rebuilt: boolean;
  /** The files that were missing. Those of a nested repository or another worktree start at `folder` too. */
  restored: string[];
  /** The linked worktrees that some of those files are in. */
  worktrees: string[];
  /** The refs that a repository in use was given, under other names. */
  refs: AddedRef[];
}

type Job = Surroundings & { dryRun?: boolean | undefined };

export async function withBackup<T>(
  { path, project: { hash } }: Backup,
  job: Job,
  run: (backup: Repo) => Promise<T>,
): Promise<T> {
  const { env = process.env, onProgress: progress = (): void => {}, onWarning: warn = (): void => {} } = job;
  const gitVersion = await checkVersion(new Git(findGit(env), path, env));
  return withBareRepo({ env, gitVersion, hash, progress, warn }, path, run);
}

/** Whether git opens a repository whose top is this folder, and can list its refs. */
const opensAt = (job: Job, folder: string): Promise<boolean> =>
  withRepoIn(job, folder, (repo) => listRefs(repo).then(() => repo.root === folder)).catch(() => false);

/** The commit to restore in each worktree that is to come back: the main one, those still on disk, and `asked`. */
async function snapshotsOf(
  { project }: Backup,
  backup: Repo,
  asked: string,
  isClean: boolean,
): Promise<Record<string, string>> {
  const snapshots: Record<string, string> = {};
  for (const [name, { root, head, timeline }] of Object.entries(project.worktrees)) {
    const isWanted =
      name === "" ||
      root === asked ||
      isBelow(root, asked) ||
      isBelow(project.folder, root) ||
      statIfPresent(join(root, ".git"));
    const snapshot = isClean || timeline === undefined ? undefined : await backup.objects.commit(timeline);
    const commit = snapshot ?? (await backup.objects.commit(head.replace(/^ref: /, "")));
    if (isWanted && commit) snapshots[root] = commit.oid;
  }
  return snapshots;
}

async function restoreFiles(
  job: Job,
  backup: Repo,
  folder: string,
  snapshots: Record<string, string>,
): Promise<Pick<Recovery, "restored" | "worktrees">> {
  const restored: string[] = [];
  const worktrees: string[] = [];
  for (const [root, commit] of Object.entries(snapshots)) {
    if (!job.dryRun) makeFolder(root);
    const paths = await (job.dryRun
      ? listMissing(backup, root, commit)
      : withRepoIn(job, root, (repo) =>
          withRecorder(repo, (recorder) => restoreMissing(recorder, backup, commit)),
        ));
    if (root !== folder && paths.length > 0) worktrees.push(root);
    for (const path of paths) restored.push(root === folder ? path : relativePath(folder, `${root}/${path}`));
  }
  return { restored, worktrees };
}

/** What the outer backup last recorded of each repository nested in it: `<head> <snapshot>`. */
const nestedIn = ({ path }: Backup): Map<string, string> =>
  new Map(Object.entries(copiedFile.read(placeAt(path))?.nested ?? {}));

/** After `git worktree remove`, git has no record of a worktree to bring back, and its branch may be gone too. */
async function refuseRemovedWorktree(found: Backup, backup: Repo, asked: string): Promise<void> {
  if (worktreesIn(found.project.commonDir).some(({ root }) => root === asked)) return;
  const removed = (await deletedWorktrees(found, backup)).find(({ folder }) => folder === asked);
  if (removed)
    throw new CheckpointError(
      "worktree-removed",
      `git no longer knows the worktree that was in ${asked}`,
      `its uncommitted work is in snapshot ${removed.snapshot}; open that in a new worktree: ${removed.command}`,
    );
}

async function recoverFrom(found: Backup, asked: string, job: Job): Promise<Recovery> {
  const { project } = found;
  const { folder, commonDir } = project;
  const all = allBackups(job.env ?? process.env);
  const outer = all.find(({ name }) => name === project.outer);
  // A nested repository without changes has no snapshot of its own, or only an older one.
  const isClean =
    outer !== undefined &&
    nestedIn(outer).get(relativePath(outer.project.folder, folder))?.endsWith(" ") === true;
  if (!job.dryRun && statIfPresent(join(commonDir, "HEAD"))) linkGitFolder(project);
  const isInUse = await opensAt(job, folder);
  const recovery = await withBackup(found, job, async (backup): Promise<Recovery> => {
    if (!copiedFile.read(placeAt(found.path))?.isWhole)
      backup.warn("the latest copy to this backup was not finished, so it may lack the newest work");
    if (isInUse && !isGone(found)) await refuseRemovedWorktree(found, backup, asked);
    const unfinished = isInUse ? recoveringFile.read(placeAt(commonDir)) : undefined;
    let snapshots = unfinished ?? (await snapshotsOf(found, backup, asked, isClean));
    let refs: AddedRef[] = [];
    if (!isInUse && !job.dryRun) {
      await rebuildRepository(found, backup, snapshots);
      linkGitFolder(project);
    } else if (isInUse && !unfinished) {
      refs = await withRepoIn(job, folder, (repo) => {
        if (repo.hash === project.hash) return addMissingRefs(found, backup, repo, job.dryRun ?? false);
        throw new CheckpointError(
          "other-format",
          `the backup uses ${project.hash}, and the repository that is in ${folder} now does not`,
          "move that repository aside, and run this again",
        );
      });
      const isOwn = !isGone(found);
      const registered = worktreesIn(commonDir).map(({ root }) => root);
      const comesBack = ([root]: [string, string]): boolean =>
        root === folder
          ? !isOwn || outer !== undefined
          : isOwn && !statIfPresent(root) && registered.includes(root);
      snapshots = Object.fromEntries(Object.entries(snapshots).filter(comesBack));
      for (const root of job.dryRun ? [] : Object.keys(snapshots).filter((other) => other !== folder)) {
        const name = Object.keys(project.worktrees).find(
          (linked) => project.worktrees[linked]!.root === root,
        )!;
        replaceFile(join(root, ".git"), `gitdir: ${join(commonDir, "worktrees", name)}\n`);
      }
    }
    const files = await restoreFiles(job, backup, folder, snapshots);
    if (!job.dryRun) {
      recoveringFile.remove(placeAt(commonDir));
      updateProject(found, {
        goneSince: undefined,
        told: undefined,
        isRecovered: isGone(found) || undefined,
      });
    }
    return { folder, rebuilt: !isInUse, ...files, refs };
  });
  const isDue = (backup: Backup): boolean =>
    isGone(backup) || recoveringFile.read(placeAt(backup.project.commonDir)) !== undefined;
  for (const inner of all.filter((backup) => backup.project.outer === found.name && isDue(backup))) {
    const path = relativePath(folder, inner.project.folder);
    if (nestedIn(found).has(path))
      for (const file of (await recoverFrom(inner, inner.project.folder, job)).restored)
        recovery.restored.push(`${path}/${file}`);
  }
  return recovery;
}

/** `asked` is any folder of the project, as it was. */
export async function recoverProject(asked: string, job: Job): Promise<Recovery> {
  const backups = backupsAt(job.env ?? process.env, asked);
  const [newest] = backups;
  if (!newest)
    throw new CheckpointError(
      "no-backup",
      `there is no backup of a project in ${asked}`,
      "`git checkpoint recover --list` shows the backups that there are, and deleted worktrees",
    );
  // A repository that was made in the place of a lost one may have a backup of its own by now.
  const earlier = backups.find((backup) => isGone(backup) && !backup.project.isRecovered);
  return recoverFrom((await opensAt(job, newest.project.folder)) ? (earlier ?? newest) : newest, asked, job);
}
