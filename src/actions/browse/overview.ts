import { createHash } from "node:crypto";
import { listRefs, readHead } from "../../git/refs.js";
import { isTimelineRef } from "../../snapshots/format/snapshot.js";
import { findTimeline } from "../../snapshots/timeline/timeline.js";
import { action } from "../action.js";

export interface Overview {
  root: string;
  branch: string | null;
  /** The timelines of the other worktrees, removed ones included. */
  otherTimelines: string[];
  /** Changes whenever a snapshot, a session or a gate does. */
  version: string;
}

/** Cheap enough to ask for every second. */
export const overview = action({}, async (repo): Promise<Overview> => {
  const [refs, own, { branch }] = await Promise.all([
    listRefs(repo, "refs/checkpoint*", "refs/checkpoint/"),
    findTimeline(repo),
    readHead(repo),
  ]);
  return {
    root: repo.root,
    branch,
    otherTimelines: [...refs.keys()].filter((ref) => isTimelineRef(ref) && ref !== own.ref),
    version: createHash("sha1")
      .update([...refs].join())
      .digest("hex"),
  };
});
