// Prunes every timeline, and keeps the snapshots that sessions measure their changes from.
import { usageError } from "../errors.js";
import { worktreePath, type Repo } from "../git/repo.js";
import { pruneLock, timelineLock } from "../git/side-paths.js";
import { withLock } from "../os/lock.js";
import { pruneNested } from "../snapshots/prune/nested.js";
import { pruneTimeline, type PruneJob } from "../snapshots/prune/prune-timeline.js";
import { findRemainingCopies, type RemainingCopy } from "../snapshots/prune/remaining-copies.js";
import { policyOf, type Limits } from "../snapshots/prune/retention.js";
import { Removed, Stripper } from "../snapshots/prune/strip.js";
import { allTimelines } from "../snapshots/timeline/timeline.js";
import { ownerOf, rootOf } from "../snapshots/timeline/worktrees.js";
import { eraseFromRecord, recordAuthors, recordNestedAuthors } from "../turns/authorship/recording.js";
import { erasePendingPrompts } from "../turns/conversation.js";
import { eraseSentComments } from "../turns/review/comments.js";
import { keepTurnsWhole } from "../turns/thinning.js";
import { forgetSnapshotCommits, pinnedSnapshots } from "./named-snapshots.js";

export interface PruneResult {
  removed: number;
  kept: number;
  path: string | null;
  session: string | null;
  /** How many snapshots, or commits of the session, lost the path or their prompts. */
  stripped: number;
  /** How many turns and commits of the lasting record lost their text, or the path. */
  erased: number;
  /** Commits with the path that snapshots were taken on, that no branch has, and that are no longer kept. */
  released: string[];
  holders: RemainingCopy[];
  dryRun: boolean;
}

export function pathOf(repo: Repo, typed: string): string {
  const path = worktreePath(repo, typed);
  if (path !== "") return path;
  throw usageError(
    "--path cannot be the whole worktree",
    "name a file or folder, or drop snapshots with --keep",
  );
}

export function emptyResult(repo: Repo): PruneResult {
  const dryRun = repo.scratch !== undefined;
  return {
    removed: 0,
    kept: 0,
    path: null,
    session: null,
    stripped: 0,
    erased: 0,
    released: [],
    holders: [],
    dryRun,
  };
}

export async function pruneSnapshots(repo: Repo, options: Limits): Promise<PruneResult> {
  if (options.prompts && options.path !== undefined)
    throw usageError("--prompts and --path are two jobs", "run one after the other");
  const policy = policyOf(repo, options);
  const path = options.path === undefined ? null : pathOf(repo, options.path);
  const removed = new Removed(repo);
  const result = { ...emptyResult(repo), path };
  const tips: string[] = [];
  const pruneAll = async (): Promise<void> => {
    await recordAuthors(repo);
    await recordNestedAuthors(repo);
    const before = options.prompts ? Infinity : options.olderThan === undefined ? undefined : policy!.before;
    result.erased = await eraseFromRecord(repo, { before, path: path ?? undefined });
    const pinned = await pinnedSnapshots(repo);
    for (const { ref } of await allTimelines(repo)) {
      repo.progress(`Pruning ${ref}`);
      const stripper = path === null ? undefined : new Stripper(repo, path, removed);
      const job: PruneJob = {
        policy,
        pinned,
        stripper,
        erasesPrompts: options.prompts ?? false,
        spare: keepTurnsWhole,
        beforeMove: forgetSnapshotCommits,
      };
      const owner = options.prompts && !repo.scratch ? ownerOf(repo, ref) : undefined;
      if (owner)
        await withLock(timelineLock(owner), {}, () =>
          Promise.resolve([erasePendingPrompts(owner), eraseSentComments(owner)]),
        );
      const pruned = await pruneTimeline(repo, ref, job);
      for (const field of ["removed", "kept", "stripped"] as const) result[field] += pruned[field];
      result.released = [...new Set([...result.released, ...pruned.released])];
      tips.push(...pruned.tips);
      const root = rootOf(repo, ref);
      const inside =
        root === undefined
          ? undefined
          : await pruneNested({ ...repo, root }, pruned.nested, path ?? undefined, job);
      for (const field of ["removed", "stripped"] as const) result[field] += inside?.[field] ?? 0;
      result.holders.push(...(inside?.holders ?? []));
    }
  };
  const onWait = (): void => repo.progress("Waiting for another prune");
  await (repo.scratch ? pruneAll() : withLock(pruneLock(repo), { onWait }, pruneAll));
  if (path !== null && result.stripped === 0 && /[*?[]/.test(path))
    repo.warn(`${path} was read as one name, not as a pattern; give each file or folder by its own path`);
  if (path !== null)
    result.holders.unshift(
      ...(await findRemainingCopies(repo, { path, blobs: removed.blobs, timelines: tips, moved: new Map() })),
    );
  return result;
}
