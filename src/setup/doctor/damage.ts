// Finds what a power cut, or a stray `git update-ref`, did to our refs. Writes nothing.
import { isComplete } from "../../git/storage/connectivity.js";
import type { Repo } from "../../git/repo.js";
import { areDetailsLost } from "../../snapshots/files/state.js";
import { isTimelineRef, parseSnapshot } from "../../snapshots/format/snapshot.js";
import { readableCommit } from "../../snapshots/timeline/stray-commits.js";
import { allTimelines, walkBack } from "../../snapshots/timeline/timeline.js";
import { ourRefs, timelineOf } from "./our-refs.js";

export interface DamagedRef {
  ref: string;
  value: string | undefined;
  fault: string;
}

async function faultOf(repo: Repo, ref: string, value: string | undefined): Promise<string | undefined> {
  if (value === undefined) return "is empty or garbled";
  const commit = await readableCommit(repo, value);
  if (!commit) return "points to a commit that is lost";
  if (isTimelineRef(ref) && !parseSnapshot(commit)) return "points to a commit that is not a snapshot";
  // The other refs can lead into the project's whole history, which is for `git fsck` to check.
  const isOwnHistory = isTimelineRef(ref) || ref.startsWith("refs/checkpoint/sessions/");
  const whole = await isComplete(repo, [isOwnHistory ? value : commit.tree]);
  const isKeep = timelineOf(ref) !== ref;
  return whole && (!isKeep || (await isComplete(repo, [value], false)))
    ? undefined
    : "needs an object that is lost";
}

export async function damagedRefs(repo: Repo): Promise<DamagedRef[]> {
  const damaged: DamagedRef[] = [];
  for (const [ref, value] of await ourRefs(repo)) {
    const fault = await faultOf(repo, ref, value);
    if (fault) damaged.push({ ref, value, fault });
  }
  return damaged;
}

/** The snapshots of a sound timeline whose details are gone. */
export async function withLostDetails(repo: Repo): Promise<string[]> {
  const ids: string[] = [];
  for (const { tip } of await allTimelines(repo))
    for await (const { id, details } of walkBack(repo, tip))
      if (await areDetailsLost(repo, details)) ids.push(id);
  return ids;
}
