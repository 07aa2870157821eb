// A step is one author's work: a turn, a call, or edits outside any recorded turn.
import { CheckpointError } from "../errors.js";
import { isAmong } from "../snapshots/files/databases.js";
import { allWriters, type Call } from "../snapshots/format/activity.js";
import { turnIdOf, type SnapshotRecord } from "../snapshots/format/snapshot.js";
import type { Timeline } from "../snapshots/timeline/timeline.js";
import { isThinned } from "./authors.js";
import type { Covers, Selection } from "./changes.js";
import { turnInfo, type StepInfo } from "./describe.js";
import { History, madeBy, type Now, type Turn } from "./history.js";

export interface Step extends Selection {
  info: StepInfo;
  /** The snapshot from before it. */
  start: SnapshotRecord;
  /** Those of its turn. */
  calls: readonly Call[];
  /** Whether what git's moves brought goes with it. Default: only if that is all it did, or HEAD goes back too. */
  takesMoves?: boolean;
  /** Set if it is limited to some paths: the step before that. */
  unlimited?: Step;
}

export async function stepOfTurn({ repo }: History, turn: Turn): Promise<Step> {
  const { first, intervals } = turn;
  const start = first.kind === "prompt" ? first : (intervals[0]?.before ?? first);
  return { info: await turnInfo(repo, turn), intervals, covers: madeBy(turn), start, calls: turn.calls };
}

/** What an id stands for in `revert` and `show`: a whole turn, one call, or neither. */
export async function stepAt(
  history: History,
  record: SnapshotRecord,
  wholeTurn: boolean,
): Promise<{ turn: Turn; step: Step } | undefined> {
  const turn = await history.turn(
    turnIdOf(record) ?? (wholeTurn ? (await history.intervalOf(record.id))?.rest.turns[0] : undefined),
  );
  if (!turn) return undefined;
  const step = await stepOfTurn(history, turn);
  if (wholeTurn || record.kind === "turn") return { turn, step };
  if (record.kind !== "call" || !record.call) return undefined;
  const { id } = record.call;
  const intervals = turn.intervals.filter(({ after }) => allWriters(after).includes(id));
  const info = { ...step.info, kind: "call", id: record.id, time: record.time };
  // Where the calls before it were pruned, it stands for them too.
  const covers: Covers = (author, path, interval) =>
    (isThinned(interval) || (author.calls?.includes(id) ?? false)) && step.covers(author, path, interval);
  return { turn, step: { ...step, info, intervals, covers, start: intervals[0]?.before ?? record } };
}

export interface FoundStep {
  /** That of the worktree in which it was made. */
  history: History;
  turn: Turn;
  step: Step;
}

/** Like `stepAt`, for a snapshot of any worktree. */
export async function findStep(
  timeline: Timeline,
  record: SnapshotRecord | undefined,
  wholeTurn: boolean,
  now?: Now,
): Promise<FoundStep | undefined> {
  const mayBeStep = record && (wholeTurn || record.kind === "call" || record.kind === "turn");
  const history = mayBeStep ? await History.around(timeline, record.id, now) : undefined;
  const found = history && (await stepAt(history, record!, wholeTurn));
  return found && { history, ...found };
}

export const noTurnError = (id: string): CheckpointError =>
  new CheckpointError("no-turn", `${id} belongs to no agent's turn`, "leave out --turn");

export const limitedTo = (step: Step, paths: readonly string[] | undefined): Step =>
  paths
    ? {
        ...step,
        unlimited: step.unlimited ?? step,
        covers: (author, path, interval) => isAmong(path, paths) && step.covers(author, path, interval),
      }
    : step;
