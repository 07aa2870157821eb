// Finds the turn that `resume` carries on from, and what its agent needs to fork the conversation there.
import type { ForkPoint } from "../hosts/host.js";
import { turnIdOf, type SnapshotRecord } from "../snapshots/format/snapshot.js";
import type { Recorder } from "../snapshots/recorder.js";
import { findById } from "../snapshots/timeline/points.js";
import { allWorktrees } from "../snapshots/timeline/worktrees.js";
import { conversationFile } from "./conversation.js";
import { History, type Turn } from "./history.js";

/** The turn that a snapshot was taken for, and when the next one of its conversation began, in seconds. */
async function turnAt(
  preview: Recorder,
  record: SnapshotRecord,
): Promise<{ turn?: Turn | undefined; nextTime?: number | undefined }> {
  const history = await History.around(await preview.timeline(), record.id);
  const turn = await history?.turn(turnIdOf(record));
  const start = history?.index.find(turn?.first.id);
  const next =
    start &&
    [...history!.index.after(start)].find(
      ({ kind, agent, conversation }) =>
        kind === "prompt" && agent === start.agent && conversation === start.conversation,
    );
  return { turn, nextTime: next?.time };
}

/** The last snapshot of the turn that this one is part of, or else itself. */
export async function endOfTurnAt(preview: Recorder, record: SnapshotRecord): Promise<SnapshotRecord> {
  const { turn } = turnIdOf(record) === undefined ? {} : await turnAt(preview, record);
  return turn ? (turn.end ?? turn.last) : record;
}

/** `id` is any snapshot of a turn. Nothing if the agent gave its conversation no id. */
export async function forkPointOf(preview: Recorder, id: string): Promise<ForkPoint | undefined> {
  const record = await findById(await preview.timeline(), id);
  const { turn, nextTime } = record ? await turnAt(preview, record) : {};
  const { agent, conversation } = record ?? {};
  if (!turn || agent === undefined || conversation === undefined) return undefined;
  const file = conversationFile({ agent, conversation });
  const states = allWorktrees(preview.repo).flatMap(({ state }) => file.read(state) ?? []);
  return {
    conversation,
    transcript: (states.find(({ hostTurns }) => hostTurns.some(([, ours]) => ours === turn.id)) ?? states[0])
      ?.transcript,
    turn: states.flatMap(({ hostTurns }) => hostTurns).findLast(([, ours]) => ours === turn.id)?.[0],
    nextTurnAtMs: nextTime && nextTime * 1000,
  };
}
