// The daily background job: apply the retention, then let git pack what has piled up.
import { explain } from "../../errors.js";
import { readJson, replaceFile } from "../../git/files.js";
import { withRepo, type Repo } from "../../git/repo.js";
import { userGit } from "../../setup/user-git.js";
import { retentionOf } from "../../snapshots/prune/retention.js";
import type { Options } from "../context.js";
import { pruneSnapshots } from "./prune.js";
import { upkeepFile } from "./schedule.js";

export interface UpkeepRecord {
  time?: string;
  failure?: { message: string; hint: string };
}

export interface UpkeepResult {
  removed: number;
  kept: number;
  /** The setting that kept it from running. */
  disabledBy: string | null;
}

export const lastUpkeep = (repo: Repo): UpkeepRecord => readJson(upkeepFile(repo.commonDir)) ?? {};

/** Whoever has switched off git's own background work gets none from us either. */
export async function upkeepDisabledBy(repo: Repo): Promise<string | null> {
  const read = async (type: string, key: string): Promise<string | undefined> =>
    (await repo.git.lines(["config", `--type=${type}`, "--get", key], { accept: [1] }))[0];
  if (!repo.config.flag("checkpoint.enabled", true)) return "checkpoint.enabled";
  if (Number(await read("int", "gc.auto")) <= 0) return "gc.auto";
  return (await read("bool", "maintenance.auto")) === "false" ? "maintenance.auto" : null;
}

/** Git decides whether there is enough to pack. What `git maintenance` would do differs between versions. */
async function maintain(repo: Repo): Promise<void> {
  await userGit(repo).run(["gc", "--auto", "--quiet"], { config: ["gc.autoDetach=false"] });
}

export function upkeep(options: Options = {}): Promise<UpkeepResult> {
  return withRepo(options, async (repo) => {
    const result = { removed: 0, kept: 0, disabledBy: await upkeepDisabledBy(repo) };
    if (result.disabledBy) return result;
    const record: UpkeepRecord = {};
    try {
      try {
        const { removed, kept } = retentionOf(repo) ? await pruneSnapshots(repo, {}) : result;
        return { ...result, removed, kept };
      } finally {
        await maintain(repo);
      }
    } catch (error) {
      const { message, hint } = explain(error);
      record.failure = { message, hint };
      throw error;
    } finally {
      replaceFile(upkeepFile(repo.commonDir), JSON.stringify({ ...record, time: new Date().toISOString() }));
    }
  });
}
