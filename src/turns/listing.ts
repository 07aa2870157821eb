// What `log` says of turns and calls.
import { folderAround } from "../git/places.js";
import type { Repo } from "../git/repo.js";
import { changesOf, type Change } from "../snapshots/files/diff.js";
import { isKnownChange, isListed, listChanges, namesOf, shownChanges } from "../snapshots/files/summary.js";
import { allWriters, filesElsewhere } from "../snapshots/format/activity.js";
import { turnOfCall, type TurnId } from "../snapshots/format/ids.js";
import { turnIdOf, type SnapshotRecord } from "../snapshots/format/snapshot.js";
import { describeMoves, isUnderWay } from "../snapshots/git-moves.js";
import type { Patch } from "../snapshots/patch/patch.js";
import { TimelineIndex } from "../snapshots/timeline/timeline-index.js";
import { readSnapshot, walkBack, type Timeline } from "../snapshots/timeline/timeline.js";
import { count, firstLine, some } from "../text/words.js";
import { authorOf, authorsIn, doerOf, isThinned } from "./authors.js";
import { History, madeBy, type Turn } from "./history.js";
import { describeOperation } from "./operation-words.js";
import { Standing } from "./standing.js";

/** The fields that tie a snapshot to an agent's work. Each is null where it does not apply. */
export interface TurnFields {
  /** The id of the snapshot at its turn's prompt. */
  turn: string | null;
  agent: string | null;
  conversation: string | null;
  tool: string | null;
  /** The command of a shell call, or the paths of an edit. */
  command: string | null;
}

export function turnFields(record: SnapshotRecord): TurnFields {
  const { agent = null, conversation = null, call } = record;
  // A save that an agent asks for is taken during one of its calls.
  const [during, ...others] = new Set(conversation === null ? [] : allWriters(record).map(turnOfCall));
  return {
    turn: turnIdOf(record) ?? (others.length === 0 ? during : undefined) ?? null,
    agent,
    conversation,
    tool: call?.tool ?? null,
    command: call?.command ?? null,
  };
}

/** One line of the log. Without `kind`, the snapshot stands for itself. */
export interface LogLine {
  record: SnapshotRecord;
  kind?: "turn" | "outside" | "move";
  message?: string;
  patch: Patch;
  /** Set for a turn of which all or some has been taken back. */
  takenBack?: "whole" | "part" | undefined;
}

/** What these hold is listed by its authors, so one that holds nothing gets no line. */
const UNLISTED_KINDS = ["safety", "pre-commit", "post-commit", "post-merge", "pre-rebase", "compact"];

export function summaryOf(turn: Turn): string {
  const { end, calls, hasPrunedCalls, intervals } = turn;
  const moves = describeMoves(
    intervals.flatMap(({ mover, after }) => (madeBy(turn)(mover) === true && after.moves) || []),
  );
  const ending = !end
    ? "not ended"
    : end.ending && { error: "ended by an error", interrupt: "interrupted" }[end.ending];
  const discards = calls.some(({ discarded }) => discarded) && "threw away uncommitted work";
  return [
    hasPrunedCalls ? "calls pruned" : calls.length > 0 && count(calls.length, "call"),
    moves,
    ending,
    discards,
  ]
    .filter(Boolean)
    .join(", ");
}

/** Folds the snapshots of each turn with calls into one line. Give it a timeline's snapshots newest first. */
export class TurnFolder {
  private history: History | undefined;
  private standing: Standing | undefined;
  private readonly listed = new Set<TurnId>();

  constructor(
    private readonly timeline: Timeline,
    /** Also folds the turns whose calls were not recorded. */
    private readonly everyTurn = false,
  ) {}

  /** The line for a snapshot by itself. What a move brought is not among its changes. */
  async lineFor(record: SnapshotRecord): Promise<LogLine> {
    const line = await plainLine(this.timeline.repo, record);
    const moves = describeMoves(record.moves ?? []);
    const interval =
      moves && (await (this.history ??= await History.read(this.timeline)).intervalOf(record.id));
    if (!interval) return line;
    const patch = line.patch.filter(({ path }) => authorOf(interval, path).type !== "move");
    return { record, message: `${firstLine(record.message)} (after ${moves})`.trim(), patch };
  }

  /**
   * The lines that stand for a snapshot. With `isSought`, only those of the authors who changed such a path in it. With
   * `isTextMatch`, only that of its own turn, since the others' changes have nothing to do with its text.
   */
  async linesFor(
    record: SnapshotRecord,
    isSought?: (path: string) => boolean,
    isTextMatch = false,
  ): Promise<LogLine[]> {
    const id = turnIdOf(record);
    const isFolded = id !== undefined || (this.everyTurn && UNLISTED_KINDS.includes(record.kind));
    if (!isFolded && record.safety === undefined) return [await this.lineFor(record)];
    const history = (this.history ??= await History.read(this.timeline));
    if (!isFolded)
      return [
        { ...(await plainLine(history.repo, record)), message: await describeOperation(history, record) },
      ];
    if (!this.everyTurn && !(await history.turn(id))?.hasCalls) return [await this.lineFor(record)];
    const interval = await history.intervalOf(record.id);
    const mayBeOutside = !interval || authorsIn(interval).some(({ type }) => type === "outside");
    const changes =
      isSought || mayBeOutside ? (await changesOf(this.timeline.repo, record)).filter(isListed) : [];
    const sought = changes.filter(({ path }) => isSought?.(path) ?? true);

    const lines: LogLine[] = [];
    for (const other of isSought
      ? sought.flatMap(({ path }) => (interval ? doerOf(authorOf(interval, path)).turns : []))
      : [id]) {
      const turn = await history.turn(other);
      if (!turn || this.listed.has(turn.id)) continue;
      this.listed.add(turn.id);
      const gone = this.everyTurn
        ? await (this.standing ??= new Standing(history)).takenBack(turn)
        : undefined;
      const message = turn.first.message + (summaryOf(turn) && ` (${summaryOf(turn)})`);
      lines.push({
        record: turn.end ?? turn.last,
        kind: "turn",
        message,
        patch: await history.changesOf(turn),
        takenBack: gone && (gone.isWhole ? "whole" : "part"),
      });
    }
    if (isTextMatch) return lines;
    const goesOn =
      isUnderWay(interval?.before.moves) && interval!.moves.every(({ isUnfinished }) => isUnfinished);
    const moves = interval && interval.mover.type !== "turn" && !goesOn ? describeMoves(interval.moves) : "";
    const isMoved = ({ path }: Change): boolean => authorOf(interval!, path).type === "move";
    if (moves && (!isSought || sought.some(isMoved)))
      lines.push({ record, kind: "move", message: moves, patch: [] });
    const isOutside = ({ path }: Change): boolean => !interval || authorOf(interval, path).type === "outside";
    // Running programs change ignored and large files all the time, so that alone gets a line only in a search.
    const isWorthLine = isSought ? sought.some(isOutside) : shownChanges(sought.filter(isOutside)).length > 0;
    if (!isWorthLine) return lines;
    const patch = changes.filter(isOutside);
    const doubt =
      interval && isThinned(interval)
        ? " (or a turn's, whose snapshots were pruned)"
        : folderAround(history.repo)
          ? " (or a turn's in the folder above)"
          : "";
    return [
      ...lines,
      {
        record,
        kind: "outside",
        message: some(namesOf(await listChanges(this.timeline.repo, patch)), 3) + doubt,
        patch,
      },
    ];
  }
}

export const plainLine = async (repo: Repo, record: SnapshotRecord): Promise<LogLine> => ({
  record,
  patch: await changesOf(repo, record),
});

/**
 * The latest turn or other change that touched a file; failing that, the latest snapshot. Dropping a turn's hunks is
 * part of reviewing it, and no step of its own. Nor are the edits by hand that it has saved.
 */
export async function latestLine(timeline: Timeline): Promise<LogLine | undefined> {
  const { repo } = timeline;
  const folder = new TurnFolder(timeline);
  const turns = new Map<TurnId | undefined, LogLine>();
  const ofDrops = new Set<string | undefined>();
  for await (const record of walkBack(repo, timeline.tip)) {
    const isDrop = record.kind === "undo" && record.takenBack?.hunks && record.takenBack.steps.length > 0;
    if (isDrop) ofDrops.add(record.safety);
    if (isDrop || ofDrops.has(record.id)) continue;
    for (const line of await folder.linesFor(record)) {
      if (
        line.patch.some(isKnownChange) ||
        (line.kind === "turn" && filesElsewhere(line.record.elsewhere).length > 0)
      )
        return line;
      if (line.kind === "turn") turns.set(turnIdOf(line.record), line);
    }
    // A turn that ended where it began is a step too.
    const emptied = record.kind === "call" ? turns.get(record.turn) : undefined;
    if (emptied && (await changesOf(repo, record)).length > 0) return emptied;
  }
  return timeline.tip && plainLine(repo, timeline.tip);
}

/** The latest snapshot that was taken for a turn. */
export async function latestOfTurn(timeline: Timeline): Promise<LogLine | undefined> {
  const { repo } = timeline;
  for (const { turn, commit } of (await TimelineIndex.read(timeline)).back())
    if (turn !== undefined) return plainLine(repo, await readSnapshot(repo, commit));
  return undefined;
}
