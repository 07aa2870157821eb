// Finds the commits that were made in this clone's worktrees, from where their snapshots saw HEAD go.
import type { Commit, CommitId } from "../../git/objects.js";
import { currentBranch } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import type { GitMove } from "../../snapshots/format/activity.js";
import type { SnapshotRecord } from "../../snapshots/format/snapshot.js";
import { movesHead, movesOfHead } from "../../snapshots/git-moves.js";
import { skimBack } from "../../snapshots/timeline/skim.js";
import { allTimelines, type Timeline } from "../../snapshots/timeline/timeline.js";
import { openWorktrees, rootOf } from "../../snapshots/timeline/worktrees.js";
import { isThinned } from "../authors.js";

export interface MadeHere {
  /** For the uncommitted work of a worktree that is gone, this is its last snapshot, with its HEAD as the parent. */
  commit: Commit;
  timeline: Timeline;
  /** The first snapshot after it, or the latest if none has followed. */
  snapshot: SnapshotRecord;
}

/** More commits than this between two snapshots were not typed here. */
const MOST_BETWEEN = 100;

/** The commits from `head` and from where each move left off, back to where HEAD was or was moved to. Oldest first. */
async function commitsBetween(
  repo: Repo,
  before: SnapshotRecord,
  head: CommitId | null,
  all: readonly GitMove[],
): Promise<Commit[]> {
  const moves = all.filter(movesHead);
  const start = before.head === null ? undefined : await repo.objects.commit(before.head);
  // An amend leads past the commit that it replaces, to that one's parent.
  const arrivals = await repo.objects.commits(moves.map(({ to }) => to));
  const known = new Set([start ?? [], arrivals].flat().flatMap(({ oid, parents }) => [oid, ...parents]));
  const commits: Commit[] = [];
  for (const tip of [head, ...moves.map(({ from }) => from).reverse()])
    for (let oid = tip ?? undefined; oid && !known.has(oid) && commits.length < MOST_BETWEEN;) {
      const commit = await repo.objects.commit(oid);
      known.add(oid);
      if (commit && commit.parents.length < 2) commits.push(commit);
      oid = commit?.parents[0];
    }
  return commits.reverse();
}

async function sinceLatest(timeline: Timeline, worktree: Repo | undefined): Promise<Commit[]> {
  const { repo } = timeline;
  const tip = timeline.tip!;
  if (!worktree) {
    const commit = (await repo.objects.commit(tip.commit))!;
    return tip.tree === (await repo.objects.treeOf(tip.head))
      ? []
      : [{ ...commit, parents: tip.head ? [tip.head] : [] }];
  }
  const [head = null] = await worktree.git.lines(["rev-parse --verify --quiet HEAD"], { accept: [1] });
  if (head === tip.head) return [];
  return commitsBetween(
    repo,
    tip,
    head,
    await movesOfHead(worktree, tip, { head, branch: await currentBranch(worktree) }),
  );
}

/** Oldest first on each timeline. `through` names the snapshot of each up to which they are not wanted. */
export async function commitsMadeHere(repo: Repo, through: ReadonlyMap<string, string>): Promise<MadeHere[]> {
  const worktrees = openWorktrees(repo);
  const found: MadeHere[] = [];
  for (const timeline of await allTimelines(repo)) {
    const steps: [before: SnapshotRecord, after: SnapshotRecord][] = [];
    let after: SnapshotRecord | undefined;
    for await (const before of skimBack(repo, timeline.tip!.commit)) {
      // Without recorded moves, a commit may have been pulled.
      if (after?.hasEvidence && !isThinned({ before, after }) && (after.head !== before.head || after.moves))
        steps.push([before, after]);
      if ((after = before).id === through.get(timeline.ref)) break;
    }
    for (const [before, snapshot] of steps.reverse())
      for (const commit of snapshot.safety === undefined
        ? await commitsBetween(repo, before, snapshot.head, snapshot.moves ?? [])
        : [])
        found.push({ commit, timeline, snapshot });
    const root = rootOf(repo, timeline.ref);
    for (const commit of await sinceLatest(
      timeline,
      worktrees.find((worktree) => worktree.root === root),
    ))
      found.push({ commit, timeline, snapshot: timeline.tip! });
  }
  return found;
}
