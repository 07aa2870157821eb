// Narrows what a prune drops, so that `undo` of a turn that remains does what it did before.
import type { Repo } from "../git/repo.js";
import type { SnapshotRecord } from "../snapshots/format/snapshot.js";
import { meaningOf } from "../snapshots/format/kinds.js";
import { neededBy } from "../snapshots/prune/retention.js";
import { soleAuthor, type Span, type Turn } from "./authors.js";
import { lastSnapshotOf } from "./describe.js";
import { madeBy, Stretch } from "./stretch.js";
import { changesOfWork } from "./work.js";

const isCall = (record: SnapshotRecord): boolean => meaningOf(record).prune === "calls";

/** The stretches of the timeline that turns with calls cover. Turns that overlap share one. */
function rangesOf(stretch: Stretch): { from: number; to: number; turns: Turn[] }[] {
  const ranges: { from: number; to: number; turns: Turn[] }[] = [];
  for (const turn of stretch.turns.values()) {
    if (!turn.hasCalls) continue;
    const from = stretch.positionOf(turn.snapshots[0]!.id)!;
    const to = Math.max(stretch.positionOf(lastSnapshotOf(turn).id)!, turn.spans.at(-1)?.at ?? 0);
    const last = ranges.at(-1);
    if (last && from <= last.to)
      Object.assign(last, { to: Math.max(last.to, to), turns: [...last.turns, turn] });
    else ranges.push({ from, to, turns: [turn] });
  }
  return ranges;
}

/** The turn that made every change of a span, if there is one. */
function ownerOfAll(span: Span | undefined): string | undefined {
  const author = span && soleAuthor(span);
  return author?.type === "turn" ? author.turns[0] : undefined;
}

/** Whether a call's snapshot can go, with its changes joining the next one's. */
function mayJoinNext({ spans, records }: Stretch, at: number): boolean {
  const [record, next] = [records[at]!, records[at + 1]];
  const turn = ownerOfAll(spans[at]);
  // What a call threw away is in the snapshot before it, and nowhere else.
  const isNeeded = record.refs ?? record.unconfirmed ?? record.call?.discarded ?? next?.call?.discarded;
  return (
    isCall(record) &&
    !isNeeded &&
    turn !== undefined &&
    next?.kind === "call" &&
    turn === ownerOfAll(spans[at + 1])
  );
}

/** Takes out of `dropped` what the remaining turns need. A turn remains if any snapshot during it does. */
export async function keepTurnsWhole(
  repo: Repo,
  records: readonly SnapshotRecord[],
  dropped: Set<string>,
): Promise<void> {
  if (dropped.size === 0 || !records.some((record) => record.reportsCalls ?? record.call)) return;
  const stretch = Stretch.of(repo, records);
  for (const { from, to, turns } of rangesOf(stretch)) {
    const range = records.slice(from, to + 1);
    if (range.every(({ id }) => dropped.has(id))) continue;
    const joining = range.filter(({ id }, at) => dropped.has(id) && mayJoinNext(stretch, from + at));
    // In a turn that ended where it began, the calls hold all that there is to get back.
    const emptied = new Set<string>();
    for (const turn of turns.filter(({ id }) => joining.some((record) => record.turn === id)))
      if ((await changesOfWork(stretch, { spans: turn.spans, covers: madeBy(turn) })).length === 0)
        emptied.add(turn.id);
    const going = new Set(joining.filter(({ turn }) => !emptied.has(turn!)));
    for (const record of range.filter((other) => !going.has(other)))
      for (const id of [record.id, ...neededBy(record)]) dropped.delete(id);
  }
}
