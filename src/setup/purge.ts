// `uninstall --purge`: deletes every ref of ours.
import { deleteBackup } from "../backup/deletion.js";
import { CheckpointError } from "../errors.js";
import { forgetHeldCalls } from "../gates/calls/held-calls.js";
import { moveRefs } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { cacheFolder } from "../git/side-paths.js";
import { removeAll } from "../os/files.js";
import { backupFolderOf } from "../snapshots/ignored/backup-folder.js";
import { withRecorder } from "../snapshots/recorder.js";
import { describeUnfinished } from "../snapshots/rollback/journal.js";
import { ourRefs } from "./doctor/our-refs.js";

export interface Purged {
  ref: string;
  commit: string;
}

export async function refsToPurge(
  repo: Repo,
  options: {
    dryRun?: boolean | undefined;
    confirm?: ((refs: string[]) => boolean | Promise<boolean>) | undefined;
  },
): Promise<Purged[]> {
  if (describeUnfinished(repo)) {
    const message = "an unfinished operation still needs its safety snapshot";
    throw new CheckpointError("unfinished", message, "finish or reverse it first");
  }
  const refs = [...(await ourRefs(repo))].map(([ref, commit]) => {
    if (commit !== undefined) return { ref, commit };
    throw new CheckpointError(
      "damaged-ref",
      `${ref} is damaged`,
      "repair it with `git checkpoint doctor --fix`",
    );
  });
  if (
    options.dryRun ||
    (refs.length === 0 && !backupFolderOf(repo)) ||
    (await options.confirm?.(refs.map(({ ref }) => ref)))
  )
    return refs;
  throw new CheckpointError(
    "not-confirmed",
    "deleting every snapshot was not confirmed, so nothing was changed",
    "confirm with --yes, or leave out --purge to keep them",
  );
}

export function purge(repo: Repo, refs: Purged[]): Promise<void> {
  return withRecorder(repo, async ({ writer }) => {
    const deletions = refs.map(({ ref, commit }) => ({ ref, from: commit, to: undefined }));
    await moveRefs(writer, deletions);
    removeAll(cacheFolder(repo));
    forgetHeldCalls(repo);
    deleteBackup(repo);
  });
}
