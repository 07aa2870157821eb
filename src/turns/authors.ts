// Who changed what, as pure functions. docs/turns.md states the rules.
import { ANY_PATH, writersOf, type Activity } from "../snapshots/format/activity.js";
import { turnOfCall, type CallId, type TurnId } from "../snapshots/format/ids.js";
import type { SnapshotRecord } from "../snapshots/format/snapshot.js";

export type Author =
  /** A person or another program; or a rollback, an undo or the like. */
  | { type: "outside" | "operation"; turns: [] }
  | { type: "turn"; turns: [TurnId] }
  /** One of these turns, or a person. */
  | { type: "uncertain"; turns: TurnId[] };

/** What a snapshot would record now. It follows the latest one. */
export interface Present
  extends Activity, Pick<SnapshotRecord, "time" | "tree" | "head" | "branch" | "previous"> {
  kind: "present";
  id: null;
  details?: undefined;
  safety?: undefined;
  turn?: undefined;
  call?: undefined;
}

/** The time between a snapshot and the one before it, with the authors of what changed in it. */
export interface Interval {
  /** That of `after` in the timeline's index. */
  position: number;
  before: SnapshotRecord;
  after: SnapshotRecord | Present;
  /** The author of every path that `named` lacks, and of what happened to refs and the index. */
  rest: Author;
  named: Map<string, Author>;
}

/** What only other snapshots can tell about an interval. */
export interface Circumstances {
  /** The calls that were closed without a sign of how long they ran. */
  unconfirmed: ReadonlySet<CallId>;
  /** The turns under way whose calls are not reported. All that changes during one counts as its own. */
  wholeTurns: readonly TurnId[];
}

export const authorOf = (interval: Interval, path: string): Author =>
  interval.named.get(path) ?? interval.rest;

/** Snapshots between its two ends have been pruned, so it holds their changes too. */
export const isThinned = ({ before, after }: Pick<Interval, "before" | "after">): boolean =>
  after.previous !== before.id;

/** Whoever can have changed something in an interval. A partial snapshot changes no path that it did not look at. */
export function authorsIn(interval: Interval): Author[] {
  const looked = isThinned(interval) ? undefined : interval.after.partial;
  return looked?.map((path) => authorOf(interval, path)) ?? [interval.rest, ...interval.named.values()];
}

/** The author of all that an interval can have changed, if there is just one. */
export function soleAuthor(interval: Interval): Author | undefined {
  const [first, ...others] = authorsIn(interval);
  return others.every(({ type, turns }) => type === first!.type && turns.join() === first!.turns.join())
    ? first
    : undefined;
}

/** The turn that made every change of an interval, if there is one. */
export function soleTurn(interval: Interval | undefined): TurnId | undefined {
  const author = interval && soleAuthor(interval);
  return author?.type === "turn" ? author.turns[0] : undefined;
}

function among(turns: readonly TurnId[], isConfirmed = true): Author {
  const distinct = [...new Set(turns)];
  if (distinct.length === 0) return { type: "outside", turns: [] };
  return distinct.length === 1 && isConfirmed
    ? { type: "turn", turns: [distinct[0]!] }
    : { type: "uncertain", turns: distinct };
}

export function authorsBetween(
  before: SnapshotRecord,
  after: Interval["after"],
  { unconfirmed, wholeTurns }: Circumstances,
): Pick<Interval, "rest" | "named"> {
  const named = new Map<string, Author>();
  if (after.safety !== undefined) return { rest: { type: "operation", turns: [] }, named };
  const confirmed = (calls: readonly CallId[]): CallId[] => calls.filter((call) => !unconfirmed.has(call));
  const amongCalls = (calls: readonly CallId[]): Author =>
    among(calls.map(turnOfCall), confirmed(calls).length > 0);
  const shells = writersOf(after, ANY_PATH);
  // An edit that was never seen to end has most likely not happened, so it yields to one that was.
  for (const [path, calls] of after.writers ?? [])
    if (path !== ANY_PATH)
      named.set(path, amongCalls(confirmed(calls).length > 0 ? confirmed(calls) : [...calls, ...shells]));
  // After a prune, the snapshot of an edit also holds the changes of the same turn's calls before it.
  if (after.kind === "call" && after.turn && after.partial && isThinned({ before, after }))
    return { rest: among([after.turn]), named };
  return { rest: shells.length > 0 ? amongCalls(shells) : among(wholeTurns), named };
}
