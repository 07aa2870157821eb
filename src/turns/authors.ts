// Who changed what. One pure function turns a stretch of a timeline into turns and the changes that they made.
// docs/turns.md states the rules.
import { ANY_PATH, type Call } from "../snapshots/format/activity.js";
import { turnOfCall } from "../snapshots/format/ids.js";
import { fileTimeOf, type SnapshotRecord } from "../snapshots/format/snapshot.js";

/** A turn without calls whose end was never reported is taken to last this long at most. */
const OPEN_TURN_MS = 60 * 60_000;

export type Author =
  /** A person or another program; or a rollback, an undo or the like. */
  | { type: "outside" | "step"; turns: [] }
  | { type: "turn"; turns: [string] }
  /** One of these turns, or a person. */
  | { type: "uncertain"; turns: string[] };

/** The changes between one snapshot and the one before it. */
export interface Span {
  /** The position of `after` in the stretch. */
  at: number;
  before: SnapshotRecord;
  after: SnapshotRecord;
  /** The time of the latest whole scan up to `before`. No change is older. */
  beganAtMs: number;
  /** The author of every path that `named` lacks, and of what happened to refs and the index. */
  rest: Author;
  named: Map<string, Author>;
}

export interface Turn {
  /** That of the snapshot at its prompt. */
  id: string;
  /** The snapshots that were taken for it, oldest first: at its prompt, its calls and its end. */
  snapshots: SnapshotRecord[];
  /** Without calls, all between its prompt and its end counts as its own. */
  hasCalls: boolean;
  calls: Call[];
  /** The spans that hold changes that are, or may be, its own. Oldest first. */
  spans: Span[];
}

export interface Authorship {
  /** `spans[n]` ends at `records[n]`, so the first is missing. */
  spans: (Span | undefined)[];
  turns: Map<string, Turn>;
}

const OUTSIDE: Author = { type: "outside", turns: [] };

export const authorOf = (span: Span, path: string): Author => span.named.get(path) ?? span.rest;

/** Whoever can have changed something in a span. A partial snapshot changes no path that it did not look at. */
export function authorsIn(span: Span): Author[] {
  const { before, after } = span;
  const looked = after.previous === before.id ? after.partial : undefined;
  return looked?.map((path) => authorOf(span, path)) ?? [span.rest, ...span.named.values()];
}

/** The turn that a snapshot was taken for. */
export const turnIdOf = ({ kind, id, turn }: SnapshotRecord): string | undefined =>
  kind === "prompt" ? id : turn;

export const endOf = (turn: Turn): SnapshotRecord | undefined =>
  turn.snapshots.findLast(({ kind }) => kind === "turn");

/** Every turn that a snapshot mentions. */
export function turnsNamedBy(record: SnapshotRecord): string[] {
  return [
    turnIdOf(record) ?? [],
    Object.values(record.writers ?? {})
      .flat()
      .map(turnOfCall),
  ].flat();
}

function among(turns: readonly string[], isConfirmed = true): Author {
  const distinct = [...new Set(turns)];
  if (distinct.length === 0) return OUTSIDE;
  return distinct.length === 1 && isConfirmed
    ? { type: "turn", turns: [distinct[0]!] }
    : { type: "uncertain", turns: distinct };
}

function collectTurns(records: readonly SnapshotRecord[]): Map<string, Turn> {
  const turns = new Map<string, Turn>();
  for (const record of records) {
    const id = turnIdOf(record);
    if (id !== undefined) {
      if (!turns.has(id)) turns.set(id, { id, snapshots: [], hasCalls: false, calls: [], spans: [] });
      turns.get(id)!.snapshots.push(record);
      if (record.reportsCalls || record.call) turns.get(id)!.hasCalls = true;
    }
    for (const call of [record.earlierCalls ?? [], record.kind === "call" ? (record.call ?? []) : []].flat())
      turns.get(turnOfCall(call.id))?.calls.push(call);
    for (const call of Object.values(record.writers ?? {}).flat()) {
      const turn = turns.get(turnOfCall(call));
      if (turn) turn.hasCalls = true;
    }
  }
  return turns;
}

/** For each snapshot, the turns without calls that were under way when its changes were made. */
function wholeTurnsAt(records: readonly SnapshotRecord[], turns: ReadonlyMap<string, Turn>): string[][] {
  const open = new Set<string>();
  let unended: SnapshotRecord | undefined;
  return records.map((record, at) => {
    const before = records[at - 1];
    const isRecent =
      unended &&
      (before?.turn === unended.id || Date.parse(before!.time) - Date.parse(unended.time) <= OPEN_TURN_MS);
    const underWay = open.size > 0 ? [...open] : isRecent ? [unended!.id] : [];
    const turn = turns.get(turnIdOf(record) ?? "");
    if (record.kind === "prompt" || record.kind === "turn" || record.safety !== undefined)
      unended = undefined;
    if (turn && record.kind === "turn" && record === endOf(turn)) open.delete(turn.id);
    else if (turn && record.kind === "prompt" && !turn.hasCalls) {
      if (endOf(turn)) open.add(turn.id);
      else unended = record;
    }
    return underWay;
  });
}

/** `records` is oldest first, and reaches to the present: only later snapshots tell how a call ended. */
export function authorship(records: readonly SnapshotRecord[]): Authorship {
  const turns = collectTurns(records);
  const wholeTurns = wholeTurnsAt(records, turns);
  const unconfirmed = new Set(records.flatMap((record) => record.unconfirmed ?? []));
  const confirmed = (calls: readonly string[]): string[] => calls.filter((call) => !unconfirmed.has(call));
  const amongCalls = (calls: readonly string[]): Author =>
    among(calls.map(turnOfCall), confirmed(calls).length > 0);

  let beganAtMs = -Infinity;
  const spans = records.map((after, at): Span | undefined => {
    const before = records[at - 1];
    if (!before) return undefined;
    if (!before.partial) beganAtMs = fileTimeOf(before);
    if (after.safety !== undefined)
      return { at, before, after, beganAtMs, rest: { type: "step", turns: [] }, named: new Map() };
    const { [ANY_PATH]: shells = [], ...edits } = after.writers ?? {};
    // An edit that was never seen to end has most likely not happened, so it yields to one that was.
    const named = new Map(
      Object.entries(edits).map(([path, calls]) => [
        path,
        amongCalls(confirmed(calls).length > 0 ? confirmed(calls) : [...calls, ...shells]),
      ]),
    );
    // After a prune, the snapshot of an edit also holds the changes of the same turn's calls before it.
    const isJoined = after.kind === "call" && after.partial && after.previous !== before.id;
    const rest = isJoined
      ? among([after.turn!])
      : shells.length > 0
        ? amongCalls(shells)
        : among(wholeTurns[at]!);
    const span = { at, before, after, beganAtMs, rest, named };
    for (const id of new Set(authorsIn(span).flatMap((author) => author.turns)))
      turns.get(id)?.spans.push(span);
    return span;
  });
  return { spans, turns };
}

/** The author of all that a span can have changed, if there is just one. */
export function soleAuthor(span: Span): Author | undefined {
  const [first, ...others] = authorsIn(span);
  return others.every(({ type, turns }) => type === first!.type && turns.join() === first!.turns.join())
    ? first
    : undefined;
}
