import { isAncestor } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { changesBetween, stateBefore } from "../../snapshots/files/diff.js";
import { explainSkipped, skippedAt } from "../../snapshots/files/skip-reasons.js";
import { isListed } from "../../snapshots/files/summary.js";
import { publicSnapshot, type Snapshot } from "../../snapshots/format/snapshot.js";
import { resolvePoint, type Point } from "../../snapshots/timeline/points.js";
import { parentOfSnapshot, type Timeline } from "../../snapshots/timeline/timeline.js";
import { authorOf } from "../../turns/authors.js";
import { History } from "../../turns/history.js";
import { previewAction } from "../action.js";
import { flag, POINT, text } from "../fields.js";
import { FILE_PAGE_FIELDS, pageOfFiles, type FilePage } from "./files.js";

export interface Comparison extends FilePage {
  /** Null before the first commit. */
  from: string | null;
  /** Null for the files now. */
  to: string | null;
  snapshot: Snapshot | null;
  summary: string | null;
  skipped: string[];
  /** How many paths differ. */
  changed: number;
}

/** Times are whole seconds, so within one the order of the timeline decides. */
async function isOlder(repo: Repo, one: Point, other: Point): Promise<boolean> {
  const [time, otherTime] = [one.snapshot?.time, other.snapshot?.time];
  if (await isAncestor(repo, one.commit, other.commit)) return true;
  if (await isAncestor(repo, other.commit, one.commit)) return false;
  return time !== undefined && otherTime !== undefined && time < otherTime;
}

async function outsideIn(timeline: Timeline, { snapshot, id }: Point): Promise<(path: string) => boolean> {
  const interval = await (snapshot && (await History.around(timeline, snapshot.id)))?.intervalOf(id);
  return (path) => !interval || authorOf(interval, path).type === "outside";
}

/** What differs between two states, with both versions of one page of the files. */
export const compare = previewAction(
  {
    point: POINT,
    against: text(
      "Another point, or `files` to go from the point to the files now. Default: what came just before",
    ),

    outsideOnly: flag("Of the snapshot's own changes, only those that no turn made"),
    ...FILE_PAGE_FIELDS,
  },
  async (preview, input): Promise<Comparison> => {
    const { repo } = preview;
    const { against } = input;
    const timeline = await preview.timeline();
    const isNow = against === "files";
    let point = await resolvePoint(timeline, input.point);
    let from = isNow ? point : against ? await resolvePoint(timeline, against) : undefined;
    if (from && !isNow && (await isOlder(repo, point, from))) [from, point] = [point, from];
    const before = from ?? (await stateBefore(repo, point));
    const after = isNow ? await preview.filesNow() : point;
    const isShown = input.outsideOnly && !from ? await outsideIn(timeline, point) : () => true;
    const changes = (await changesBetween(repo, before, after, isShown)).filter(isListed);
    const start =
      (from ?? (point.snapshot && (await parentOfSnapshot(repo, point.snapshot))))?.id ?? before.head;
    return {
      from: start,
      to: isNow ? null : point.id,
      snapshot: point.snapshot ? publicSnapshot(point.snapshot) : null,
      summary: point.details.summary ?? null,
      skipped: explainSkipped(skippedAt(repo, after.details)),
      changed: changes.length,
      ...(await pageOfFiles(
        repo,
        [{ patch: changes.map((change) => ({ ...change, since: start ?? undefined })) }],
        input,
      )),
    };
  },
);
