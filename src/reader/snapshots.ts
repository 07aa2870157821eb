import { CheckpointError } from "../errors.js";
import { Mode } from "../git/objects.js";
import { DETAILS_FILE, noDetails, parseDetails } from "../snapshots/format/details.js";
import {
  FALLBACK_TIMELINE,
  isTimelineRef,
  MAIN_TIMELINE,
  parseSnapshot,
  type SnapshotRecord,
} from "../snapshots/format/snapshot.js";
import { parseTime } from "../text/time.js";
import type { Store } from "./store.js";

export async function ownTimeline(store: Store): Promise<string | null> {
  const linked = await store.linkedTimeline();
  if (linked !== undefined) return linked;
  return (await store.commit(FALLBACK_TIMELINE)) ? FALLBACK_TIMELINE : MAIN_TIMELINE;
}

export const allTimelines = async (store: Store): Promise<string[]> =>
  (await store.refs()).filter(isTimelineRef);

export async function* walk(
  store: Store,
  start: string | null | undefined,
): AsyncGenerator<SnapshotRecord, undefined> {
  for (let next = start; next;) {
    const commit = await store.commit(next);
    const record = commit && parseSnapshot(commit);
    if (record) yield record;
    next = record?.parent;
  }
}

export async function findSnapshot(store: Store, point: string): Promise<SnapshotRecord> {
  const own = await ownTimeline(store);
  const time = parseTime(point, Date.now());
  const steps = /^checkpoints(?:~(\d+))?$/.exec(point);
  const similar: SnapshotRecord[] = [];
  let position = 0;
  for await (const record of walk(store, own)) {
    const { id, name, commit } = record;
    if (
      steps
        ? position++ === Number(steps[1] ?? 0)
        : time === undefined
          ? id === point || name === point
          : Date.parse(record.time) <= time
    )
      return record;
    if (point !== "" && (id.startsWith(point) || (point.length >= 4 && commit.startsWith(point))))
      similar.push(record);
  }
  if (similar.length > 1)
    throw new CheckpointError(
      "ambiguous-point",
      `"${point}" matches ${similar.length} snapshots`,
      "give more of the id",
    );
  if (similar[0]) return similar[0];
  for (const ref of (await allTimelines(store)).filter((other) => other !== own)) {
    for await (const record of walk(store, ref))
      if (record.id === point || record.commit === point) return record;
  }
  throw new CheckpointError("unknown-point", `no snapshot matches "${point}"`, "list them with snapshots()");
}

export async function fileOf(
  store: Store,
  snapshot: SnapshotRecord,
  path: string,
): Promise<Buffer | undefined> {
  const file = await store.fileAt(snapshot.details, DETAILS_FILE);
  const { touched, aside, raw } = file
    ? parseDetails((await store.content(file.oid)).toString())
    : noDetails();
  const inTree = await store.fileAt(snapshot.tree, path);
  const oid =
    [...touched, ...aside, ...raw].find((entry) => entry.path === path && entry.oid)?.oid ??
    (inTree?.mode === Mode.submodule ? undefined : inTree?.oid);
  return oid === undefined ? undefined : store.content(oid);
}
