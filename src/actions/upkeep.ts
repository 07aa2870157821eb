// The daily background job: apply the retention, then let git pack what has piled up.
import { compactBackup, expireBackups } from "../backup/compact.js";
import { backUp } from "../backup/sync.js";
import { explain } from "../errors.js";
import { withRepo } from "../git/repo.js";
import { pruneSnapshots } from "../sessions/prune.js";
import { upkeepFile } from "../setup/upkeep-file.js";
import { maintain, upkeepDisabledBy, type UpkeepRecord } from "../setup/upkeep.js";
import { retentionOf } from "../snapshots/prune/retention.js";
import { forgetSilentConversations, type Options } from "../turns/conversation.js";

export interface UpkeepResult {
  removed: number;
  kept: number;
  /** The setting that kept it from running. */
  disabledBy: string | null;
}

export function upkeep(options: Options = {}): Promise<UpkeepResult> {
  return withRepo(options, async (repo) => {
    const result = { removed: 0, kept: 0, disabledBy: await upkeepDisabledBy(repo) };
    if (result.disabledBy) return result;
    const since = Date.now();
    const record: UpkeepRecord = {};
    try {
      try {
        forgetSilentConversations(repo);
        await backUp(repo);
        const { removed, kept } = retentionOf(repo) ? await pruneSnapshots(repo, {}) : result;
        return { ...result, removed, kept };
      } finally {
        await maintain(repo);
        await compactBackup(repo, { since, erases: false });
        expireBackups(repo.env);
      }
    } catch (error) {
      const { message, hint } = explain(error);
      record.failure = { message, hint };
      throw error;
    } finally {
      upkeepFile.write(repo, { ...record, time: new Date().toISOString() });
    }
  });
}
