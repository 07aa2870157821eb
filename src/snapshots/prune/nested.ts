// Follows a prune into submodules and nested repositories, whose own timelines hold the outer snapshots' files.
import type { Repo } from "../../git/repo.js";
import { pruneLock } from "../../git/side-paths.js";
import { withLock } from "../../os/lock.js";
import { pathInside } from "../../os/paths.js";
import type { SnapshotRecord } from "../format/snapshot.js";
import { openNested } from "../nested.js";
import { findTimeline } from "../timeline/timeline.js";
import { readChain } from "./chain.js";
import { pruneTimeline, type Pruned, type PruneJob } from "./prune-timeline.js";
import { findRemainingCopies, type RemainingCopy } from "./remaining-copies.js";
import { Removed, Stripper } from "./strip.js";

export interface NestedPruned {
  removed: number;
  stripped: number;
  holders: RemainingCopy[];
}

/** The paths to take out, where `path` may be "" for everything. */
async function pathsToStrip(repo: Repo, records: readonly SnapshotRecord[], path: string): Promise<string[]> {
  if (path !== "") return [path];
  const trees = await Promise.all(
    [...new Set(records.map(({ tree }) => tree))].map((tree) => repo.objects.tree(tree)),
  );
  return [...new Set(trees.flatMap((tree) => tree.names()))];
}

/**
 * Drops the snapshots that were taken for outer ones which have gone, and takes `path` out of the others. What the
 * nested repository has saved for itself is not dropped.
 */
export async function pruneNested(
  repo: Repo,
  nested: Pruned["nested"],
  path: string | undefined,
  base: Pick<PruneJob, "spare" | "beforeMove">,
): Promise<NestedPruned> {
  const total: NestedPruned = { removed: 0, stripped: 0, holders: [] };
  for (const [folder, named] of nested) {
    const inner = await openNested(repo, folder);
    const timeline = inner && (await findTimeline(inner));
    if (!inner || !timeline?.tip) continue;
    const inside = path === undefined ? undefined : pathInside(folder, path);
    const records = (await readChain(inner, timeline.tip.commit)).map(({ record }) => record);
    const lastNamed = records.findLastIndex(({ id }) => named.has(id));
    const pinned = new Set(
      records.flatMap(({ id, kind }, at) => (kind !== "nested" || named.get(id) || at > lastNamed ? id : [])),
    );
    const before = Date.parse(timeline.tip.time);
    const policy = { before, callsBefore: before, newest: 1, thin: false };
    const removed = new Removed(inner);
    const results: Pruned[] = [];
    const prune = async (): Promise<void> => {
      for (const part of inside === undefined ? [undefined] : await pathsToStrip(inner, records, inside)) {
        const stripper = part === undefined ? undefined : new Stripper(inner, part, removed);
        results.push(
          await pruneTimeline(inner, timeline.ref, {
            ...base,
            policy,
            pinned,
            stripper,
            erasesPrompts: false,
          }),
        );
      }
    };
    await (inner.scratch ? prune() : withLock(pruneLock(inner), {}, prune));
    const deeper = await pruneNested(inner, results[0]?.nested ?? new Map(), inside, base);
    const holders = inside
      ? await findRemainingCopies(inner, {
          path: inside,
          blobs: removed.blobs,
          timelines: results[0]!.tips,
          moved: new Map(),
        })
      : [];
    total.removed += (results[0]?.removed ?? 0) + deeper.removed;
    total.stripped += Math.max(0, ...results.map(({ stripped }) => stripped)) + deeper.stripped;
    for (const { kind, name } of [...holders, ...deeper.holders])
      if (kind !== "file")
        total.holders.push({
          kind,
          name: kind === "snapshots" || kind === "index" ? `${folder}/${name}` : `${name} in ${folder}`,
        });
  }
  return total;
}
