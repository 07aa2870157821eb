// Who changed what, as pure functions. docs/turns.md states the rules.
import type { FileState } from "../snapshots/files/view.js";
import {
  ANY_PATH,
  writersOf,
  type Activity,
  type Evidence,
  type GitMove,
} from "../snapshots/format/activity.js";
import { turnOfCall, type CallId, type TurnId } from "../snapshots/format/ids.js";
import type { SnapshotRecord } from "../snapshots/format/snapshot.js";

export type Author =
  /** A person or another program; or a rollback, an undo or the like. */
  | { type: "outside" | "operation"; turns: []; calls?: undefined }
  /** A switch, a pull or the like. `mover` ran it, and did not write what it brought. With `isResolved`, it wrote this resolution of a conflict. */
  | { type: "move"; turns: []; calls?: undefined; mover: Author; isResolved?: boolean }
  | { type: "turn"; turns: [TurnId]; calls?: readonly CallId[] }
  /** One of these turns, or a person. */
  | { type: "uncertain"; turns: TurnId[]; calls?: readonly CallId[] };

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
  /** The author of every path that `named` lacks. */
  rest: Author;
  named: Map<string, Author>;
  /** Who changed refs and the index, and ran the moves. */
  mover: Author;
  /** Those that brought work from elsewhere, or put it away for a while. */
  moves: readonly GitMove[];
  /** For each file that a move changed and someone else did too: the version between the two. */
  halfway: Map<string, FileState>;
}

/** What only other snapshots can tell about an interval. */
export interface Circumstances {
  /** The calls that were closed without a sign of how long they ran. */
  unconfirmed: Pick<ReadonlySet<CallId>, "has">;
  /** What each call that has ended left as evidence. */
  evidence: ReadonlyMap<CallId, Evidence>;
  /** The turns under way whose calls are not reported. All that changes during one counts as its own. */
  wholeTurns: readonly TurnId[];
}

export const authorOf = (interval: Interval, path: string): Author =>
  interval.named.get(path) ?? interval.rest;

export const moveBy = (mover: Author): Extract<Author, { type: "move" }> => ({
  type: "move",
  turns: [],
  mover,
});

/** Snapshots between its two ends have been pruned, so it holds their changes too. */
export const isThinned = ({ before, after }: Pick<Interval, "before" | "after">): boolean =>
  after.previous !== before.id;

/** Whoever can have changed something in an interval. A partial snapshot changes no path that it did not look at. */
export function authorsIn(interval: Interval): Author[] {
  const looked = isThinned(interval) ? undefined : interval.after.partial;
  const { rest, named, mover, moves } = interval;
  const others = [...(mover.type === rest.type ? [] : [mover]), ...(moves.length > 0 ? [moveBy(mover)] : [])];
  return (
    looked?.map((path) => authorOf(interval, path)) ?? [...new Set([rest, ...named.values(), ...others])]
  );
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

function among(turns: readonly TurnId[], isKnown = true, calls?: readonly CallId[]): Author {
  const distinct = [...new Set(turns)];
  if (distinct.length === 0) return { type: "outside", turns: [] };
  return distinct.length === 1 && isKnown
    ? { type: "turn", turns: [distinct[0]!], ...(calls && { calls }) }
    : { type: "uncertain", turns: distinct, ...(calls && { calls }) };
}

const amongCalls = (calls: readonly CallId[], isKnown = true): Author =>
  among(calls.map(turnOfCall), isKnown, calls);

/** A call that could have made a change, and what speaks for it. */
export interface Suspect {
  id: CallId;
  /** A call whose end is not known gives no evidence, and takes none from the others. */
  hasEnded: boolean;
  namesIt?: boolean | undefined;
  formattedIt?: boolean | undefined;
  isQuick?: boolean | undefined;
}

/** The table of docs/turns.md. */
export function authorAmong(suspects: readonly Suspect[], wholeTurns: readonly TurnId[]): Author {
  const idsOf = (some: readonly Suspect[]): CallId[] => some.map(({ id }) => id);
  const ended = suspects.filter(({ hasEnded }) => hasEnded);
  const isAlone = new Set(idsOf(ended).map(turnOfCall)).size === 1;
  const authors = [
    ended.filter(({ namesIt }) => namesIt),
    ended.filter(({ formattedIt }) => formattedIt),
    ended.filter(({ isQuick }) => isQuick && isAlone),
  ].find((group) => group.length > 0);
  if (authors) return amongCalls(idsOf(authors));
  return suspects.length > 0 ? amongCalls(idsOf(suspects), false) : among(wholeTurns);
}

/** The edits of a path, and the calls that can write anywhere. It takes the change itself to tell more. */
export function suspectsOf(
  after: Activity,
  path: string,
  { unconfirmed, evidence }: Circumstances,
): Suspect[] {
  const edits = (path !== ANY_PATH && after.writers?.get(path)) || [];
  const others = writersOf(after, ANY_PATH).filter((id) => !evidence.get(id)?.ruledOut?.includes(path));
  return [
    ...edits.map((id) => ({ id, hasEnded: !unconfirmed.has(id), namesIt: true })),
    ...others.map((id) => ({
      id,
      hasEnded: evidence.has(id) && !unconfirmed.has(id),
      isQuick: evidence.get(id)?.isQuick,
    })),
  ];
}

/** For a snapshot without evidence: a change is that of the edits that name it, or else of the shell commands. */
function authorByTime(after: Activity, path: string, { unconfirmed, wholeTurns }: Circumstances): Author {
  const [edits, shells] = [path === ANY_PATH ? [] : writersOf(after, path), writersOf(after, ANY_PATH)];
  const hasEnded = (call: CallId): boolean => !unconfirmed.has(call);
  const calls = edits.some(hasEnded) ? edits.filter(hasEnded) : [...edits, ...shells];
  return calls.length > 0 ? amongCalls(calls, calls.some(hasEnded)) : among(wholeTurns);
}

/** As far as the calls tell, without a look at the changes. */
export function authorsBetween(
  before: SnapshotRecord,
  after: Interval["after"],
  circumstances: Circumstances,
): Pick<Interval, "rest" | "named" | "mover"> {
  const { evidence, wholeTurns } = circumstances;
  const operation: Author = { type: "operation", turns: [] };
  if (after.safety !== undefined) return { rest: operation, named: new Map(), mover: operation };
  const authorAt = (path: string): Author =>
    after.hasEvidence
      ? authorAmong(suspectsOf(after, path, circumstances), wholeTurns)
      : authorByTime(after, path, circumstances);
  const paths = [
    ...(after.writers?.keys() ?? []),
    ...[...evidence.values()].flatMap(({ ruledOut = [] }) => ruledOut),
  ];
  const named = new Map(paths.filter((path) => path !== ANY_PATH).map((path) => [path, authorAt(path)]));
  // After a prune, the snapshot of an edit also holds the changes of the same turn's calls before it.
  const isJoined = after.kind === "call" && after.turn && after.partial && isThinned({ before, after });
  const rest = isJoined ? among([after.turn!]) : authorAt(ANY_PATH);
  const runningGit = suspectsOf(after, ANY_PATH, circumstances).map((call) => ({
    ...call,
    namesIt: evidence.get(call.id)?.runsGit,
  }));
  return {
    rest,
    named,
    mover: runningGit.some(({ namesIt }) => namesIt) ? authorAmong(runningGit, wholeTurns) : rest,
  };
}

/** For a move, whoever ran it. */
export const doerOf = (author: Author): Author => (author.type === "move" ? author.mover : author);
