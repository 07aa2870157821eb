// Finds the change that `revert` is asked to take out.
import { CheckpointError } from "../../errors.js";
import type { Repo } from "../../git/repo.js";
import { outsideExcludes } from "../capture/settings.js";
import { fileTimeOf, type SnapshotRecord } from "../format/snapshot.js";
import { stateBefore, unsavedChanges } from "../timeline/search.js";
import { findById, type Point } from "../timeline/points.js";
import { explainSkipped } from "../files/skip-reasons.js";
import { stateOf } from "../files/state.js";
import { parentOf, walkBack, type Timeline } from "../timeline/timeline.js";
import type { Change } from "./take-out.js";

/** The snapshot that the change started from: a turn's prompt, or else the one just before. */
export async function startOf(
  repo: Repo,
  timeline: Timeline,
  end: SnapshotRecord,
): Promise<SnapshotRecord | undefined> {
  const prompt = end.kind === "turn" ? end.turn : undefined;
  const start = await (prompt === undefined ? parentOf(repo, end) : findById(repo, timeline, prompt));
  if (start?.id === (prompt ?? end.previous)) return start;
  throw new CheckpointError(
    "predecessor-gone",
    `the snapshot before ${prompt ? "the turn of " : ""}${end.id} has been pruned, so what it changed is no longer known`,
    "pick files from an earlier snapshot with `git checkpoint rollback <point> -- <path>...`",
  );
}

async function warnOfOtherWork(repo: Repo, start: SnapshotRecord, end: SnapshotRecord): Promise<void> {
  if (start.branch !== end.branch)
    repo.warn(`the branch changed before ${end.id}, and this covers those changes too`);
  for await (const { id, conversation } of walkBack(repo, end)) {
    if (id === start.id) return;
    if (conversation && end.conversation && conversation !== end.conversation)
      return repo.warn("another conversation saved during that turn, and this covers its changes too");
  }
}

export async function changeOf(repo: Repo, timeline: Timeline, point: Point): Promise<Change> {
  const start = point.snapshot && (await startOf(repo, timeline, point.snapshot));
  if (start) {
    await warnOfOtherWork(repo, start, point.snapshot!);
    return { before: await stateOf(repo, start), after: point, beganAtMs: fileTimeOf(start) };
  }
  const before = await stateBefore(repo, point);
  // At the edge of a shallow clone, the commit would seem to have added every file.
  if (before.head !== null && !(await repo.objects.commit(before.head))) {
    throw new CheckpointError(
      "predecessor-gone",
      `the commit before ${point.id} is not in this clone, so what it changed is not known`,
      "fetch it with `git fetch --deepen=1`",
    );
  }
  before.details.excludes = outsideExcludes(repo);
  return { before, after: point, beganAtMs: undefined };
}

export async function nothingToRevert(
  repo: Repo,
  timeline: Timeline,
  point: Point,
  { before, after }: Change,
): Promise<CheckpointError> {
  const unsaved = explainSkipped(unsavedChanges(repo, before, after));
  if (unsaved.length > 0) {
    const message = `all that ${point.id} changed has to be left alone: ${unsaved.join("; ")}`;
    return new CheckpointError(
      "left-alone",
      message,
      "no snapshot holds what was skipped, so change that by hand",
    );
  }
  const refusal = (message: string, hint: string): CheckpointError =>
    new CheckpointError("nothing-to-revert", message, hint);
  if (point.snapshot?.kind !== "prompt")
    return refusal(
      `${point.id} changed no project file`,
      "see what each snapshot changed with `git checkpoint log`",
    );
  const message = `${point.id} is the start of a turn, and has no changes of its own`;
  for await (const { id, kind, turn } of walkBack(repo, timeline.tip)) {
    if (id === point.id) break;
    if (kind === "turn" && turn === point.id)
      return refusal(message, `take out that turn with \`git checkpoint revert ${id}\``);
  }
  return refusal(
    message,
    `that turn has no recorded end; \`git checkpoint rollback ${point.id}\` returns to its start`,
  );
}
