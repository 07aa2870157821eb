// `recover`, second half: puts back the files of a snapshot that are not on disk. It overwrites none.
import { CheckpointError } from "../errors.js";
import { Mode, type CommitId } from "../git/objects.js";
import { readHead } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { makeFolder, statIfPresent } from "../os/files.js";
import { isWithin, pathsOf } from "../os/paths.js";
import { Disk } from "../snapshots/capture/disk.js";
import { databaseOf } from "../snapshots/files/databases.js";
import { explainSkipped } from "../snapshots/files/skip-reasons.js";
import { readDetails, type State } from "../snapshots/files/state.js";
import { View } from "../snapshots/files/view.js";
import { parseSnapshot } from "../snapshots/format/snapshot.js";
import { readIgnored, type IgnoredSet } from "../snapshots/ignored/store.js";
import type { Recorder } from "../snapshots/recorder.js";
import { applyFiles } from "../snapshots/rollback/apply.js";
import { planFiles } from "../snapshots/rollback/file-plan.js";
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

/** Call with the timeline's lock held. Resolves to the paths that were written. */
export async function restoreMissing(recorder: Recorder, backup: Repo, commit: string): Promise<string[]> {
  const { repo } = recorder;
  const target = await pointAt(repo, commit);
  const isNewIndex =
    !statIfPresent(`${repo.gitDir}/index`) ||
    (recoveringFile.read(repo) !== undefined && (await isNothingStaged(repo)));
  if (isNewIndex) await restoreIndex(recorder, target);
  const working = await recorder.captureReadable();
  const disk = new Disk(repo.root);
  // A database's log comes back only with that database.
  const covers = (path: string): boolean =>
    !disk.peek(path) && !disk.peek(databaseOf(path, () => true) ?? path);
  const ignoredSet = await latestIgnored(backup, commit);
  const state = { ...target, ignoredSet };
  const wanted = await filesToMatch(repo, working, state, { covers, force: false });
  const view = new View(repo, state);
  for (const path of ignoredSet?.files.keys() ?? []) if (covers(path)) await wanted.match(path, view);
  const plan = await planFiles(wanted);
  const isFree = (path: string): boolean => !plan.removals.some((removal) => isWithin(path, removal.path));
  const files = {
    ...plan,
    removals: [],
    writes: plan.writes.filter(({ path, existing }) => !existing && isFree(path)),
  };
  const failure = await applyFiles(repo, files, await prepareWrites(repo, files));
  if (failure)
    throw new CheckpointError("unfinished", failure, "mend that, and run `git checkpoint recover` again");
  const now = new Disk(repo.root);
  for (const { path, reason } of target.details.skipped) {
    if (reason === "submodule") makeFolder(now.file(path));
    else if (
      !now.peek(path) &&
      reason !== "excluded" &&
      !target.details.nested.some((entry) => entry.path === path)
    )
      repo.warn(`never saved, and so not recovered: ${explainSkipped([{ path, reason }])[0]}`);
  }
  if (isNewIndex) await repo.git.run(["update-index -q --unmerged --refresh"], { accept: [1] });
  return pathsOf(files.writes).sort();
}
