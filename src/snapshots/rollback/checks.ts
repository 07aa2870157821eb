// What a rollback checks about its target before it plans any file.
import { CheckpointError, usageError } from "../../errors.js";
import type { Repo } from "../../git/repo.js";
import { coveredBy, isWithin } from "../../os/paths.js";
import type { WorkingTree } from "../capture/capture.js";
import { View } from "../files/view.js";
import { describeBranch } from "../git-moves.js";
import type { Point } from "../timeline/points.js";
import { TimelineIndex } from "../timeline/timeline-index.js";
import type { Timeline } from "../timeline/timeline.js";
import type { HeadPlan } from "./staging.js";

export async function checkPaths(
  repo: Repo,
  paths: readonly string[],
  working: WorkingTree,
  target: Point,
  hintFor: (path: string) => Promise<string | undefined>,
): Promise<void> {
  const views = [working, target].map((state) => new View(repo, state));
  for (const path of paths) {
    let known = false;
    for (const view of views) {
      const { tree, details } = view.state;
      const set = await view.ignoredSet();
      const listed = [...details.skipped, ...details.aside, ...details.touched, ...details.staged].map(
        (entry) => entry.path,
      );
      known ||= [...listed, ...(view.state === target ? (set?.files.keys() ?? []) : [])].some((other) =>
        isWithin(other, path),
      );
      known ||=
        coveredBy(path, new Set(listed)) !== undefined ||
        (await repo.objects.entryAt(tree, path)) !== undefined;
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

/** Who has saved since the target, as the index has them; nothing if the target is not on this timeline. */
export async function conversationsSince(
  timeline: Timeline,
  target: Point,
): Promise<Set<string> | undefined> {
  const index = target.snapshot && (await TimelineIndex.read(timeline));
  const start = index?.find(target.id);
  if (!index || !start) return undefined;
  return new Set([...index.after(start)].flatMap(({ conversation }) => conversation || []));
}
