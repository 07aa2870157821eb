// A timeline as turns and the changes that they made. Whatever names a turn's files or a change's author asks here.
// It finds snapshots through the timeline's index, and reads only those that a question needs.
import type { Repo } from "../git/repo.js";
import type { State } from "../snapshots/files/state.js";
import { View, viewOf } from "../snapshots/files/view.js";
import { allWriters, ANY_PATH, type Call } from "../snapshots/format/activity.js";
import {
  promptIdOf,
  turnOfCall,
  type CallId,
  type SnapshotId,
  type TurnId,
} from "../snapshots/format/ids.js";
import { turnIdOf, type SnapshotRecord } from "../snapshots/format/snapshot.js";
import { movesBetween } from "../snapshots/git-moves.js";
import { OpenCalls, type OpenCall } from "../snapshots/open-calls.js";
import { joined, type Patch } from "../snapshots/patch/patch.js";
import type { Row } from "../snapshots/timeline/index-file.js";
import { TimelineIndex } from "../snapshots/timeline/timeline-index.js";
import { allTimelines, readSnapshot, type Timeline } from "../snapshots/timeline/timeline.js";
import { ownerOf } from "../snapshots/timeline/worktrees.js";
import { remembered } from "../text/maps.js";
import { once } from "../text/schemas.js";
import {
  authorsIn,
  doerOf,
  isThinned,
  soleTurn,
  type Author,
  type Interval,
  type Present,
} from "./authors.js";
import { changesIn, type Selection } from "./changes.js";
import { readInterval } from "./read-interval.js";

/** A turn without calls whose end was never reported is taken to last this many seconds at most. */
const OPEN_TURN_SECONDS = 3600;

/** The position that follows the latest snapshot's. */
export const PRESENT = 1;

export interface Turn {
  id: TurnId;
  /** The snapshots that were taken for it, oldest first: at its prompt, its calls and its end. */
  snapshots: SnapshotRecord[];
  first: SnapshotRecord;
  last: SnapshotRecord;
  /** Missing if no end was reported. */
  end: SnapshotRecord | undefined;
  /** Without calls, all between its prompt and its end counts as its own. */
  hasCalls: boolean;
  calls: Call[];
  /** Some of its calls have been pruned, and their changes count for the call that follows. */
  hasPrunedCalls: boolean;
  /** Those that hold changes that are, or may be, its own. Oldest first. */
  intervals: Interval[];
}

/** Picks the changes that are, or may be, this turn's. */
export const madeBy =
  (turn: Turn) =>
  ({ type, turns }: Author): boolean | "uncertain" =>
    (turns as TurnId[]).includes(turn.id) && (type === "turn" || "uncertain");

export interface Now {
  /** The files now. Default: the timeline's `filesNow`, or else the latest snapshot's. */
  working?: State | undefined;
  /** Default: those that the timeline's worktree has on record. */
  calls?: OpenCalls | undefined;
}

/** It has the latest snapshot's files, until its interval is read. */
function presentAfter({ id, tree, head, branch }: SnapshotRecord, calls: OpenCalls | undefined): Present {
  const activity = calls?.activity(id) ?? {};
  const unconfirmed = [
    ...(activity.unconfirmed ?? []),
    ...(calls?.state.open ?? []).map(({ call }) => call.id),
  ];
  return {
    ...activity,
    unconfirmed,
    kind: "present",
    id: null,
    time: new Date().toISOString(),
    tree,
    head,
    branch,
    previous: id,
  };
}

export class History {
  private readonly snapshots = new Map<number, Promise<SnapshotRecord>>();
  private readonly intervals = new Map<number, Promise<Interval | undefined>>();
  private readonly turns = new Map<TurnId, Promise<Turn | undefined>>();
  private readonly changes = new Map<TurnId, Promise<Patch>>();
  private readonly views = new Map<SnapshotId | null, Promise<View>>();

  private readonly rowsOfTurn = new Map<TurnId, Row[]>();
  /** The calls whose end was never reported. */
  readonly unconfirmed = {
    has: (call: CallId): boolean =>
      Boolean(this.present?.unconfirmed?.includes(call)) ||
      this.rowsOf(turnOfCall(call)).some((row) => row.unconfirmed.includes(call)),
  };
  private readonly endsWithoutCalls = once(() => this.index.endsWithoutCalls());

  readonly repo: Repo;

  private constructor(
    readonly timeline: Timeline,
    readonly index: TimelineIndex,
    private readonly present: Present | undefined,
    private readonly filesNow: (() => State | Promise<State>) | undefined,
    private readonly open: readonly OpenCall[],
  ) {
    this.repo = timeline.repo;
  }

  /** With `now` null, it ends at the timeline's tip, as if nothing had happened since. */
  static async read(timeline: Omit<Timeline, "keep">, now: Now | null = {}): Promise<History> {
    const { repo } = timeline;
    const owner = ownerOf(repo, timeline.ref);
    const calls = now?.calls ?? (now && owner ? new OpenCalls(owner) : undefined);
    const present = now && timeline.tip && presentAfter(timeline.tip, calls);
    const filesNow = now?.working ? (): State => now.working! : timeline.filesNow;
    return new History(
      { keep: undefined, ...timeline },
      await TimelineIndex.read(timeline),
      present ?? undefined,
      filesNow,
      calls?.state.open ?? [],
    );
  }

  /** That of whichever worktree's timeline has this snapshot. `now` is of this worktree. */
  static async around(own: Timeline, id: SnapshotId, now: Now = {}): Promise<History | undefined> {
    const history = await History.read(own, now);
    if (history.index.find(id)) return history;
    for (const timeline of (await allTimelines(own.repo)).filter(({ ref }) => ref !== own.ref)) {
      const other = await History.read(timeline);
      if (other.index.find(id)) return other;
    }
    return undefined;
  }

  positionOf(id: SnapshotId | undefined): number | undefined {
    return this.index.find(id)?.position;
  }

  snapshot({ position, commit }: Row): Promise<SnapshotRecord> {
    return remembered(this.snapshots, position, () => readSnapshot(this.repo, commit));
  }

  viewAt(moment: Interval["after"]): Promise<View> {
    return remembered(this.views, moment.id, async () => {
      if (moment.id !== null) return viewOf(this.repo, moment);
      return this.filesNow
        ? new View(this.repo, await this.filesNow())
        : this.viewAt(await this.snapshot(this.index.at(0)!));
    });
  }

  /** Every row that mentions a turn, oldest first. */
  rowsOf(turn: TurnId): readonly Row[] {
    return remembered(this.rowsOfTurn, turn, () => this.index.mentioning(turn));
  }

  /** Those that have begun and not ended. */
  openCallsOf(turn: TurnId): Call[] {
    return this.open.flatMap(({ call, lingers }) => (!lingers && turnOfCall(call.id) === turn ? call : []));
  }

  private isOpen(turn: TurnId): boolean {
    return allWriters(this.present ?? {}).some((call) => turnOfCall(call) === turn);
  }

  private hasCalls(turn: TurnId): boolean {
    return (
      this.isOpen(turn) ||
      this.rowsOf(turn).some((row) => (row.turn === turn && row.hasCalls) || row.writing.includes(turn))
    );
  }

  /** The turns without calls that were under way just before this position. */
  private wholeTurnsAt(position: number, before: Row): TurnId[] {
    const later = new Set(
      this.endsWithoutCalls().flatMap((end) => (end.position >= position ? end.turn! : [])),
    );
    const ended = [...later].filter(
      (turn) => (this.positionOf(promptIdOf(turn)) ?? Infinity) < position && !this.hasCalls(turn),
    );
    if (ended.length > 0) return ended;
    // A turn that never reported its end lasts until any other begins or ends, or an operation changes the files.
    for (const { kind, turn, time, isResult } of this.index.back(before.position, "prompt")) {
      const isRecent = before.time - time <= OPEN_TURN_SECONDS;
      if (kind === "turn" || isResult || (!isRecent && before.turn === undefined)) break;
      if (kind !== "prompt" || turn === undefined) continue;
      const isOpen =
        !this.hasCalls(turn) && !this.rowsOf(turn).some((row) => row.kind === "turn" && row.turn === turn);
      return isOpen && (isRecent || before.turn === turn) ? [turn] : [];
    }
    return [];
  }

  /**
   * Whether anything from this position on tells of a call's turn. If not, the record of open calls has been lost, as with
   * a deleted `.git`, and with it whether the call ever ended.
   */
  private isHeardOf(call: CallId, position: number): boolean {
    const turn = turnOfCall(call);
    const tells = (row: Row): boolean =>
      row.listing.includes(turn) || (row.turn === turn && row.kind !== "before-call");
    return (
      this.rowsOf(turn).some((row) => row.position >= position && tells(row)) ||
      Boolean(this.present?.earlierCalls?.some(({ id }) => id === call))
    );
  }

  /** The interval that ends at this position. The first snapshot has none. */
  intervalAt(position: number | undefined): Promise<Interval | undefined> {
    if (position === undefined) return Promise.resolve(undefined);
    return remembered(this.intervals, position, async () => {
      const [start, end] = [this.index.at(position - 1), this.index.at(position)];
      if (!start) return undefined;
      const [before, after] = await Promise.all([
        this.snapshot(start),
        end ? this.snapshot(end) : this.presentWithFiles(),
      ]);
      if (!after) return undefined;

      const wholeTurns = after.writers?.has(ANY_PATH) ? [] : this.wholeTurnsAt(position, start);
      const unconfirmed = {
        has: (call: CallId): boolean =>
          this.unconfirmed.has(call) || (end !== undefined && !this.isHeardOf(call, position)),
      };
      return readInterval(this, { position, before, after }, { unconfirmed, wholeTurns });
    });
  }

  private async presentWithFiles(): Promise<Present | undefined> {
    if (!this.present || !this.filesNow) return this.present;
    const [then, { state }] = await Promise.all([
      this.snapshot(this.index.at(0)!).then((tip) => this.viewAt(tip)),
      this.viewAt(this.present),
    ]);
    const { tree, head, branch } = state;
    return {
      ...this.present,
      tree,
      head,
      branch,
      moves: await movesBetween(this.repo, then.state, state, this.open),
    };
  }

  /** The interval in which a snapshot's changes were made. */
  intervalOf(id: SnapshotId): Promise<Interval | undefined> {
    return this.intervalAt(this.positionOf(id));
  }

  async intervalsAt(positions: readonly number[]): Promise<Interval[]> {
    return (await Promise.all(positions.map((position) => this.intervalAt(position)))).flatMap(
      (interval) => interval ?? [],
    );
  }

  turn(id: TurnId | undefined): Promise<Turn | undefined> {
    return id === undefined
      ? Promise.resolve(undefined)
      : remembered(this.turns, id, () => this.readTurn(id));
  }

  /** Costs one snapshot, where the whole turn costs all of its own. */
  async startOf(id: TurnId | undefined): Promise<Pick<Turn, "id" | "first"> | undefined> {
    const row = id === undefined ? undefined : this.rowsOf(id).find(({ turn }) => turn === id);
    return row && { id: id!, first: await this.snapshot(row) };
  }

  private async readTurn(id: TurnId): Promise<Turn | undefined> {
    const rows = this.rowsOf(id);
    const records = await Promise.all(rows.map((row) => this.snapshot(row)));
    const snapshots = records.filter((record) => turnIdOf(record) === id);
    const [first, last] = [snapshots[0], snapshots.at(-1)];
    if (!first || !last) return undefined;
    const end = snapshots.findLast(({ kind }) => kind === "turn");
    const hasCalls = this.hasCalls(id);
    const positions = rows.flatMap((row) =>
      row.writing.includes(id) || (row.turn === id && row.kind === "call") ? row.position : [],
    );
    if (!hasCalls) {
      for (const { position, id: at, kind, isResult } of this.index.after(rows[0]!)) {
        positions.push(position);
        if (end ? at === end.id : kind === "prompt" || kind === "turn" || isResult) break;
      }
    }
    const isAtWork = hasCalls ? this.isOpen(id) : !end;
    const intervals = (await this.intervalsAt([...positions, ...(isAtWork ? [PRESENT] : [])])).filter(
      (interval) => authorsIn(interval).some((author) => (doerOf(author).turns as TurnId[]).includes(id)),
    );
    const calls = [...records, ...(this.present ? [this.present] : [])]
      .flatMap(({ kind, earlierCalls = [], call }) => [
        ...earlierCalls,
        ...(kind === "call" && call ? [call] : []),
      ])
      .filter((call) => turnOfCall(call.id) === id);
    const hasPrunedCalls = intervals.some(
      (interval) => interval.after.kind === "call" && isThinned(interval),
    );
    return { id, snapshots, first, last, end, hasCalls, calls, hasPrunedCalls, intervals };
  }

  /**
   * The changes to project files that `covers` picks. Neighbours that one turn made in the tree alone are compared as
   * one, so that a turn of many edits costs no more than a turn of one.
   */
  async patchOf({ intervals, covers, differ }: Selection): Promise<Patch> {
    const runs: { first: Interval; last: Interval }[] = [];
    const isPlain = ({ before, after }: Interval): boolean =>
      before.details === after.details && before.branch === after.branch && after.id !== null;
    for (const interval of intervals) {
      const run = runs.at(-1);
      const follows = run?.last.position === interval.position - 1 && isPlain(run.last) && isPlain(interval);
      const isAlike =
        follows && soleTurn(interval) !== undefined && soleTurn(interval) === soleTurn(run.last);
      if (isAlike && !differ?.(run.last, interval)) run.last = interval;
      else runs.push({ first: interval, last: interval });
    }
    const changes = runs.map(async ({ first, last }) =>
      changesIn(first, last, await Promise.all([this.viewAt(first.before), this.viewAt(last.after)]), covers),
    );
    return joined((await Promise.all(changes)).flat());
  }

  /** What a turn changed, as far as snapshots hold it or the files now were given. */
  changesOf(turn: Turn): Promise<Patch> {
    return remembered(this.changes, turn.id, () =>
      this.patchOf({ intervals: turn.intervals, covers: madeBy(turn) }),
    );
  }
}
