// Finds the turn that `resume` carries on from, and what its agent needs to fork the conversation there.
import type { ForkPoint } from "../hosts/host.js";
import type { SnapshotRecord } from "../snapshots/format/snapshot.js";
import { findById } from "../snapshots/timeline/points.js";
import { allWorktrees } from "../snapshots/timeline/worktrees.js";
import type { Recorder } from "../snapshots/recorder.js";
import { endOf, turnIdOf, type Turn } from "./authors.js";
import { conversationFile } from "./conversation.js";
import { lastSnapshotOf } from "./describe.js";
import { stretchWith } from "./stretch.js";

/** The turn that a snapshot was taken for, and the one that followed it in its conversation. */
async function turnsAt(preview: Recorder, record: SnapshotRecord): Promise<Turn[]> {
  const stretch = await stretchWith(preview.repo, await preview.timeline(), { calls: preview.calls }, record);
  const own = [...(stretch?.turns.values() ?? [])].filter(
    ({ snapshots: [first] }) => first!.agent === record.agent && first!.conversation === record.conversation,
  );
  const at = own.findIndex(({ id }) => id === turnIdOf(record));
  return at === -1 ? [] : own.slice(at, at + 2);
}

/** The last snapshot of the turn that this one is part of, or else itself. */
export async function endOfTurnAt(preview: Recorder, record: SnapshotRecord): Promise<SnapshotRecord> {
  const [turn] = turnIdOf(record) === undefined ? [] : await turnsAt(preview, record);
  return turn ? (endOf(turn) ?? lastSnapshotOf(turn)) : record;
}

/** `id` is any snapshot of a turn. Nothing if the agent gave its conversation no id. */
export async function forkPointOf(preview: Recorder, id: string): Promise<ForkPoint | undefined> {
  const record = await findById(preview.repo, await preview.timeline(), id);
  const [turn, next] = record ? await turnsAt(preview, record) : [];
  const { agent, conversation } = record ?? {};
  if (!turn || agent === undefined || conversation === undefined) return undefined;
  const file = conversationFile({ agent, conversation });
  const states = allWorktrees(preview.repo).flatMap(({ state }) => file.read(state) ?? []);
  return {
    conversation,
    transcript: (states.find((state) => state.outline?.includes(turn.id)) ?? states[0])?.transcript,
    turn: states.flatMap(({ hostTurns }) => hostTurns).findLast(([, ours]) => ours === turn.id)?.[0],
    nextTurnAtMs: next && Date.parse(next.snapshots[0]!.time),
  };
}
