// `undo` works within one worktree. Where the latest turn has deleted another, it points to `recover`.
import { deletedParts, describeDeleted } from "../../backup/deleted-worktrees.js";
import type { SnapshotRecord } from "../../snapshots/format/snapshot.js";
import { findById } from "../../snapshots/timeline/points.js";
import { allTimelines, walkBack, type Timeline } from "../../snapshots/timeline/timeline.js";

/** The start of the latest turn, unless files have been put back since. */
async function latestPrompt({ repo, tip }: Timeline): Promise<SnapshotRecord | undefined> {
  for await (const snapshot of walkBack(repo, tip))
    if (snapshot.kind === "prompt" || snapshot.kind === "safety")
      return snapshot.kind === "prompt" ? snapshot : undefined;
  return undefined;
}

/**
 * Says how to get back the worktrees in which the latest turn worked, and which are gone with uncommitted work.
 * `turn` is that turn.
 */
export async function deletedByLatestTurn(
  timeline: Timeline,
): Promise<{ turn: string; hint: string } | undefined> {
  const { repo } = timeline;
  const prompt = (await allTimelines(repo)).length > 1 ? await latestPrompt(timeline) : undefined;
  const hints: string[] = [];
  for (const part of prompt ? await deletedParts(repo) : []) {
    const last = part.snapshot === undefined ? undefined : await findById(timeline, part.snapshot);
    if (last && last.conversation === prompt!.conversation && last.time >= prompt!.time)
      hints.push(describeDeleted(part));
  }
  return hints.length > 0 ? { turn: prompt!.id, hint: hints.join("; ") } : undefined;
}
