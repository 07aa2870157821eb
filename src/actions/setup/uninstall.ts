import { notConfirmed } from "../../backup/deletion.js";
import { allBackups, isGone } from "../../backup/record.js";
import { backupsFolder } from "../../git/places.js";
import { namesIn, removeAll } from "../../os/files.js";
import type { Todo } from "../../setup/desired.js";
import { hookFailureFile, hooksAreOn } from "../../setup/health/hook-state.js";
import { removeHookScript } from "../../setup/hook-script.js";
import { clearLeftovers } from "../../setup/leftovers.js";
import { changesOf, type Change, type Plan } from "../../setup/plan.js";
import { purge, refsToPurge, type Purged } from "../../setup/purge.js";
import { readRecord, withSetupLock } from "../../setup/record.js";
import { planUninstall, removeInstallation } from "../../setup/uninstall.js";
import { backupFolderOf } from "../../snapshots/ignored/backup-folder.js";
import { DRY_RUN, flag, internal } from "../fields.js";
import { siteAction } from "./site-action.js";

export interface UninstallResult {
  dryRun: boolean;
  /** Whether `init` had been run. */
  installed: boolean;
  changes: Change[];
  todo: Todo[];
  purged: Purged[];
  /** With `global` and `purge`: the projects whose backups were deleted. */
  forgotten: string[];
  /** What stays outside the project: its backup or, with `global`, the folder of all backups. */
  backup: string | null;
}

/** Reverses `init` in every worktree. Snapshots and notes stay, unless purged. */
export const uninstall = siteAction(
  {
    global: flag("Reverse `init --global`"),
    purge: flag(
      "Also delete every snapshot and the history of all notes, or with --global every backup, after asking",
    ),
    confirm: internal<(refs: string[]) => boolean | Promise<boolean>>("Asked before a purge"),
    dryRun: DRY_RUN,
  },
  async (site, input): Promise<UninstallResult> => {
    const dryRun = input.dryRun === true;
    const backups = input.purge && !site.git ? backupsFolder(site.env) : undefined;
    const forgotten = backups ? allBackups(site.env).map(({ project }) => project.folder) : [];
    for (const lost of backups
      ? allBackups(site.env).filter((backup) => isGone(backup) && !backup.project.isRecovered)
      : [])
      input.onWarning?.(`${lost.project.folder} is gone, so its backup may be the only copy`);
    if (backups && !dryRun && namesIn(backups).length > 0 && !(await input.confirm?.(forgotten)))
      throw notConfirmed("deleting every backup");
    const installed = readRecord(site) !== undefined;
    const purged = input.purge && site.git ? await refsToPurge(site, input) : [];
    const reverse = async (): Promise<Plan> => {
      const record = readRecord(site);
      if (!record) return { changes: [], todo: [] };
      const plan = await planUninstall(site, record);
      if (dryRun) return plan;
      await removeInstallation(site, record, plan);
      if (site.git) hookFailureFile.remove(site);
      return plan;
    };
    if (!dryRun) await clearLeftovers(site);
    const plan = await (dryRun || !installed ? reverse() : withSetupLock(site, reverse));
    if (site.git && !dryRun) {
      if (input.purge) await purge(site, purged);
      if (hooksAreOn(site))
        site.warn(
          "the hooks of `init --global` still act here; `git config checkpoint.enabled false` stops that",
        );
    }
    if (backups && !dryRun) removeAll(backups);
    if (!site.git && !dryRun && installed) removeHookScript(site.env);
    const kept = site.git
      ? backupFolderOf(site)
      : allBackups(site.env).length > 0
        ? backupsFolder(site.env)
        : undefined;
    const backup = input.purge ? null : (kept ?? null);
    return { dryRun, installed, changes: changesOf(plan), todo: plan.todo, purged, forgotten, backup };
  },
);
