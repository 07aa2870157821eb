// Narrows what a prune drops, so that `undo` of a turn that remains does what it did before.
import type { Repo } from "../git/repo.js";
import { allWriters } from "../snapshots/format/activity.js";
import type { SnapshotId } from "../snapshots/format/ids.js";
import { meaningOf } from "../snapshots/format/kinds.js";
import { turnIdOf, type SnapshotRecord } from "../snapshots/format/snapshot.js";
import { neededBy } from "../snapshots/prune/retention.js";
import { soleTurn } from "./authors.js";
import { History, type Turn } from "./history.js";

const isCall = (record: SnapshotRecord): boolean => meaningOf(record).prune === "calls";

/** The positions that turns with calls cover. Turns that overlap share one range. */
async function rangesOf(
  history: History,
  records: readonly SnapshotRecord[],
): Promise<{ from: number; to: number; turns: Turn[] }[]> {
  const ranges: { from: number; to: number; turns: Turn[] }[] = [];
  for (const id of new Set(records.map(turnIdOf))) {
    const turn = await history.turn(id);
    if (!turn?.hasCalls) continue;
    const from = history.positionOf(turn.first.id)!;
    const to = Math.max(history.positionOf(turn.last.id)!, turn.intervals.at(-1)?.position ?? from);
    const last = ranges.at(-1);
    if (last && from <= last.to)
      Object.assign(last, { to: Math.max(last.to, to), turns: [...last.turns, turn] });
    else ranges.push({ from, to, turns: [turn] });
  }
  return ranges;
}

/** Whether a call's snapshot can go, with its changes joining the next one's. */
async function mayJoinNext(history: History, record: SnapshotRecord): Promise<boolean> {
  const interval = await history.intervalOf(record.id);
  const next = interval && (await history.intervalAt(interval.position + 1));
  // A call that began before the previous snapshot has the evidence for that one too.
  const isSpanning =
    (interval && record.call && allWriters(interval.before).includes(record.call.id)) || undefined;
  // What a call threw away is in the snapshot before it, and nowhere else.
  const isNeeded =
    isSpanning ??
    record.moves ??
    next?.after.moves ??
    next?.after.justEdited ??
    record.refs ??
    record.nestedRefs ??
    record.unconfirmed ??
    record.call?.discarded ??
    next?.after.call?.discarded;
  const turn = soleTurn(interval);
  return (
    isCall(record) &&
    !isNeeded &&
    turn !== undefined &&
    next?.after.kind === "call" &&
    turn === soleTurn(next)
  );
}

/** Takes out of `dropped` what the remaining turns need. A turn remains if any snapshot during it does. */
export async function keepTurnsWhole(
  repo: Repo,
  ref: string,
  records: readonly SnapshotRecord[],
  dropped: Set<SnapshotId>,
): Promise<void> {
  if (dropped.size === 0 || !records.some((record) => record.reportsCalls ?? record.call)) return;
  const history = await History.read({ repo, ref, tip: records.at(-1) }, null);
  for (const { from, to, turns } of await rangesOf(history, records)) {
    const range = records.slice(records.length - 1 + from, records.length + to);
    if (range.every(({ id }) => dropped.has(id))) continue;
    const joining: SnapshotRecord[] = [];
    for (const record of range)
      if (dropped.has(record.id) && (await mayJoinNext(history, record))) joining.push(record);
    // In a turn that ended where it began, the calls hold all that there is to get back.
    const emptied = new Set<string>();
    for (const turn of turns.filter(({ id }) => joining.some((record) => record.turn === id)))
      if ((await history.changesOf(turn)).length === 0) emptied.add(turn.id);
    const going = new Set(joining.filter(({ turn }) => !emptied.has(turn!)));
    for (const record of range.filter((other) => !going.has(other)))
      for (const id of [record.id, ...neededBy(record)]) dropped.delete(id);
  }
}
