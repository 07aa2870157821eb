// What a rollback checks about its target before it plans any file.
import { CheckpointError, usageError } from "../../errors.js";
import { isAncestor } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { entryAt } from "../../git/trees.js";
import { coveredBy, isWithin } from "../../os/paths.js";
import type { WorkingTree } from "../capture/capture.js";
import type { Point } from "../timeline/points.js";
import { skimBack } from "../timeline/skim.js";
import type { Timeline } from "../timeline/timeline.js";
import { describeBranch } from "./crossing.js";
import type { HeadPlan } from "./staging.js";

export async function checkPaths(
  repo: Repo,
  paths: readonly string[],
  working: WorkingTree,
  target: Point,
  hintFor: (path: string) => Promise<string | undefined>,
): Promise<void> {
  for (const path of paths) {
    let known = false;
    for (const { tree, details } of [working, target]) {
      const listed = [...details.skipped, ...details.aside, ...details.touched, ...details.staged].map(
        (entry) => entry.path,
      );
      known ||=
        listed.some((other) => isWithin(other, path)) || coveredBy(path, new Set(listed)) !== undefined;
      known ||= (await entryAt(repo.objects, tree, path)) !== undefined;
    }
    if (known) continue;
    const hint =
      (await hintFor(path)) ?? "check the spelling; paths are literal, and relative to the current folder";
    throw new CheckpointError(
      "unknown-path",
      `${path} is neither in ${target.id} nor among the files that a snapshot would hold now`,
      hint,
    );
  }
}

export function planHead(working: WorkingTree, target: Point, force: boolean): HeadPlan | undefined {
  if (target.snapshot && target.branch !== working.branch && !force) {
    const message = `${target.id} was taken on ${describeBranch(target.branch)}, and --head would move ${describeBranch(working.branch)}`;
    throw new CheckpointError(
      "other-branch",
      message,
      "switch to that branch first, leave out --head, or pass --force",
    );
  }
  if (target.head === working.head) return undefined;
  if (target.head === null && working.branch === null)
    throw usageError(`${target.id} is older than the first commit`, "leave out --head");
  const { branch } = working;
  return {
    from: { commit: working.head, branch },
    to: { commit: target.head, branch },
    branchWas: working.head ?? undefined,
  };
}

const SEARCHED_SNAPSHOTS = 1000;

/** Who has saved since the target; nothing if the target is not on this timeline. */
export async function conversationsSince(
  repo: Repo,
  timeline: Timeline,
  target: Point,
): Promise<Set<string> | undefined> {
  if (!target.snapshot || !timeline.tip) return undefined;
  const conversations = new Set<string>();
  let searched = 0;
  for await (const record of skimBack(repo, timeline.tip)) {
    if (record.id === target.id) return conversations;
    if (record.conversation) conversations.add(record.conversation);
    if (++searched === SEARCHED_SNAPSHOTS)
      return (await isAncestor(repo, target.commit, record.commit)) ? conversations : undefined;
  }
  return undefined;
}
