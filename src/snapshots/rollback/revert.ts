// Finds the change that `revert` is asked to take out.
import { CheckpointError } from "../../errors.js";
import type { Repo } from "../../git/repo.js";
import { isProjectFile } from "../capture/note-folders.js";
import { outsideExcludes } from "../capture/settings.js";
import { changesBetween, stateBefore } from "../files/diff.js";
import type { SnapshotRecord } from "../format/snapshot.js";
import type { Patch } from "../patch/patch.js";
import type { Point } from "../timeline/points.js";
import { TimelineIndex } from "../timeline/timeline-index.js";
import { parentOfSnapshot, type Timeline } from "../timeline/timeline.js";

/** Refuses a snapshot whose own change is no longer known. */
export function checkPredecessor(end: SnapshotRecord, before: SnapshotRecord | undefined): void {
  if (before?.id === end.previous) return;
  throw new CheckpointError(
    "predecessor-gone",
    `the snapshot before ${end.id} has been pruned, so what it changed is no longer known`,
    "pick files from an earlier snapshot with `git checkpoint rollback <point> -- <path>...`",
  );
}

/** All that a snapshot or a commit changed in the project's files, whoever made it. */
export async function patchOfPoint(repo: Repo, point: Point): Promise<Patch> {
  const start = point.snapshot && (await parentOfSnapshot(repo, point.snapshot));
  if (point.snapshot) checkPredecessor(point.snapshot, start);
  if (start && start.branch !== point.branch)
    repo.warn(`the branch changed before ${point.id}, and this covers those changes too`);
  const before = await stateBefore(repo, point);
  // At the edge of a shallow clone, the commit would seem to have added every file.
  if (!start && before.head !== null && !(await repo.objects.commit(before.head))) {
    throw new CheckpointError(
      "predecessor-gone",
      `the commit before ${point.id} is not in this clone, so what it changed is not known`,
      "fetch it with `git fetch --deepen=1`",
    );
  }
  if (!start) before.details.excludes = outsideExcludes(repo);
  return changesBetween(repo, before, point, isProjectFile(repo));
}

export async function nothingToRevert(timeline: Timeline, point: Point): Promise<CheckpointError> {
  const refusal = (message: string, hint: string): CheckpointError =>
    new CheckpointError("nothing-to-revert", message, hint);
  if (point.snapshot?.kind !== "prompt")
    return refusal(
      `${point.id} changed no project file`,
      "see what each snapshot changed with `git checkpoint log`",
    );
  const message = `${point.id} is the start of a turn, and has no changes of its own`;
  for (const { id, kind, turn } of (await TimelineIndex.read(timeline)).back()) {
    if (id === point.id) break;
    if (kind === "turn" && turn === point.id)
      return refusal(message, `take out that turn with \`git checkpoint revert ${id}\``);
  }
  return refusal(
    message,
    `that turn has no recorded end; \`git checkpoint rollback ${point.id}\` returns to its start`,
  );
}
