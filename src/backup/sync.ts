// Brings a repository's backup up to date. Hooks wait for this, so in the usual case it starts no process.
import { basename, dirname, join } from "node:path";
import { attempt } from "../errors.js";
import { startInBackground } from "../git/background.js";
import { gitFolderTime } from "../git/file-clock.js";
import { lfsStore } from "../git/storage/lfs.js";
import { backupPath, backupsFolder, gitFolderOf, isRepository } from "../git/places.js";
import { currentBranch, readHead } from "../git/refs.js";
import { withBareRepo, type Repo } from "../git/repo.js";
import { placeAt, type ContentOf } from "../git/side-file.js";
import { crc32 } from "../os/bytes.js";
import { filesBelow, namesIn, readIfPresent, removeAll, replaceFile, statIfPresent } from "../os/files.js";
import { isHeld, withLock } from "../os/lock.js";
import { isBelow, relativePath } from "../os/platform.js";
import { signatureOfAll } from "../os/stat-cache.js";
import { readDetails } from "../snapshots/files/state.js";
import { MAIN_TIMELINE, type SnapshotRecord } from "../snapshots/format/snapshot.js";
import {
  BACKUP_PATIENCE_MS,
  backupFile,
  backupFolderOf,
  backupLock,
  noteBackupFailure,
  whyNoBackup,
} from "../snapshots/ignored/backup-folder.js";
import { openNested } from "../snapshots/nested.js";
import { retentionOf } from "../snapshots/prune/retention.js";
import { shortKey } from "../snapshots/timeline/index-file.js";
import { findTimeline, timelineNameFile } from "../snapshots/timeline/timeline.js";
import { allWorktrees, worktreesIn } from "../snapshots/timeline/worktrees.js";
import { packUnpushed, replaceLinks } from "./links.js";
import { Copier, copyLfs, copyObjects, lfsStoreOfBackup } from "./objects.js";
import { claimBackup, configOfBackup, createBackup, isClaimed, mainFolderOf } from "./ownership.js";
import { isPartial, packFolder } from "./packs.js";
import {
  copiedFile,
  longJobLock,
  projectFile,
  renewTime,
  settingsFolder,
  withNested,
  type Project,
} from "./record.js";
import { followRefs, followsClosely, looseTimelines, readRefs, refFiles } from "./refs.js";

/** More than this is copied in the background. */
const COPIED_AT_ONCE = 32 * 2 ** 20;

/** Small files of the git folder that exist nowhere else. A folder stands for the files in it. */
const SETTINGS = [
  "config",
  "config.worktree",
  "shallow",
  "info/exclude",
  "info/attributes",
  "info/sparse-checkout",
  "hooks",
  "hooks.before-checkpoint",
  "checkpoint/hooks",
  "checkpoint/installed.json",
  "checkpoint/selection.json",
  "checkpoint/note-folders.json",
];

function settingsIn(commonDir: string): string[] {
  const inside = (path: string): string[] =>
    statIfPresent(join(commonDir, path))?.isDirectory()
      ? namesIn(join(commonDir, path)).map((name) => `${path}/${name}`)
      : [path];
  return SETTINGS.flatMap(inside).filter((path) => !path.endsWith(".sample"));
}

function copySettings(repo: Repo, backup: string): void {
  const [from, to] = [repo.commonDir, settingsFolder(backup)];
  const present = settingsIn(from).filter((path) => statIfPresent(join(from, path))?.isFile());
  for (const path of present) {
    const bytes = readIfPresent(join(from, path));
    if (bytes && !readIfPresent(join(to, path))?.equals(bytes))
      replaceFile(join(to, path), bytes, { mode: statIfPresent(join(from, path))!.mode & 0o777 });
  }
  for (const path of filesBelow(to)) if (!present.includes(path)) removeAll(join(to, path));
  replaceFile(join(backup, "config"), configOfBackup(repo, isPartial(backup)));
}

/** Kept tips may still end at an earlier boundary of a shallow clone. It goes once the history behind it has arrived. */
async function followBoundaries(repo: Repo, backup: Repo): Promise<void> {
  const boundariesOf = ({ commonDir }: Repo): string[] =>
    readIfPresent(join(commonDir, "shallow"))?.toString().match(/\w+/g) ?? [];
  const boundaries = new Set(boundariesOf(repo));
  for (const oid of boundariesOf(backup).filter((earlier) => !boundaries.has(earlier)))
    for (const parent of (await backup.objects.commit(oid))?.parents ?? [])
      if (!(await backup.objects.commit(parent))) boundaries.add(oid);
  const file = join(backup.commonDir, "shallow");
  if (boundaries.size > 0) replaceFile(file, [...boundaries].map((oid) => `${oid}\n`).join(""));
  else removeAll(file);
}

/** Nothing while a file is too new for its time to be relied on. */
function signatureOfRepo(repo: Repo, timelines: Iterable<string>): string | undefined {
  const { commonDir, gitDir, root } = repo;
  const now = gitFolderTime(repo);
  const files = [
    join(gitDir, "HEAD"),
    ...[...refFiles(commonDir), ...settingsIn(commonDir), "worktrees"].map((file) => join(commonDir, file)),
  ];
  const stats = files.map((file) => statIfPresent(file));
  const signature = signatureOfAll(stats, now);
  return signature && shortKey([root, ...timelines, signature].join());
}

async function describeProject(
  repo: Repo,
  old: Project | undefined,
  stash: Project["stash"],
  outer: string | undefined,
): Promise<Project> {
  const [{ commit, branch }, { ref }] = await Promise.all([readHead(repo), findTimeline(repo)]);
  const own = {
    root: repo.root,
    head: branch === null ? commit! : `ref: refs/heads/${branch}`,
    timeline: ref,
  };
  const names = ["", ...namesIn(join(repo.commonDir, "worktrees"))];
  const others = await Promise.all(
    allWorktrees(repo)
      .filter(({ root, gitDir }) => root !== undefined && gitDir !== repo.gitDir)
      .map(async ({ root, gitDir, state }) => {
        const name = gitDir === repo.commonDir ? "" : basename(gitDir);
        const branch = await currentBranch({
          ...repo,
          gitDir,
          git: repo.git.with({ env: { GIT_DIR: gitDir } }),
        });
        const head =
          branch === null
            ? await repo.objects.idOf(name ? `worktrees/${name}/HEAD` : "main-worktree/HEAD")
            : `ref: refs/heads/${branch}`;
        const timeline = name
          ? timelineNameFile.read(state)
          : (old?.worktrees[name]?.timeline ?? MAIN_TIMELINE);
        return head === undefined ? [] : [[name, { root: root!, head, timeline }] as const];
      }),
  );
  const removed = { ...old?.removed };
  for (const [name, { root, timeline }] of Object.entries(old?.worktrees ?? {}))
    if (timeline && timeline !== ref && (!names.includes(name) || root === repo.root))
      removed[timeline] = root;
  for (const timeline of Object.keys(removed))
    if (!(await repo.objects.idOf(timeline))) delete removed[timeline];
  const worktrees = {
    ...Object.fromEntries(Object.entries(old?.worktrees ?? {}).filter(([name]) => names.includes(name))),
    ...Object.fromEntries(others.flat()),
    [repo.gitDir === repo.commonDir ? "" : basename(repo.gitDir)]: own,
  };
  return {
    folder: mainFolderOf(repo),
    commonDir: repo.commonDir,
    hash: repo.hash,
    outer,
    worktrees,
    removed,
    stash,
    retentionMs: attempt(() => retentionOf(repo))?.age,
  };
}

async function movesForward(
  repo: Repo,
  timelines: ReadonlyMap<string, string>,
  held: ReadonlyMap<string, string>,
): Promise<boolean> {
  for (const [ref, oid] of timelines)
    if (!held.has(ref) || !(await followsClosely(repo, held.get(ref)!, oid))) return false;
  return true;
}

/** Call with the backup's lock held. Refs are read first and written last, so that none ever lacks its objects. */
export async function copyRepo(repo: Repo, path: string, copier: Copier, outer?: string): Promise<boolean> {
  const place = placeAt(path);
  if (!isRepository(repo)) {
    const signature = signatureOfRepo(repo, looseTimelines(path).keys());
    return finishWithNested(repo, path, copier, { folders: {}, ...copiedFile.read(place), signature });
  }
  const copied = copiedFile.read(place) ?? { isWhole: false, folders: {} };
  const [timelines, held] = [looseTimelines(repo.commonDir), looseTimelines(path)];
  const signature = signatureOfRepo(repo, timelines.keys());
  const isUsual =
    signature !== undefined && signature === copied.signature && (await movesForward(repo, timelines, held));
  const all = isUsual ? undefined : await readRefs(repo);

  const folders = copyObjects(repo, path, copier, copied.folders);
  if (all) {
    copyLfs(await lfsStore(repo), lfsStoreOfBackup(path), copier);
    copySettings(repo, path);
    const old = projectFile.read(place);
    const project = await describeProject(repo, old, copier.isBehind ? (old?.stash ?? []) : all.stash, outer);
    if (!copier.isBehind)
      await withBareRepo(repo, path, async (backup) => {
        await followBoundaries(repo, backup);
        await followRefs(backup, all.refs);
      });
    if (JSON.stringify(project) !== JSON.stringify(old)) projectFile.write(place, project);
  } else if (!copier.isBehind)
    for (const [ref, oid] of timelines) if (held.get(ref) !== oid) replaceFile(join(path, ref), `${oid}\n`);
  if (copier.isBehind) {
    copiedFile.write(place, { ...copied, isWhole: false, signature: undefined });
    return false;
  }
  return finishWithNested(repo, path, copier, { ...copied, folders, signature });
}

/** Copies the nested repositories, and records how far the backup has got. A place without a repository needs no more. */
async function finishWithNested(
  repo: Repo,
  path: string,
  copier: Copier,
  copied: Omit<ContentOf<typeof copiedFile>, "isWhole">,
): Promise<boolean> {
  const { tip } = await findTimeline(repo);
  // Over several snapshots, a nested repository may have changed and then become as it was.
  const hasSkipped = copied.snapshot !== tip?.id && copied.snapshot !== tip?.previous;
  const nested =
    tip?.details === copied.details && !hasSkipped
      ? copied.nested
      : await copyNested(
          repo,
          path,
          tip,
          { known: new Map(Object.entries(copied.nested ?? {})), hasSkipped },
          copier,
        );
  const isWhole = !Object.values(nested ?? {}).includes("");
  copiedFile.write(placeAt(path), {
    ...copied,
    isWhole,
    snapshot: isWhole ? tip?.id : undefined,
    details: isWhole ? tip?.details : undefined,
    nested,
  });
  return isWhole;
}

/** Each nested repository has a backup of its own, which is brought up to date when the snapshot's entry for it changes. */
async function copyNested(
  repo: Repo,
  outer: string,
  tip: SnapshotRecord | undefined,
  { known, hasSkipped }: { known: ReadonlyMap<string, string>; hasSkipped: boolean },
  copier: Copier,
): Promise<Record<string, string>> {
  // The paths start at the main worktree, and each worktree keeps only its own up to date.
  const top = mainFolderOf(repo);
  const roots = worktreesIn(repo.commonDir)
    .flatMap(({ root }) => root ?? [])
    .sort((a, b) => b.length - a.length);
  const isOthers = (key: string): boolean =>
    (roots.find((root) => isBelow(root, join(top, key))) ?? repo.root) !== repo.root;
  const states = new Map([...known].filter(([key]) => isOthers(key)));
  const outerName = basename(outer, ".git");
  for (const { path, head, id } of (await readDetails(repo, tip?.details)).nested) {
    const state = `${head} ${id ?? ""}`;
    const key = relativePath(top, join(repo.root, path));
    const folder = backupPath(dirname(outer), `${outerName}-${crc32(key).toString(16)}`);
    const isCopied =
      known.get(key) === state &&
      (!hasSkipped || holdsTimelines(folder, looseTimelines(gitFolderOf(join(repo.root, path)))));
    const inner = isCopied ? undefined : await openNested(repo, path);
    states.set(key, !inner || (await copyUnderLock(inner, folder, copier, outerName)) ? state : "");
  }
  return Object.fromEntries(states);
}

function holdsTimelines(backup: string, timelines: ReadonlyMap<string, string>): boolean {
  const held = looseTimelines(backup);
  return [...timelines].every(([ref, oid]) => held.get(ref) === oid);
}

/** Whether no ref and no setting has changed since a whole copy. Then the backup needs none of the newer objects. */
async function isUpToDate(repo: Repo, path: string): Promise<boolean> {
  const timelines = looseTimelines(repo.commonDir);
  if (!holdsTimelines(path, timelines)) return false;
  const [copied, { tip }] = [copiedFile.read(placeAt(path)), await findTimeline(repo)];
  return (
    copied?.isWhole === true &&
    copied.signature !== undefined &&
    copied.signature === signatureOfRepo(repo, timelines.keys()) &&
    copied.snapshot === tip?.id &&
    copied.details === tip?.details
  );
}

async function copyUnderLock(repo: Repo, path: string, copier: Copier, outer?: string): Promise<boolean> {
  if (!statIfPresent(join(path, "HEAD"))) createBackup(repo, path);
  // A long copy holds up nobody: object files can arrive in any order, as long as the refs come after them.
  if (copier.allowance === Infinity && isRepository(repo)) copyObjects(repo, path, copier, {});
  return withLock(backupLock(path), { patienceMs: BACKUP_PATIENCE_MS }, () =>
    copyRepo(repo, path, copier, outer),
  );
}

async function finishCopy(repo: Repo, path: string): Promise<void> {
  await withLock(longJobLock(path), {}, () => copyUnderLock(repo, path, new Copier(Infinity)));
  for (const { path: folder, project } of withNested(repo.env, basename(path, ".git")))
    await withLock(longJobLock(folder), {}, () =>
      withBareRepo({ ...repo, hash: project.hash }, folder, async (backup) => {
        await replaceLinks(backup);
        await packUnpushed(
          backup,
          namesIn(packFolder(folder)).filter((name) => name.endsWith(".pack")),
        );
      }),
    );
}

/**
 * Never fails. `update` does nothing where there is no backup, `create` makes one, and `finish` also copies what
 * the other two leave to the background.
 */
export async function backUp(repo: Repo, mode: "update" | "create" | "finish" = "update"): Promise<void> {
  try {
    const backups = isRepository(repo) ? backupsFolder(repo.env) : dirname(repo.gitDir);
    const name = whyNoBackup(repo) ? undefined : await claimBackup(repo, backups!, mode !== "update");
    if (name === undefined) return;
    const path = backupPath(backups!, name);
    const copier = new Copier(COPIED_AT_ONCE);
    if (mode === "finish") await finishCopy(repo, path);
    else if (await isUpToDate(repo, path)) renewTime({ path });
    else if ((!(await copyUnderLock(repo, path, copier)) || copier.hasLinked) && !isHeld(longJobLock(path)))
      startInBackground(repo, ["hook", "upkeep", "backup"]);
    const known = backupFile.read(repo);
    if (known?.failure && !known.failure.ofIgnored) backupFile.write(repo, { ...known, failure: undefined });
  } catch (error) {
    noteBackupFailure(repo, error);
  }
}

/** Makes a backup if this repository has none of its own, so that the snapshot which follows can put ignored files in it. Never fails. */
export async function prepareBackup(repo: Repo): Promise<void> {
  if (backupFolderOf(repo) === undefined || !isClaimed(repo)) await backUp(repo, "create");
}
