// All that the page shows of one turn.
import { CheckpointError } from "../../errors.js";
import { explainSkipped, skippedAt } from "../../snapshots/files/skip-reasons.js";
import { readDetails } from "../../snapshots/files/state.js";
import { allWriters, filesElsewhere } from "../../snapshots/format/activity.js";
import type { CallId, SnapshotId } from "../../snapshots/format/ids.js";
import { uncertainPaths } from "../../snapshots/patch/patch.js";
import { resolvePoint } from "../../snapshots/timeline/points.js";
import { rootOf } from "../../snapshots/timeline/worktrees.js";
import { authorsIn, type Author, type Interval } from "../../turns/authors.js";
import { describeStepInfo, elsewhereOf, messagesOf, snapshotOfCall, turnInfo } from "../../turns/describe.js";
import { madeBy, type History, type Turn } from "../../turns/history.js";
import { summaryOf } from "../../turns/listing.js";
import { describeRefChange } from "../../turns/refs.js";
import { findStep, stepAt } from "../../turns/steps.js";
import { previewAction } from "../action.js";
import { POINT, text } from "../fields.js";
import { FILE_PAGE_FIELDS, pageOfFiles, type ChangeList, type FilePage } from "./files.js";

export interface ShownCall {
  /** Its snapshot. Null if it changed nothing. */
  id: string | null;
  /** The snapshot that holds the files as they were when it began. */
  before: string;
  tool: string;
  command: string | null;
  failed: boolean;
  discarded: boolean;
}

export interface TurnView extends FilePage {
  /** The snapshots from before and after it. */
  from: string;
  to: string;
  /** The id of its prompt, and the top of its worktree if that is still there. */
  turn: string;
  folder: string | null;
  isHere: boolean;
  agent: string | null;
  time: string;
  branch: string | null;
  session: string | null;
  /** Such as `3 calls, interrupted`. */
  summary: string;
  prompt: string | null;
  reply: string | null;
  /** What the user wrote while it ran. */
  messages: string[];
  calls: ShownCall[];
  /** What it did to branches and the stash. */
  refs: string[];
  /** The paths that someone else may have changed. */
  uncertain: string[];
  skipped: string[];
  /** The files outside this repository that it changed. */
  elsewhere: string[];
}

/** `intervals` reach from the turn's start to its last call. */
function callsOf(turn: Turn, intervals: readonly Interval[]): ShownCall[] {
  const starts = new Map<CallId, SnapshotId>();
  for (const { before, after } of intervals) {
    const calls = [after.kind === "call" ? (after.call ?? []) : [], after.earlierCalls ?? []].flat();
    for (const id of [...allWriters(after), ...calls.map((call) => call.id)])
      if (!starts.has(id)) starts.set(id, before.id);
  }
  return turn.calls.map(({ id, tool, command = null, failed = false, discarded = false }) => ({
    id: snapshotOfCall(turn, id),
    before: starts.get(id) ?? turn.last.id,
    tool,
    command,
    failed,
    discarded,
  }));
}

async function describeAuthor(history: History, author: Author): Promise<string> {
  const turn = author.type === "turn" && (await history.turn(author.turns[0]));
  if (turn) return describeStepInfo(await turnInfo(history.repo, turn));
  if (author.type === "move") return "git, with a pull, a merge, a switch or the like";
  if (author.type === "outside") return "a person or another program";
  return author.type === "operation" ? "a rollback, an undo or a revert" : "another turn, or a person";
}

/** What everyone else changed in these intervals. */
async function changesOfOthers(
  history: History,
  turn: Turn,
  intervals: readonly Interval[],
): Promise<ChangeList[]> {
  const keyOf = ({ type, turns }: Author): string => [type, ...turns].join();
  const others = intervals.flatMap(authorsIn).filter((author) => !madeBy(turn)(author));
  const lists: ChangeList[] = [];
  for (const [key, author] of new Map(others.map((author) => [keyOf(author), author]))) {
    const covers = (other: Author): boolean => keyOf(other) === key;
    const patch = await history.patchOf({
      intervals: intervals.filter((interval) => authorsIn(interval).some(covers)),
      covers,
    });
    lists.push({ patch, by: await describeAuthor(history, author) });
  }
  return lists;
}

/** The turn that a snapshot belongs to. Its own files come first, and then those that others changed meanwhile. */
export const turnView = previewAction(
  {
    point: POINT,
    call: text("The snapshot of one of its calls, to list only what that changed"),
    ...FILE_PAGE_FIELDS,
  },
  async (preview, input): Promise<TurnView> => {
    const { repo } = preview;
    const timeline = await preview.timeline();
    const { id, snapshot } = await resolvePoint(timeline, input.point);
    const found = await findStep(timeline, snapshot, true);
    if (!found)
      throw new CheckpointError("no-turn", `${id} belongs to no agent's turn`, "pick one from the list");
    const { history, turn, step: whole } = found;
    const { first, last } = turn;
    const call = turn.snapshots.find((record) => record.id === input.call);
    const step = (call && (await stepAt(history, call, false))?.step) ?? whole;
    const [from, to] = [history.positionOf(first.id)!, history.positionOf(last.id)!];
    const intervals = await history.intervalsAt(Array.from({ length: to - from }, (_, at) => from + at + 1));
    const patch = await history.patchOf(step);
    const others = step === whole ? await changesOfOthers(history, turn, intervals) : [];
    return {
      from: whole.start.id,
      to: last.id,
      turn: turn.id,
      folder: rootOf(repo, history.timeline.ref) ?? null,
      isHere: history.timeline.ref === timeline.ref,
      agent: whole.info.agent,
      time: whole.info.time,
      branch: last.branch,
      session: last.session,
      summary: summaryOf(turn),
      prompt: whole.info.prompt,
      reply: (await readDetails(repo, turn.end?.details)).reply ?? null,
      messages: await messagesOf(repo, turn),
      calls: callsOf(turn, [...intervals, ...turn.intervals]),
      refs: step.intervals
        .flatMap(({ mover, after }) => (madeBy(turn)(mover) === true ? (after.refs ?? []) : []))
        .map(describeRefChange),
      uncertain: uncertainPaths(patch),
      elsewhere: filesElsewhere(elsewhereOf(turn)),
      skipped: explainSkipped(skippedAt(repo, (await history.viewAt(last)).state.details)),
      ...(await pageOfFiles(repo, [{ patch }, ...others], input)),
    };
  },
);
