// The daily background job: apply the retention, and have git free what that drops.
import { compactBackup } from "../backup/compact.js";
import { expireBackups } from "../backup/deletion.js";
import { allBackups, isGone } from "../backup/record.js";
import { backUp } from "../backup/sync.js";
import { explain } from "../errors.js";
import { heldCallFiles } from "../gates/calls/held-calls.js";
import { metRulesFiles } from "../gates/rules/met-rules.js";
import { kindOf } from "../git/places.js";
import { withRepo, withRepoIn, type Repo } from "../git/repo.js";
import { forgetOlder, placeAt } from "../git/side-file.js";
import { statIfPresent } from "../os/files.js";
import { pruneSnapshots } from "../sessions/prune.js";
import { mayBeCheckedOut } from "../setup/health/hook-state.js";
import { upkeepFile } from "../setup/upkeep-file.js";
import {
  collectGarbage,
  maintain,
  noteDropped,
  upkeepDisabledBy,
  type UpkeepRecord,
} from "../setup/upkeep.js";
import { retentionOf } from "../snapshots/prune/retention.js";
import { forgetSilentConversations, type Options } from "../turns/conversation.js";

export interface UpkeepResult {
  removed: number;
  kept: number;
  /** The setting that kept it from running. */
  disabledBy: string | null;
}

const DAY_MS = 86_400_000;
/** How often a project in which nobody works gets its upkeep from another's. */
const IDLE_INTERVAL_MS = 7 * DAY_MS;
/** What is dropped while it is loose stays loose for the grace period, so even a few objects are packed before a prune. */
const FEW_LOOSE_OBJECTS = 256;

async function keepUp(repo: Repo): Promise<UpkeepResult> {
  const result = { removed: 0, kept: 0, disabledBy: await upkeepDisabledBy(repo) };
  if (result.disabledBy) return result;
  const since = Date.now();
  const record: UpkeepRecord = {};
  try {
    try {
      forgetSilentConversations(repo);
      forgetOlder(repo, metRulesFiles, 30 * DAY_MS);
      await backUp(repo);
      const retention = retentionOf(repo);
      forgetOlder(repo, heldCallFiles, retention?.age ?? Infinity);
      // A gc that fails, or is held up by another, must not stop the retention.
      const failure = await maintain(repo, FEW_LOOSE_OBJECTS).catch(explain);
      const { removed, kept } = retention ? await pruneSnapshots(repo, {}) : result;
      if (removed > 0) noteDropped(repo);
      if (failure) throw failure;
      await collectGarbage(repo);
      return { ...result, removed, kept };
    } finally {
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
}

/** No hook runs in a project that is left alone, and yet its old snapshots have to go. Each keeps its own record of failures. */
async function keepUpIdleProjects({ env }: Repo): Promise<void> {
  for (const { project } of allBackups(env).filter(
    (backup) => !backup.project.outer && kindOf({ gitDir: backup.path }) !== "file" && !isGone(backup),
  )) {
    const last = statIfPresent(upkeepFile.path(placeAt(project.commonDir)))?.mtimeMs ?? Infinity;
    if (Date.now() - last > IDLE_INTERVAL_MS)
      await withRepoIn({ env }, project.folder, async (idle) => mayBeCheckedOut(idle) || keepUp(idle)).catch(
        () => undefined,
      );
  }
}

export function upkeep(options: Options = {}): Promise<UpkeepResult> {
  return withRepo(options, async (repo) => {
    const result = await keepUp(repo);
    if (!result.disabledBy) await keepUpIdleProjects(repo);
    return result;
  });
}
