// What an operation did, in words. They are worked out when it is listed, so that no prompt is stored with it.
import { pathsOf } from "../os/paths.js";
import { readDetails } from "../snapshots/files/state.js";
import type { TakenBack } from "../snapshots/format/activity.js";
import { promptIdOf, turnOfCall, type TurnId } from "../snapshots/format/ids.js";
import { meaningOf } from "../snapshots/format/kinds.js";
import type { SnapshotRecord } from "../snapshots/format/snapshot.js";
import { findById } from "../snapshots/timeline/points.js";
import { count, firstLine, shorten, some } from "../text/words.js";
import { promptOf } from "./describe.js";
import type { History } from "./history.js";

async function titleOf(history: History, turn: TurnId): Promise<string> {
  const start = (await history.startOf(turn))?.first ?? (await findById(history.timeline, promptIdOf(turn)));
  if (!start) return `turn ${turn}`;
  const prompt = await promptOf(history.repo, { first: start });
  return `${start.agent === "run" ? "the command" : `${start.agent ?? "an agent"}'s turn`} ${prompt ? `"${shorten(firstLine(prompt), 60)}"` : turn}`;
}

async function subjectOf(
  history: History,
  record: SnapshotRecord,
  named: Omit<TakenBack, "edits">,
  otherwise: string,
): Promise<string> {
  const { steps, calls = [], paths, hunks } = named;
  const titles = await Promise.all([
    ...steps.slice(-3).map((turn) => titleOf(history, turn)),
    ...calls.slice(-3).map(async (call) => `one call of ${await titleOf(history, turnOfCall(call))}`),
  ]);
  const { touched } = await readDetails(history.repo, (await history.intervalOf(record.id))?.before.details);
  const part = hunks
    ? `${count(hunks.length, "hunk")} in ${some(pathsOf(touched), 3)} of `
    : paths
      ? `${some(paths, 3)} of `
      : "";
  return part + (titles.join(", ") || otherwise);
}

/** `isReversed` asks for what reversing it does. */
export async function describeOperation(
  history: History,
  record: SnapshotRecord,
  isReversed = false,
): Promise<string> {
  const { kind, takenBack, picked, target = "", scope = [] } = record;
  if (picked)
    return `${isReversed ? "Took back the pick of" : "Picked"} ${await subjectOf(history, record, picked, some(picked.points, 3))}${takenBack ? ` in place of ${await subjectOf(history, record, takenBack, "")}` : ""}`;
  if (takenBack) {
    // It also names the turns that --skip has passed.
    const isEdits = kind === "undo" && !takenBack.steps.some((turn) => promptIdOf(turn) === target);
    const named =
      kind === "undo" ? { ...takenBack, steps: isEdits ? [] : takenBack.steps.slice(-1) } : takenBack;
    return `${isReversed ? "Brought back" : "Took back"} ${await subjectOf(history, record, named, "edits outside any turn")}`;
  }
  const row = meaningOf(record).undo === "passed" ? history.index.find(target) : undefined;
  const next = row && history.index.at(row.position + 1);
  const reversed = next && (await history.snapshot(next));
  if (reversed?.safety === target) return describeOperation(history, reversed, !isReversed);
  const message = firstLine(record.message) + (scope.includes("hunks") ? ", in some hunks" : "");
  return isReversed ? `Reversed: ${message}` : message;
}
