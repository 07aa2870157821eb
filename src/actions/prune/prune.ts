import { join } from "node:path";
import { usageError } from "../../errors.js";
import { withLock } from "../../git/lock.js";
import { worktreePath, type Repo } from "../../git/repo.js";
import { withScratch } from "../../git/scratch.js";
import { resolveSession } from "../../sessions/catalog.js";
import { pruneTimeline } from "../../snapshots/prune/prune-timeline.js";
import { retentionOf, type Policy } from "../../snapshots/prune/retention.js";
import { Removed, Stripper } from "../../snapshots/prune/strip.js";
import { withPreview } from "../../snapshots/recorder.js";
import { allTimelines } from "../../snapshots/timeline.js";
import { parseAge } from "../../text/time.js";
import { inRepo, type Options } from "../context.js";
import { withNotesLock } from "../notes/transaction.js";
import { findHolders, type Holder } from "./holders.js";
import { forgetSnapshotCommits, pinnedSnapshots } from "./pointers.js";
import { clearEarlierVersions, pathInSession } from "./session-history.js";

export interface PruneOptions extends Options {
  /** An age, such as `30d`. */
  olderThan?: string | undefined;
  /** How many of each timeline's newest snapshots stay. */
  keep?: number | undefined;
  /** A file or folder to take out of every snapshot. */
  path?: string | undefined;
  /** Clears earlier versions of `path` from this session's unpushed history, and leaves snapshots alone. */
  session?: string | undefined;
  dryRun?: boolean | undefined;
}

export interface PruneResult {
  removed: number;
  kept: number;
  path: string | null;
  session: string | null;
  /** How many snapshots, or commits of the session, lost the path. */
  stripped: number;
  /** Commits with the path that snapshots were taken on, that no branch has, and that are no longer kept. */
  released: string[];
  holders: Holder[];
  dryRun: boolean;
}

function policyOf(repo: Repo, { olderThan, keep, path }: PruneOptions): Policy | undefined {
  if (olderThan === undefined && keep === undefined) {
    const retention = path === undefined ? retentionOf(repo) : undefined;
    return retention && { before: Date.now() - retention.age, newest: 0, thin: true };
  }
  if (keep !== undefined && !(Number.isInteger(keep) && keep >= 0))
    throw usageError(`--keep needs a whole number, not "${keep}"`, "for example: --keep 100");
  const age = olderThan === undefined ? -Infinity : parseAge(olderThan);
  if (age === undefined)
    throw usageError(`--older-than needs an age, not "${olderThan}"`, "for example: --older-than 30d");
  return { before: Date.now() - age, newest: keep ?? 0, thin: false };
}

function pathOf(repo: Repo, typed: string): string {
  const path = worktreePath(repo, typed);
  if (path !== "") return path;
  throw usageError(
    "--path cannot be the whole worktree",
    "name a file or folder, or drop snapshots with --keep",
  );
}

function emptyResult(repo: Repo): PruneResult {
  const dryRun = repo.scratch !== undefined;
  return { removed: 0, kept: 0, path: null, session: null, stripped: 0, released: [], holders: [], dryRun };
}

export async function pruneSnapshots(repo: Repo, options: PruneOptions): Promise<PruneResult> {
  const policy = policyOf(repo, options);
  const path = options.path === undefined ? null : pathOf(repo, options.path);
  const removed = new Removed(repo);
  const result = { ...emptyResult(repo), path };
  const tips: string[] = [];
  const pruneAll = async (): Promise<void> => {
    const pinned = await pinnedSnapshots(repo);
    for (const { ref } of await allTimelines(repo)) {
      repo.progress(`Pruning ${ref}`);
      const stripper = path === null ? undefined : new Stripper(repo, path, removed);
      const job = { policy, pinned, stripper, beforeMove: forgetSnapshotCommits };
      const pruned = await pruneTimeline(repo, ref, job);
      for (const field of ["removed", "kept", "stripped"] as const) result[field] += pruned[field];
      result.released = [...new Set([...result.released, ...pruned.released])];
      tips.push(...pruned.tips);
    }
  };
  const onWait = (): void => repo.progress("Waiting for another prune");
  await (repo.scratch
    ? pruneAll()
    : withLock(join(repo.commonDir, "checkpoint", "prune-lock"), { onWait }, pruneAll));
  if (path !== null && result.stripped === 0 && /[*?[]/.test(path))
    repo.warn(`${path} was read as one name, not as a pattern; give each file or folder by its own path`);
  if (path !== null)
    result.holders = await findHolders(repo, {
      path,
      blobs: removed.blobs,
      timelines: tips,
      moved: new Map(),
    });
  return result;
}

async function pruneSession(repo: Repo, name: string, options: PruneOptions): Promise<PruneResult> {
  if (options.path === undefined || options.olderThan !== undefined || options.keep !== undefined)
    throw usageError(
      "--session goes with --path, and with no other limit",
      "for example: --session <session> --path <path>",
    );
  const session = await resolveSession(repo, name);
  const path = await pathInSession(repo, session, pathOf(repo, options.path), options.path);
  if (path === session.folder)
    throw usageError("--path cannot be the whole session", `name a file or folder in ${session.folder}`);
  const removed = new Removed(repo);
  const { stripped, moved, latestIn } = await (repo.scratch ? withPreview : withNotesLock)(repo, (recorder) =>
    clearEarlierVersions(recorder, session, path, removed),
  );
  const timelines = (await allTimelines(repo)).flatMap(({ tip, keep }) => [
    tip!.commit,
    ...(keep ? [keep.oid] : []),
  ]);
  const holders = await findHolders(repo, { path, blobs: removed.blobs, timelines, moved });
  if (latestIn) holders.unshift({ kind: "latest", name: latestIn });
  return { ...emptyResult(repo), path, session: session.id, stripped, holders };
}

/** Drops old snapshots, or one path from all of them. With no limit, it applies `checkpoint.retention`. */
export function prune(options: PruneOptions = {}): Promise<PruneResult> {
  const { session } = options;
  const job = (repo: Repo): Promise<PruneResult> =>
    session === undefined ? pruneSnapshots(repo, options) : pruneSession(repo, session, options);
  return inRepo(options, (repo) => (options.dryRun ? withScratch(repo, job) : job(repo)));
}
