import { CheckpointError } from "../../errors.js";
import { removeAll } from "../../git/files.js";
import { moveRefs } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { forgetHookFailure } from "../../setup/hook-state.js";
import { changesOf, type Change, type Plan } from "../../setup/plan.js";
import { readRecord, withSetupLock } from "../../setup/record.js";
import { planUninstall, removeInstallation } from "../../setup/uninstall.js";
import type { Todo } from "../../setup/wish.js";
import { cacheFolder } from "../../snapshots/capture/cache-file.js";
import { withRecorder } from "../../snapshots/recorder.js";
import { describeUnfinished } from "../../snapshots/rollback/journal.js";
import { inRepo, type Options } from "../context.js";
import { ourRefs } from "./our-refs.js";

export interface UninstallOptions extends Options {
  dryRun?: boolean | undefined;
  /** Also deletes every snapshot and the history of every session, if `confirm` agrees. */
  purge?: boolean | undefined;
  confirm?: ((refs: string[]) => boolean | Promise<boolean>) | undefined;
}

export interface UninstallResult {
  dryRun: boolean;
  /** Whether `init` had been run. */
  installed: boolean;
  changes: Change[];
  todo: Todo[];
  purged: { ref: string; commit: string }[];
}

async function refsToPurge(repo: Repo, options: UninstallOptions): Promise<UninstallResult["purged"]> {
  if (describeUnfinished(repo)) {
    const message = "an unfinished step still needs its safety snapshot";
    throw new CheckpointError("unfinished", message, "finish or reverse that step first");
  }
  const refs = [...(await ourRefs(repo))].map(([ref, commit]) => {
    if (commit !== undefined) return { ref, commit };
    throw new CheckpointError(
      "damaged-ref",
      `${ref} is damaged`,
      "repair it with `git checkpoint doctor --fix`",
    );
  });
  if (options.dryRun || refs.length === 0 || (await options.confirm?.(refs.map(({ ref }) => ref))))
    return refs;
  throw new CheckpointError(
    "not-confirmed",
    "deleting every snapshot was not confirmed, so nothing was changed",
    "confirm with --yes, or leave out --purge to keep them",
  );
}

function purge(repo: Repo, refs: UninstallResult["purged"]): Promise<void> {
  return withRecorder(repo, async ({ writer }) => {
    await moveRefs(
      writer,
      refs.map(({ ref, commit }) => ({ ref, from: commit, to: undefined })),
    );
    removeAll(cacheFolder(repo));
  });
}

/** Reverses `init` in every worktree. Snapshots and notes stay, unless purged. */
export function uninstall(options: UninstallOptions = {}): Promise<UninstallResult> {
  return inRepo(options, async (repo) => {
    const dryRun = options.dryRun === true;
    const installed = readRecord(repo) !== undefined;
    const purged = options.purge ? await refsToPurge(repo, options) : [];
    const reverse = async (): Promise<Plan> => {
      const record = readRecord(repo);
      if (!record) return { steps: [], todo: [] };
      const plan = await planUninstall(repo, record);
      if (dryRun) return plan;
      await removeInstallation(repo, record, plan);
      forgetHookFailure(repo);
      return plan;
    };
    const plan = await (dryRun || !installed ? reverse() : withSetupLock(repo, reverse));
    if (!dryRun && purged.length > 0) await purge(repo, purged);
    return { dryRun, installed, changes: changesOf(plan), todo: plan.todo, purged };
  });
}
