import { createHash } from "node:crypto";
import { join } from "node:path";
import { GATE_REFS } from "../../gates/storage/ledger.js";
import { listRefs, readHead } from "../../git/refs.js";
import { signatureOf, statIfPresent } from "../../os/files.js";
import { sessionFolders } from "../../sessions/catalog.js";
import { SESSION_REFS } from "../../sessions/session.js";
import { isTimelineRef } from "../../snapshots/format/snapshot.js";
import { findTimeline } from "../../snapshots/timeline/timeline.js";
import { openWorktrees } from "../../snapshots/timeline/worktrees.js";
import { commentsFile } from "../../turns/review/comments.js";
import { reviewedFile } from "../../turns/review/reviewing.js";
import { action } from "../action.js";
import { describeWorktree, type WorktreeAtWork } from "../review/worktrees.js";

export interface Overview {
  root: string;
  branch: string | null;
  /** The timelines of the other worktrees, removed ones included. */
  otherTimelines: string[];
  worktrees: WorktreeAtWork[];
  hasSessions: boolean;
  hasGates: boolean;
  /** Changes whenever HEAD, a snapshot, a comment, a session or a gate does. */
  version: string;
}

/** Cheap enough to ask for every second. */
export const overview = action({}, async (repo): Promise<Overview> => {
  const [refs, own, { branch, commit }] = await Promise.all([
    listRefs(repo, "refs/checkpoint*", "refs/checkpoint/"),
    findTimeline(repo),
    readHead(repo),
  ]);
  const all = openWorktrees(repo);
  const worktrees = await Promise.all(all.map((worktree) => describeWorktree(repo, worktree)));
  const files = all.flatMap((worktree) => [
    commentsFile.path(worktree),
    reviewedFile.path(worktree),
    join(worktree.gitDir, "logs/HEAD"),
  ]);
  const has = (prefix: string): boolean => [...refs.keys()].some((ref) => ref.startsWith(prefix));
  return {
    worktrees,
    hasSessions: has(SESSION_REFS) || sessionFolders(repo).length > 0,
    hasGates: has(GATE_REFS),
    root: repo.root,
    branch,
    otherTimelines: [...refs.keys()].filter((ref) => isTimelineRef(ref) && ref !== own.ref),
    version: createHash("sha1")
      .update([...refs, commit, ...files.map((file) => signatureOf(statIfPresent(file)))].join())
      .digest("hex"),
  };
});
