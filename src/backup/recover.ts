// Brings a lost repository, or a whole lost project, back from its backup.
import { join } from "node:path";
import { CheckpointError, messageOf } from "../errors.js";
import { hasWholeHistory, isComplete, missingAmong } from "../git/storage/connectivity.js";
import { lfsStore } from "../git/storage/lfs.js";
import { findPlace, gitFolderOf, isRepository } from "../git/places.js";
import { listRefs } from "../git/refs.js";
import { withBareRepo, withRepoIn, type Repo, type Surroundings } from "../git/repo.js";
import { Git } from "../git/run.js";
import { placeAt } from "../git/side-file.js";
import { checkVersion, findGit } from "../git/version.js";
import { makeFolder, replaceFile, statIfPresent } from "../os/files.js";
import { pathsOf } from "../os/paths.js";
import { isBelow, relativePath } from "../os/platform.js";
import { readDetails } from "../snapshots/files/state.js";
import { FALLBACK_TIMELINE, KEEP_SUFFIX, MAIN_TIMELINE } from "../snapshots/format/snapshot.js";
import { backupFolderOf } from "../snapshots/ignored/backup-folder.js";
import { openBackup } from "../snapshots/ignored/store.js";
import { withRecorder } from "../snapshots/recorder.js";
import { pointAt } from "../snapshots/timeline/points.js";
import { readTimeline, timelineNameFile, walkBack } from "../snapshots/timeline/timeline.js";
import { worktreesIn } from "../snapshots/timeline/worktrees.js";
import { shellWord } from "../text/words.js";
import { knownWorktrees } from "./deleted-worktrees.js";
import { lostObjects, restoreObjects } from "./history.js";
import { listMissing, restoreMissing, type LeftFile } from "./missing-files.js";
import { addMissingRefs, type AddedRef } from "./missing-refs.js";
import { Copier, copyLfs, lfsStoreOfBackup } from "./objects.js";
import { copyIgnoredSets } from "./ownership.js";
import { linkGitFolder, rebuildRepository, refsToRestore } from "./rebuild.js";
import {
  allBackups,
  backupsAt,
  copiedFile,
  isGone,
  recoveringFile,
  updateProject,
  type Backup,
} from "./record.js";
import { identityOf } from "./renamed-folder.js";
import { prepareBackup } from "./sync.js";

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
  /** How many objects a repository in use had lost, and was given back. */
  objects: number;
  /** The files that did not come back. Their paths start at `folder`. */
  left: LeftFile[];
  /** The refs that did not come back, or not with their whole history, because the backup is damaged. */
  damaged: string[];
  /** What gives the files that differ their saved content. */
  commands: string[];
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
  withRepoIn({ ...job, needsRepository: true }, folder, (repo) =>
    listRefs(repo).then(() => repo.root === folder),
  ).catch(() => false);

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

type Files = Pick<Recovery, "restored" | "worktrees" | "left" | "commands">;

/** Opens a worktree that is being recovered. If its `.git` is wrong, git would find the repository around it. */
function withWorktree<T>(job: Job, root: string, run: (repo: Repo) => Promise<T>): Promise<T> {
  return withRepoIn(job, root, (repo) => {
    if (repo.root === root) return run(repo);
    throw new CheckpointError(
      "unfinished",
      `git does not take ${root} for a worktree`,
      "move that folder aside, and run this again",
    );
  });
}

async function restoreFiles(
  job: Job,
  found: Backup,
  backup: Repo,
  snapshots: Record<string, string>,
): Promise<Files> {
  const { folder } = found.project;
  const files: Files = { restored: [], worktrees: [], left: [], commands: [] };
  for (const [root, commit] of Object.entries(snapshots)) {
    if (!job.dryRun) makeFolder(root);
    const { restored, left } = job.dryRun
      ? { restored: await listMissing(backup, root, commit), left: [] }
      : await withWorktree(job, root, (repo) =>
          withRecorder(repo, (recorder) =>
            restoreMissing(recorder, backup, commit, { isOwn: !isGone(found) }),
          ),
        );
    const fromTop = (path: string): string =>
      root === folder ? path : relativePath(folder, `${root}/${path}`);
    if (root !== folder && restored.length > 0) files.worktrees.push(root);
    for (const path of restored) files.restored.push(fromTop(path));
    for (const { path, reason } of left) files.left.push({ path: fromTop(path), reason });
    const differing = pathsOf(left.filter(({ reason }) => reason === "differs"));
    if (differing.length === 0) continue;
    const { id } = await pointAt(backup, commit);
    files.commands.push(
      ["git", "checkpoint", "-C", root, "rollback", id, "--", ...differing].map(shellWord).join(" "),
    );
  }
  return files;
}

/** The backup's refs whose history the repository does not have whole. */
async function damagedRefs(backup: Repo, repo: Repo): Promise<string[]> {
  const refs = refsToRestore(await listRefs(backup)).filter(
    ([ref]) => !ref.startsWith("refs/remotes/") && !ref.endsWith(KEEP_SUFFIX),
  );
  const damaged: string[] = [];
  if (
    !(await hasWholeHistory(repo)) ||
    (
      await missingAmong(
        repo,
        refs.map(([, oid]) => oid),
      )
    ).size > 0
  )
    for (const [ref, oid] of refs) if (!(await isComplete(repo, [oid]))) damaged.push(ref);
  return damaged;
}

/** What the outer backup last recorded of each repository nested in it: `<head> <snapshot>`. */
const nestedIn = ({ path }: Backup): Map<string, string> =>
  new Map(Object.entries(copiedFile.read(placeAt(path))?.nested ?? {}));

/** After `git worktree remove`, git has no record of a worktree. This makes it anew, on its branch if that is as it was. */
async function addRemovedWorktree(
  found: Backup,
  backup: Repo,
  asked: string,
  job: Job,
): Promise<Record<string, string>> {
  if (statIfPresent(asked) || worktreesIn(found.project.commonDir).some(({ root }) => root === asked))
    return {};
  const [timeline] = [...knownWorktrees(found.project)].findLast(([, root]) => root === asked) ?? [];
  const tip = timeline === undefined ? undefined : (await readTimeline(backup, timeline)).tip;
  if (!tip?.head) return {};
  if (!job.dryRun)
    await withRepoIn(job, found.project.folder, async (repo) => {
      const add = (...args: string[]): Promise<boolean> =>
        repo.git.succeeds(["worktree add --quiet --no-checkout", ...args], { accept: [128] });
      const isOnBranch =
        tip.branch !== null &&
        (await repo.objects.idOf(`refs/heads/${tip.branch}`)) === tip.head &&
        (await add(asked, tip.branch));
      if (!isOnBranch) await repo.git.run(["worktree add --quiet --no-checkout --detach", asked, tip.head!]);
      timelineNameFile.write(placeAt(gitFolderOf(asked)), timeline!);
    });
  return { [asked]: tip.commit };
}

/** Whether something that was saved could not be brought back. Another `recover` then tries again. */
export const isIncomplete = ({ left, damaged }: Pick<Recovery, "left" | "damaged">): boolean =>
  damaged.length > 0 || left.some(({ reason }) => reason === "lost" || reason === "filter-failed");

/** A new repository in the place of a lost one has its own backup, in which the recovered snapshots look for ignored files. */
async function passOnIgnoredFiles(lost: Backup, repo: Repo): Promise<void> {
  await prepareBackup(repo);
  const own = backupFolderOf(repo);
  if (own !== undefined && own !== lost.path) await copyIgnoredSets(repo, lost.path, own);
}

/** A deleted folder that had no repository needs only its files. */
function recoverFolder(found: Backup, job: Job): Promise<Recovery> {
  const { folder } = found.project;
  return withBackup(found, job, async (backup) => {
    const tip = (await backup.objects.idOf(MAIN_TIMELINE)) ?? (await backup.objects.idOf(FALLBACK_TIMELINE));
    const files = await restoreFiles(job, found, backup, tip ? { [folder]: tip } : {});
    if (!job.dryRun)
      updateProject(found, {
        identity: identityOf(folder),
        goneSince: undefined,
        told: undefined,
        hasToldPerson: undefined,
      });
    return { folder, rebuilt: false, refs: [], objects: 0, damaged: [], ...files };
  });
}

async function recoverRepository(found: Backup, asked: string, job: Job): Promise<Recovery> {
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
  return withBackup(found, job, async (backup): Promise<Recovery> => {
    if (!copiedFile.read(placeAt(found.path))?.isWhole)
      backup.warn("the latest copy to this backup was not finished, so it may lack the newest work");

    const unfinished = isInUse ? recoveringFile.read(placeAt(commonDir)) : undefined;
    let snapshots = unfinished ?? (await snapshotsOf(found, backup, asked, isClean));
    let [refs, objects]: [AddedRef[], string[]] = [[], []];
    if (!isInUse && !job.dryRun) {
      await rebuildRepository(found, backup, snapshots);
      linkGitFolder(project);
    } else if (isInUse)
      await withRepoIn(job, folder, async (repo) => {
        if (repo.hash !== project.hash)
          throw new CheckpointError(
            "other-format",
            `the backup uses ${project.hash}, and the repository that is in ${folder} now does not`,
            "move that repository aside, and run this again",
          );
        objects = await lostObjects(backup, repo);
        if (!job.dryRun) await restoreObjects(backup, repo, objects);
        refs = await addMissingRefs(found, backup, repo, { ...job, isUnfinished: unfinished !== undefined });
      });
    if (isInUse && !unfinished) {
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
      if (isOwn) Object.assign(snapshots, await addRemovedWorktree(found, backup, asked, job));
    }
    const damaged = job.dryRun
      ? []
      : await withWorktree(job, folder, async (repo) => {
          copyLfs(lfsStoreOfBackup(found.path), await lfsStore(repo), new Copier(Infinity));
          if (outer === undefined && isGone(found)) await passOnIgnoredFiles(found, repo);
          return !isInUse || unfinished || objects.length > 0 ? damagedRefs(backup, repo) : [];
        });
    const files = await restoreFiles(job, found, backup, snapshots).catch((error: unknown) => {
      if (damaged.length === 0) throw error;
      backup.warn(`the files could not be restored: ${messageOf(error)}`);
      return { restored: [], worktrees: [], left: [], commands: [] };
    });
    if (!job.dryRun) {
      if (!isIncomplete({ ...files, damaged })) recoveringFile.remove(placeAt(commonDir));
      else if (Object.keys(snapshots).length > 0) recoveringFile.write(placeAt(commonDir), snapshots);
      updateProject(found, {
        goneSince: undefined,
        told: undefined,
        hasToldPerson: undefined,
        isRecovered: (isGone(found) && !isIncomplete({ ...files, damaged })) || undefined,
      });
    }
    return { folder, rebuilt: !isInUse, ...files, refs, objects: objects.length, damaged };
  });
}

async function recoverFrom(found: Backup, asked: string, job: Job): Promise<Recovery> {
  const { folder } = found.project;
  const all = allBackups(job.env ?? process.env);
  const recovery = await (isRepository({ gitDir: found.path })
    ? recoverRepository(found, asked, job)
    : recoverFolder(found, job));
  const isDue = (backup: Backup): boolean =>
    isGone(backup) || recoveringFile.read(placeAt(backup.project.commonDir)) !== undefined;
  for (const inner of all.filter((backup) => backup.project.outer === found.name && isDue(backup))) {
    const path = relativePath(folder, inner.project.folder);
    if (!nestedIn(found).has(path) && !statIfPresent(join(inner.project.folder, ".git"))) continue;
    const { restored, left, commands, damaged } = await recoverFrom(inner, inner.project.folder, job);
    for (const file of restored) recovery.restored.push(`${path}/${file}`);
    for (const file of left) recovery.left.push({ ...file, path: `${path}/${file.path}` });
    recovery.commands.push(...commands);
    recovery.damaged.push(...damaged.map((ref) => `${ref} in ${path}`));
  }
  return recovery;
}

/** A nested repository's ignored files are in the outer backup. Resolves to those that it has put back. */
async function ignoredOfNested({ project }: Backup, job: Job): Promise<string[]> {
  const outer = allBackups(job.env ?? process.env).find(({ name }) => name === project.outer);
  if (!outer || isGone(outer)) return [];
  const within = relativePath(outer.project.folder, project.folder);
  return withWorktree(job, outer.project.folder, (repo) =>
    withRecorder(repo, async (recorder) => {
      const backup = await openBackup(repo);
      for await (const { commit, details } of walkBack(repo, (await recorder.timeline()).tip))
        if (backup && pathsOf((await readDetails(repo, details)).nested).includes(within)) {
          const { restored } = await restoreMissing(recorder, backup, commit, { isOwn: true, within });
          return restored.map((path) => path.slice(within.length + 1));
        }
      return [];
    }),
  );
}

/** `asked` is any folder of the project, as it was. */
export async function recoverProject(asked: string, job: Job): Promise<Recovery> {
  const backups = backupsAt(job.env ?? process.env, asked);
  const [newest] = backups;
  const place = newest ? undefined : findPlace(asked, job.env ?? process.env);
  if (place?.gitDir)
    return {
      folder: place.root,
      rebuilt: false,
      refs: [],
      objects: 0,
      damaged: [],
      restored: [],
      worktrees: [],
      left: [],
      commands: [],
    };
  if (!newest)
    throw new CheckpointError(
      "no-backup",
      `there is no backup of a project in ${asked}`,
      "`git checkpoint recover --list` shows the backups that there are, and deleted worktrees",
    );
  // A repository that was made in the place of a lost one may have a backup of its own by now.
  const earlier = backups.find((backup) => isGone(backup) && !backup.project.isRecovered);
  const found = (await opensAt(job, newest.project.folder)) ? (earlier ?? newest) : newest;
  const wasGone = isGone(found);
  const recovery = await recoverFrom(found, asked, job);
  if (wasGone && !job.dryRun) recovery.restored.push(...(await ignoredOfNested(found, job)));
  return recovery;
}
