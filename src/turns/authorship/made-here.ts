// Finds the commits that were made in this clone's worktrees, from their reflogs and from where their snapshots saw HEAD go.
import type { Commit, CommitId } from "../../git/objects.js";
import { currentBranch, reflogOf } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import type { GitMove } from "../../snapshots/format/activity.js";
import type { SnapshotRecord } from "../../snapshots/format/snapshot.js";
import { movesHead, movesOfHead } from "../../snapshots/git-moves.js";
import { skimBack } from "../../snapshots/timeline/skim.js";
import type { Timeline } from "../../snapshots/timeline/timeline.js";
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
const MOST_IN_REFLOG = 2000;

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

/** The commits that HEAD has been at in a worktree, by when it first was, and whether `git commit` made each. */
async function commitsInReflog(worktree: Repo): Promise<Map<CommitId, boolean>> {
  const seen = new Map<CommitId, boolean>();
  for (const [oid, message] of (await reflogOf(worktree, "HEAD", `-n${MOST_IN_REFLOG}`)).reverse())
    if (!seen.has(oid)) seen.set(oid, message.startsWith("commit"));
  return seen;
}

const secondOf = ({ time }: SnapshotRecord): number => Date.parse(time) / 1000;

/** Oldest first on each timeline. `through` names the snapshot of each up to which they are not wanted. */
export async function commitsMadeHere(
  repo: Repo,
  timelines: readonly Timeline[],
  through: ReadonlyMap<string, string>,
): Promise<MadeHere[]> {
  const worktrees = openWorktrees(repo);
  const found: MadeHere[] = [];
  for (const timeline of timelines) {
    const snapshots: SnapshotRecord[] = [];
    for await (const snapshot of skimBack(repo, timeline.tip!.commit)) {
      snapshots.push(snapshot);
      if (snapshot.id === through.get(timeline.ref)) break;
    }
    snapshots.reverse();
    const made = new Map<string, { commit: Commit; at: number }>();
    const add = (commit: Commit, at: number): unknown =>
      made.has(commit.oid) || made.set(commit.oid, { commit, at });
    for (const [at, after] of snapshots.entries()) {
      const before = snapshots[at - 1];
      // Without recorded moves, a commit may have been pulled.
      const isKnown =
        before && after.hasEvidence && after.safety === undefined && !isThinned({ before, after });
      if (isKnown && (after.head !== before.head || after.moves))
        for (const commit of await commitsBetween(repo, before, after.head, after.moves ?? []))
          add(commit, at);
    }
    const [root, last] = [rootOf(repo, timeline.ref), snapshots.length - 1];
    const worktree = worktrees.find((other) => other.root === root);
    // The reflog also has the commits that HEAD has left again.
    const logged = [...(worktree ? await commitsInReflog(worktree) : [])];
    const missed = logged.flatMap(([oid, isMadeHere]) => (isMadeHere && !made.has(oid) ? oid : []));
    for (const commit of await repo.objects.commits(missed)) {
      if (commit.time < secondOf(snapshots[0]!) || commit.parents.length > 1) continue;
      const at = snapshots.findIndex(
        (snapshot) => snapshot.head === commit.oid || secondOf(snapshot) > commit.time,
      );
      if (at !== 0) add(commit, at === -1 ? last : at);
    }
    for (const commit of await sinceLatest(timeline, worktree)) add(commit, last);
    const places = new Map(logged.map(([oid], at) => [oid, at]));
    const placeOf = ({ oid }: Commit): number => places.get(oid) ?? logged.length;
    for (const { commit, at } of [...made.values()].sort(
      (a, b) => a.at - b.at || placeOf(a.commit) - placeOf(b.commit),
    ))
      found.push({ commit, timeline, snapshot: snapshots[at]! });
  }
  return found;
}
