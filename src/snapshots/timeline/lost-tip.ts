// Finds where a timeline goes on when the commit that its ref points to is gone from the repository.
import type { Commit } from "../../git/objects.js";
import { listRefs } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { isTimelineRef, parseSnapshot, type SnapshotRecord } from "../format/snapshot.js";
import { chainsOf, isSnapshot, likeliestChain, readableCommit, strayCommits } from "./stray-commits.js";

export interface LostTip {
  /** What the ref points to. */
  lostTip: string;
  /** The latest snapshot that can still be read. */
  tip: SnapshotRecord | undefined;
}

/** Nothing if there is no such ref at all. `keep` is the commit of its keep ref. */
export async function findLostTip(repo: Repo, ref: string, keep: Commit): Promise<LostTip | undefined> {
  const [lostTip] = await repo.git.lines(["rev-parse --verify --quiet", ref], { accept: [1, 128] });
  if (lostTip === undefined) return undefined;
  const others: string[] = [];
  for (const [other, oid] of await listRefs(repo, "refs/checkpoint*"))
    if (other !== ref && isTimelineRef(other) && (await readableCommit(repo, oid))) others.push(oid);
  const last = likeliestChain(chainsOf((await strayCommits(repo, others)).filter(isSnapshot)), keep).at(-1);
  const tip = last && parseSnapshot(last);
  const rest = tip ? `the timeline goes on from ${tip.id}` : "the timeline starts again";
  repo.warn(
    `the latest snapshot (commit ${lostTip.slice(0, 12)}) is missing from the repository, so ${rest}`,
  );
  return { lostTip, tip };
}
