// Finds what a power cut, or a stray `git update-ref`, did to our refs. Writes nothing.
import { join } from "node:path";
import type { Repo } from "../../git/repo.js";
import { namesIn, statIfPresent } from "../../os/files.js";
import { isTimelineRef, parseSnapshot } from "../../snapshots/format/snapshot.js";
import { areDetailsLost } from "../../snapshots/files/state.js";
import { readableCommit } from "../../snapshots/timeline/stray-commits.js";
import { allTimelines, walkBack } from "../../snapshots/timeline/timeline.js";
import { ourRefs, timelineOf } from "./our-refs.js";

export interface DamagedRef {
  ref: string;
  value: string | undefined;
  fault: string;
}

/** Git takes such a file for the object, and so never writes that object again. */
export function emptyObjectFiles(repo: Repo): string[] {
  const objects = join(repo.commonDir, "objects");
  return namesIn(objects)
    .filter((name) => /^[0-9a-f]{2}$/.test(name))
    .flatMap((name) => namesIn(join(objects, name)).map((rest) => join(objects, name, rest)))
    .filter((file) => /[0-9a-f]{38}$/.test(file) && statIfPresent(file)?.size === 0);
}

/** Whether git has all that these lead to. What a partial clone may fetch later counts as there. */
export async function isComplete(
  repo: Repo,
  revisions: readonly string[],
  withFiles = true,
): Promise<boolean> {
  const args = [
    "rev-list",
    ...(withFiles ? ["--objects"] : []),
    "--quiet",
    "--missing=allow-promisor",
    ...revisions,
    "--",
  ];
  return await repo.git.succeeds(args, { accept: [1, 128] });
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
