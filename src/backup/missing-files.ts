// `recover`, second half: puts back the files of a snapshot that are not on disk. It overwrites none.
import { CheckpointError } from "../errors.js";
import { Mode } from "../git/objects.js";
import { readHead } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { listTree } from "../git/trees.js";
import { makeFolder, statIfPresent } from "../os/files.js";
import { isWithin } from "../os/paths.js";
import { Disk } from "../snapshots/capture/disk.js";
import { explainSkipped } from "../snapshots/files/skip-reasons.js";
import { stateOf, stateOfCommit, type State } from "../snapshots/files/state.js";
import { parseSnapshot } from "../snapshots/format/snapshot.js";
import { resumeIgnored } from "../snapshots/ignored/capture.js";
import { isCompanion } from "../snapshots/ignored/coverage.js";
import { applyIgnored, IgnoredPlanner } from "../snapshots/ignored/restore.js";
import { ignoredIn, type IgnoredFiles } from "../snapshots/ignored/store.js";
import type { Recorder } from "../snapshots/recorder.js";
import { applyFiles } from "../snapshots/rollback/apply.js";
import { planFiles } from "../snapshots/rollback/file-plan.js";
import { prepareWrites } from "../snapshots/rollback/prepare.js";
import { applyIndex, planIndex } from "../snapshots/rollback/staging.js";
import { filesToMatch } from "../snapshots/rollback/target-files.js";
import { count, some } from "../text/words.js";
import { recoveringFile } from "./record.js";

const SEARCHED_SNAPSHOTS = 500;

/** A snapshot that was taken while the backup could not be written has no ignored files, but an earlier one may. */
async function latestIgnored(
  backup: Repo,
  commit: string,
): Promise<{ id?: string | undefined; files: IgnoredFiles }> {
  let oid: string | undefined = commit;
  for (let walked = 0; oid !== undefined && walked < SEARCHED_SNAPSHOTS; walked++) {
    const found = await backup.objects.commit(oid);
    const snapshot = found && parseSnapshot(found);
    if (!snapshot) break;
    const state = await stateOf(backup, snapshot);
    const files = await ignoredIn(backup, state);
    if (files && walked > 0)
      backup.warn(`the latest snapshot has no ignored files, so those of snapshot ${snapshot.id} are used`);
    if (files) return { id: state.details.ignored, files };
    oid = found.parents[0];
  }
  return { files: new Map() };
}

/** The paths that `restoreMissing` would write, from the backup alone. */
export async function listMissing(backup: Repo, root: string, commit: string): Promise<string[]> {
  const state = await stateAtCommit(backup, commit);
  const disk = new Disk(root);
  const files = [...(await listTree(backup.objects, state.tree))].filter(
    ([, { mode }]) => mode !== Mode.submodule,
  );
  return [...files.map(([path]) => path), ...(await latestIgnored(backup, commit)).files.keys()].filter(
    (path) => !disk.peek(path),
  );
}

/** `commit` is a snapshot's, or an ordinary one. */
async function stateAtCommit(repo: Repo, commit: string): Promise<State> {
  const found = await repo.objects.commit(commit);
  const snapshot = found && parseSnapshot(found);
  return snapshot ? stateOf(repo, snapshot) : stateOfCommit(repo, commit);
}

/** A rebuilt repository has no index. It gets that of HEAD, and then what the snapshot had staged. */
async function restoreIndex(recorder: Recorder, target: State): Promise<void> {
  const { repo } = recorder;
  const { commit } = await readHead(repo);
  if (commit !== null) await repo.git.run(["read-tree", commit]);
  if (repo.config.flag("core.sparseCheckout", false))
    await repo.git.run(["sparse-checkout", "reapply"], { accept: [1, 128] });
  if (target.head !== commit || target.details.staged.length === 0) return;
  const working = await recorder.captureReadable();
  await applyIndex(repo, working, await planIndex(repo, working, target, () => true));
}

/** A recovery that was cut short may have left the index of HEAD, without what was staged. */
async function isNothingStaged({ git }: Repo): Promise<boolean> {
  return (
    (await git.run(["diff-index", "--cached", "--quiet", "HEAD", "--"], { accept: [1, 128] })).status === 0
  );
}

/** Call with the timeline's lock held. Resolves to the paths that were written. */
export async function restoreMissing(recorder: Recorder, backup: Repo, commit: string): Promise<string[]> {
  const { repo } = recorder;
  const target = await stateAtCommit(repo, commit);
  const isNewIndex =
    !statIfPresent(`${repo.gitDir}/index`) ||
    (recoveringFile.read(repo) !== undefined && (await isNothingStaged(repo)));
  if (isNewIndex) await restoreIndex(recorder, target);
  const working = await recorder.captureReadable();
  const disk = new Disk(repo.root);
  const covers = (path: string): boolean => !disk.peek(path);
  const wanted = await filesToMatch(repo, working, target, {
    covers,
    force: false,
    holdsNotes: true,
    takenAtMs: undefined,
  });
  const plan = await planFiles(repo, working, wanted, false);
  const isFree = (path: string): boolean => !plan.removals.some((removal) => isWithin(path, removal.path));
  const files = { ...plan, removals: [], writes: plan.writes.filter(({ path }) => isFree(path)) };
  const failures = await applyFiles(repo, files, await prepareWrites(repo, working, files));
  if (failures.length > 0)
    throw new CheckpointError(
      "unfinished",
      `${count(failures.length, "file")} could not be written: ${some(failures.map(({ path, reason }) => `${path} (${reason})`))}`,
      "mend that, and run `git checkpoint recover` again",
    );
  const { id, files: copies } = await latestIgnored(backup, commit);
  const planner = new IgnoredPlanner(repo, backup, working);
  const now = new Disk(repo.root);
  // A database's log comes back only with that database.
  for (const [path, file] of copies)
    if (!now.peek(path) && !(isCompanion(path) && now.peek(path.replace(/-\w+$/, ""))))
      await planner.set(path, file);
  await applyIgnored(repo, planner.plan);
  if (id !== undefined) await resumeIgnored(repo, backup, id, copies);
  for (const { path, reason } of target.details.skipped) {
    if (reason === "submodule") makeFolder(now.file(path));
    else if (
      !now.peek(path) &&
      reason !== "excluded" &&
      !target.details.nested.some((entry) => entry.path === path)
    )
      repo.warn(`never saved, and so not recovered: ${explainSkipped([{ path, reason }])[0]}`);
  }
  if (isNewIndex) await repo.git.run(["update-index", "-q", "--unmerged", "--refresh"], { accept: [1] });
  return [...files.writes, ...planner.plan.writes].map(({ path }) => path).sort();
}
