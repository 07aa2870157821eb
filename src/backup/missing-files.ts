// `recover`, second half: puts back the files of a snapshot that are not on disk. It overwrites none.
import { CheckpointError, explain } from "../errors.js";
import { missingAmong } from "../git/storage/connectivity.js";
import { Mode, sameEntry, type CommitId } from "../git/objects.js";
import { isRepository } from "../git/places.js";
import { readHead } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { workFolder } from "../git/side-paths.js";
import { makeFolder, removeAll, statIfPresent } from "../os/files.js";
import { isWithin, pathsOf } from "../os/paths.js";
import { Disk } from "../snapshots/capture/disk.js";
import { databaseOf } from "../snapshots/files/databases.js";
import { readDetails, type State } from "../snapshots/files/state.js";
import { View } from "../snapshots/files/view.js";
import { parseSnapshot } from "../snapshots/format/snapshot.js";
import { readIgnored, type IgnoredSet } from "../snapshots/ignored/store.js";
import type { Recorder } from "../snapshots/recorder.js";
import { applyFiles } from "../snapshots/rollback/apply.js";
import { idOfFile, planFiles, type FilePlan } from "../snapshots/rollback/file-plan.js";
import { prepareWrites } from "../snapshots/rollback/prepare.js";
import { applyIndex, planIndex } from "../snapshots/rollback/staging.js";
import { filesToMatch } from "../snapshots/rollback/target.js";
import { pointAt } from "../snapshots/timeline/points.js";
import { walkBack } from "../snapshots/timeline/timeline.js";
import { recoveringFile } from "./record.js";

/** A snapshot that was taken while the backup could not be written has no ignored files, but an earlier one may. */
async function latestIgnored(backup: Repo, commit: CommitId): Promise<IgnoredSet | undefined> {
  const found = await backup.objects.commit(commit);
  for await (const snapshot of walkBack(backup, found && parseSnapshot(found))) {
    const set = await readIgnored(backup, (await readDetails(backup, snapshot.details)).ignored);
    if (set && snapshot.commit !== commit)
      backup.warn(`the latest snapshot has no ignored files, so those of snapshot ${snapshot.id} are used`);
    if (set) return set;
  }
  return undefined;
}

/** The paths that `restoreMissing` would write, from the backup alone. */
export async function listMissing(backup: Repo, root: string, commit: string): Promise<string[]> {
  const state = await pointAt(backup, commit);
  const disk = new Disk(root);
  const files = [...(await backup.objects.files(state.tree))].filter(
    ([, { mode }]) => mode !== Mode.submodule,
  );
  return [
    ...files.map(([path]) => path),
    ...((await latestIgnored(backup, commit))?.files.keys() ?? []),
  ].filter((path) => !disk.peek(path));
}

/** A rebuilt repository has no index. It gets that of HEAD, and then what the snapshot had staged. */
async function restoreIndex(recorder: Recorder, target: State): Promise<void> {
  const { repo } = recorder;
  const { commit } = await readHead(repo);
  if (commit !== null) await repo.git.run(["read-tree", commit]);
  if (repo.config.flag("core.sparseCheckout", false))
    await repo.git.run(["sparse-checkout reapply"], { accept: [1, 128] });
  if (target.head !== commit || target.details.staged.length === 0) return;
  const working = await recorder.captureReadable();
  await applyIndex(repo, working, await planIndex(repo, working, target, () => true));
}

/** A recovery that was cut short may have left the index of HEAD, without what was staged. */
async function isNothingStaged({ git }: Repo): Promise<boolean> {
  return await git.succeeds(["diff-index --cached --quiet HEAD --"], { accept: [1, 128] });
}

/**
 * A file that did not come back. It `differs` from the one that is there, its content is `lost`, or a filter such as Git
 * LFS could not write it. Any other reason says why it was never saved.
 */
export interface LeftFile {
  path: string;
  reason: "differs" | "lost" | "filter-failed" | (string & {});
}

export interface RestoredFiles {
  restored: string[];
  left: LeftFile[];
}

/** Writes as many of the files as it can. One that fails stops its whole batch, which is then tried in halves. */
async function writeSound(repo: Repo, plan: FilePlan, result: RestoredFiles): Promise<void> {
  const { writes } = plan;
  removeAll(workFolder(repo));
  const prepared = await prepareWrites(repo, plan).catch((error: unknown) => {
    const { code } = explain(error);
    if (code !== "filter-failed" && code !== "missing-object") throw error;
    return code === "filter-failed" ? code : "lost";
  });
  if (typeof prepared !== "string") {
    const failure = await applyFiles(repo, plan, prepared);
    if (failure)
      throw new CheckpointError("unfinished", failure, "mend that, and run `git checkpoint recover` again");
    for (const { path } of writes) result.restored.push(path);
  } else if (writes.length === 1) result.left.push({ path: writes[0]!.path, reason: prepared });
  else
    for (const half of [writes.slice(0, writes.length >> 1), writes.slice(writes.length >> 1)])
      await writeSound(repo, { ...plan, writes: half }, result);
}

/**
 * The files that are there, but not as the snapshot has them. In another clone, only uncommitted and ignored ones
 * count: the rest differ because its branch does.
 */
async function differingFiles(
  repo: Repo,
  target: State,
  ignored: IgnoredSet | undefined,
  working: State,
  isOwn: boolean,
): Promise<LeftFile[]> {
  const disk = new Disk(repo.root);
  const uncommitted = new Set(
    pathsOf(await repo.objects.diff(await repo.objects.treeOf(target.head), target.tree)),
  );
  const changes = await repo.objects.diff(working.tree, target.tree);
  const paths = pathsOf(
    changes.filter(
      ({ path, before, after }) =>
        before && before.mode !== Mode.submodule && (uncommitted.has(path) || (isOwn && after)),
    ),
  );
  for (const [path, { oid }] of ignored?.files ?? [])
    if (disk.peek(path) && (await idOfFile(ignored!.backup, disk.file(path)).catch(() => "")) !== oid)
      paths.push(path);
  return [...new Set(paths)].sort().map((path) => ({ path, reason: "differs" }));
}

/** Call with the timeline's lock held. `isOwn` says that this is the repository that the backup was made of. `within` is a folder. */
export async function restoreMissing(
  recorder: Recorder,
  backup: Repo,
  commit: string,
  { isOwn, within = "" }: { isOwn: boolean; within?: string },
): Promise<RestoredFiles> {
  const { repo } = recorder;
  const target = await pointAt(repo, commit);
  const isNewIndex =
    isRepository(repo) &&
    (!statIfPresent(`${repo.gitDir}/index`) ||
      (recoveringFile.read(repo) !== undefined && (await isNothingStaged(repo))));
  if (isNewIndex) await restoreIndex(recorder, target);
  const working = await recorder.captureReadable();
  const disk = new Disk(repo.root);
  // A database's log comes back only with that database.
  const isMissing = (path: string): boolean =>
    isWithin(path, within) && !disk.peek(path) && !disk.peek(databaseOf(path, () => true) ?? path);
  // In another clone, what was committed on another branch does not belong among the files.
  const isElsewhere = !isOwn && working.head !== null && working.branch !== target.branch;
  const committed = isElsewhere
    ? await repo.objects.files(await repo.objects.treeOf(target.head))
    : undefined;
  const saved = committed && (await repo.objects.files(target.tree));
  const covers = (path: string): boolean =>
    isMissing(path) && !(committed?.has(path) && sameEntry(committed.get(path), saved!.get(path)));
  const ignoredSet = await latestIgnored(backup, commit);
  const state = { ...target, ignoredSet };
  const wanted = await filesToMatch(repo, working, state, { covers, force: false });
  const view = new View(repo, state);
  for (const path of ignoredSet?.files.keys() ?? []) if (covers(path)) await wanted.match(path, view);
  const plan = await planFiles(wanted);
  const isFree = (path: string): boolean => !plan.removals.some((removal) => isWithin(path, removal.path));
  const writes = plan.writes.filter(({ path, existing }) => !existing && isFree(path));
  const lost = await missingAmong(
    repo,
    writes.flatMap(({ wanted }) => (wanted.isIgnored || wanted.bytes ? [] : wanted.oid)),
  );
  const result: RestoredFiles = {
    restored: [],
    left: await differingFiles(repo, target, ignoredSet, working, isOwn),
  };
  for (const { path, wanted } of writes) if (lost.has(wanted.oid)) result.left.push({ path, reason: "lost" });
  for (const { path, reason } of plan.skipped)
    if (reason === "in-the-way" && !disk.peek(path)) result.left.push({ path, reason });
  await writeSound(
    repo,
    { ...plan, removals: [], writes: writes.filter(({ wanted }) => !lost.has(wanted.oid)) },
    result,
  );
  const now = new Disk(repo.root);
  for (const { path, reason } of target.details.skipped) {
    if (reason === "submodule") makeFolder(now.file(path));
    else if (
      !now.peek(path) &&
      reason !== "excluded" &&
      !target.details.nested.some((entry) => entry.path === path)
    )
      result.left.push({ path, reason });
  }
  if (isNewIndex) await repo.git.run(["update-index -q --unmerged --refresh"], { accept: [1] });
  return { ...result, restored: result.restored.sort() };
}
