// Prunes one timeline. The long part needs no lock; the lock is taken only to catch up and move the refs.
import { CheckpointError } from "../../errors.js";
import { moveRefs, type RefMove } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { cacheFolder, timelineLock } from "../../git/side-paths.js";
import { removeAll } from "../../os/files.js";
import { withLock } from "../../os/lock.js";
import { areDetailsLost, readDetails } from "../files/state.js";
import type { SnapshotId } from "../format/ids.js";
import { KEEP_SUFFIX, releasedCommits, type SnapshotRecord } from "../format/snapshot.js";
import { describeUnfinished, hasUnfinishedOperation } from "../rollback/journal.js";
import { completeIndex } from "../timeline/index-file.js";
import { readTimeline, type Timeline } from "../timeline/timeline.js";
import { ownerOf } from "../timeline/worktrees.js";
import { batchesOf, readChain, type ChainEntry } from "./chain.js";
import { abandonedWith, heldHeads } from "./heads.js";
import { chooseDropped, neededBy, type Policy } from "./retention.js";
import { Rewrite } from "./rewrite.js";
import type { Stripper } from "./strip.js";

const ATTEMPTS = 3;

export interface PruneJob {
  /** Without one, every snapshot stays. */
  policy: Policy | undefined;
  pinned: ReadonlySet<string>;
  stripper: Stripper | undefined;
  erasesPrompts: boolean;
  /** Takes out of `dropped` what has to stay after all. */
  spare(repo: Repo, ref: string, records: readonly SnapshotRecord[], dropped: Set<SnapshotId>): Promise<void>;
  /** Runs with the worktree's lock held, just before its snapshots get other commits. */
  beforeMove(owner: Repo): void;
}

export interface Pruned {
  removed: number;
  kept: number;
  stripped: number;
  /** Abandoned commits with the path, which the keep ref no longer holds. */
  released: string[];
  /** The new values of the timeline and its keep ref. */
  tips: string[];
  /** For each nested repository: its snapshots that the timeline named, and whether it still does. */
  nested: Map<string, Map<SnapshotId, boolean>>;
}

const headsOf = (links: readonly ChainEntry[]): Set<string> =>
  new Set(links.flatMap(({ record }) => [record.head ?? [], releasedCommits(record)].flat()));

/** Fails if a `git gc --prune=now` has taken some of the new objects while no ref held them. */
async function checkStored(repo: Repo, old: Timeline, rewrite: Rewrite): Promise<void> {
  const tips = [rewrite.tip, rewrite.keep?.oid].flatMap((oid) => oid ?? []);
  const known = [old.tip?.commit, old.keep?.oid].flatMap((oid) => oid ?? []);
  const depth = rewrite.stripped > 0 ? ["--objects", "--missing=allow-promisor"] : [];
  if (tips.length > 0) await repo.git.run(["rev-list --quiet", ...depth, ...tips, "--not", ...known, "--"]);
}

/**
 * The keep ref first holds both the old and the new, then the timeline moves, and only then does the keep ref
 * let go. So wherever this is cut short, each published snapshot has its details and its HEAD.
 */
async function publish({ ref, tip, keep }: Timeline, rewrite: Rewrite): Promise<void> {
  const { keepWriter: writer, keep: next } = rewrite;
  const moveKeep = (from: string | undefined, to: string | undefined): RefMove[] =>
    from === to ? [] : [{ ref: ref + KEEP_SUFFIX, from, to }];
  const moveTip = tip?.commit === rewrite.tip ? [] : [{ ref, from: tip?.commit, to: rewrite.tip }];
  if (!next) return moveRefs(writer, [...moveTip, ...moveKeep(keep?.oid, undefined)]);
  const both =
    keep && keep.oid !== next.oid
      ? writer.addCommit({
          tree: writer.add("tree", Buffer.alloc(0)),
          parents: [keep.oid, next.oid],
          message: "Keep both sides of a prune\n",
        })
      : next.oid;
  await moveRefs(writer, moveKeep(keep?.oid, both), moveTip, moveKeep(both, next.oid));
}

function policyFor(ref: string, owner: Repo | undefined, policy: Policy | undefined): Policy | undefined {
  if (!policy || !owner) return policy;
  if (!describeUnfinished(owner)) return { ...policy, newest: Math.max(policy.newest, 1) };
  owner.warn(`no snapshot was dropped from ${ref}, because an operation in its worktree is unfinished`);
  return undefined;
}

async function nestedSnapshots(
  repo: Repo,
  records: readonly SnapshotRecord[],
  dropped: ReadonlySet<SnapshotId>,
): Promise<Pruned["nested"]> {
  const staying = new Set(records.flatMap(({ id, details }) => (dropped.has(id) ? [] : [details])));
  const nested: Pruned["nested"] = new Map();
  for (const batch of batchesOf([...new Set(records.map(({ details }) => details))]))
    await Promise.all(
      batch.map(async (details) => {
        for (const { path, id } of (await areDetailsLost(repo, details))
          ? []
          : (await readDetails(repo, details)).nested) {
          const ids = nested.get(path) ?? new Map<SnapshotId, boolean>();
          if (id) nested.set(path, ids.set(id, ids.get(id) || staying.has(details)));
        }
      }),
    );
  return nested;
}

/** Tries the prune once. Resolves to nothing if another command has meanwhile made its plan invalid. */
async function attempt(repo: Repo, ref: string, job: PruneJob): Promise<Pruned | undefined> {
  const owner = ownerOf(repo, ref);
  const old = await readTimeline(repo, ref);
  const start = old.tip?.commit;
  if (start === undefined)
    return { removed: 0, kept: 0, stripped: 0, released: [], tips: [], nested: new Map() };
  const chain = await readChain(repo, start);
  const policy = policyFor(ref, owner, job.policy);
  const records = chain.map(({ record }) => record);
  const dropped = policy ? await chooseDropped(repo, records, policy, job.pinned) : new Set<string>();
  await job.spare(repo, ref, records, dropped);
  const staying = chain.filter(({ record }) => !dropped.has(record.id));

  // Read again, because a save between the two reads above may have moved the timeline past the keep ref.
  const heads = await heldHeads(repo, headsOf(staying), (await readTimeline(repo, ref)).keep?.oid);
  const released = job.stripper ? [...(await abandonedWith(repo, heads, job.stripper.path))] : [];
  for (const oid of released) heads.delete(oid);
  const rewrite = new Rewrite(repo, job.stripper, job.erasesPrompts);
  await rewrite.append(staying, heads);
  const nested = await nestedSnapshots(repo, records, dropped);
  const outcome = (added: number): Pruned => ({
    nested,
    removed: dropped.size,
    kept: staying.length + added,
    stripped: rewrite.stripped,
    released,
    tips: [rewrite.tip, rewrite.keep?.oid].flatMap((oid) => oid ?? []),
  });
  if (rewrite.tip === start && rewrite.keep?.oid === old.keep?.oid) return outcome(0);
  await rewrite.keepWriter.flush();
  if (repo.scratch) return outcome(0);
  await checkStored(repo, old, rewrite);

  const finish = async (): Promise<Pruned | undefined> => {
    const now = await readTimeline(repo, ref);
    if (!now.tip || (owner && dropped.size > 0 && hasUnfinishedOperation(owner))) return undefined;
    const added = await readChain(repo, now.tip.commit, start);
    if ((added[0] ? added[0].record.parent : now.tip.commit) !== start) return undefined;
    if (added.some(({ record }) => neededBy(record).some((id) => dropped.has(id)))) return undefined;
    await rewrite.append(added, headsOf(added));
    if (owner) job.beforeMove(owner);
    if (owner && job.stripper) removeAll(cacheFolder(owner));
    await publish(now, rewrite);
    // Hooks find a conversation's earlier prompts through this list, and have no time to rebuild it.
    if (owner && rewrite.tip) await completeIndex(owner, rewrite.tip).catch(() => {});
    return outcome(added.length);
  };
  const onWait = (): void => repo.progress("Waiting for another git checkpoint");
  return owner ? withLock(timelineLock(owner), { onWait }, finish) : finish();
}

/**
 * Rewrites one timeline without what the job drops. In a scratch view of the repository, it only works out the
 * result.
 */
export async function pruneTimeline(repo: Repo, ref: string, job: PruneJob): Promise<Pruned> {
  for (let tries = 0; tries < ATTEMPTS; tries++) {
    const pruned = await attempt(repo, ref, job);
    if (!pruned) continue;
    if (!repo.scratch) await clearReflogs(repo, [ref, ref + KEEP_SUFFIX]);
    return pruned;
  }
  throw new CheckpointError("busy", `${ref} kept changing, so it was not pruned`, "try again in a moment");
}

/**
 * Empties the reflogs that our refs have under `core.logAllRefUpdates=always`, which would keep what a prune
 * dropped.
 */
export async function clearReflogs(repo: Repo, refs: readonly string[]): Promise<void> {
  for (const ref of refs) {
    if (await repo.git.succeeds(["reflog exists", ref]))
      await repo.git.run(["reflog expire --expire=all", ref], { shielded: true });
  }
}
