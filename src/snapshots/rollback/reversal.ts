// Finds the step that `undo` or `redo` reverses exactly, from the safety snapshot that it took.
import type { Repo } from "../../git/repo.js";
import type { SnapshotRecord } from "../format/snapshot.js";
import { parseScope, type Scope } from "../format/kinds.js";
import { findById } from "../timeline/points.js";
import { stateOf, type State } from "../files/state.js";
import { parentOf, type Timeline } from "../timeline/timeline.js";
import { unfinishedStep } from "./journal.js";

export interface Reversal {
  /** The safety snapshot. */
  to: SnapshotRecord;
  /** The snapshot of the step's result. Missing if it was cut short. */
  step: SnapshotRecord | undefined;
  scope: readonly Scope[];
}

async function lookUp(
  repo: Repo,
  timeline: Timeline,
  from: SnapshotRecord,
  id: string | undefined,
): Promise<SnapshotRecord | undefined> {
  const parent = await parentOf(repo, from);
  return id === undefined ? undefined : parent?.id === id ? parent : findById(repo, timeline, id);
}

export async function reversalOf(
  repo: Repo,
  timeline: Timeline,
  step: SnapshotRecord,
): Promise<Reversal | undefined> {
  const to = await lookUp(repo, timeline, step, step.safety);
  return to && { to, step, scope: step.scope ?? ["code"] };
}

/** A step that was cut short has no result snapshot, so it is read from the journal. */
export async function findUnfinished(repo: Repo, timeline: Timeline): Promise<Reversal | undefined> {
  const unfinished = unfinishedStep(repo);
  const to = unfinished && (await findById(repo, timeline, unfinished.safety));
  return to && { to, step: undefined, scope: parseScope(unfinished.scope) };
}

/**
 * The latest undo, unless project files have changed since. A redo snapshot names the snapshot that it returned
 * to, and the search carries on from there.
 */
export async function findRedo(
  repo: Repo,
  timeline: Timeline,
  working: State,
  differs: (snapshot: SnapshotRecord, state: State, newer: State) => Promise<boolean>,
): Promise<Reversal | undefined> {
  let newer: State | undefined = working;
  for (let record = timeline.tip; record;) {
    const state = await stateOf(repo, record);
    if (newer && (await differs(record, state, newer))) return undefined;
    if (record.kind === "undo") return reversalOf(repo, timeline, record);
    if (record.kind === "redo")
      [record, newer] = [await lookUp(repo, timeline, record, record.target), undefined];
    else if (record.safety !== undefined) return undefined;
    else [record, newer] = [await parentOf(repo, record), state];
  }
  return undefined;
}
