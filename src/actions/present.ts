import type { Repo } from "../git/repo.js";
import { callerOf } from "../sessions/current.js";
import { withRecorder } from "../snapshots/recorder.js";
import { takeSnapshot } from "../snapshots/take-snapshot.js";
import { pointOf, resolvePoint, type Point } from "../snapshots/timeline/points.js";
import { findTimeline } from "../snapshots/timeline/timeline.js";
import type { Options } from "../turns/conversation.js";

/** The point that was typed; without one, the files now, which are saved under `message` if no snapshot has them. */
export async function pointOrPresent(
  repo: Repo,
  typed: string | undefined,
  message: string,
  { conversation }: Options,
): Promise<Point> {
  if (typed !== undefined) return resolvePoint(await findTimeline(repo), typed);
  const caller = await callerOf(repo, { conversation });
  const { snapshot } = await withRecorder(repo, (recorder) =>
    takeSnapshot(recorder, { caller, label: { kind: "manual", message }, unlessSame: "everything" }),
  );
  return pointOf(repo, snapshot);
}
