// Chooses the turns that a commit takes.
import { CheckpointError, usageError } from "../../errors.js";
import { explainSkipped } from "../../snapshots/files/skip-reasons.js";
import type { State } from "../../snapshots/files/state.js";
import { isListed } from "../../snapshots/files/summary.js";
import type { Skipped } from "../../snapshots/format/details.js";
import type { TurnId } from "../../snapshots/format/ids.js";
import { findPoint, resolvePoint } from "../../snapshots/timeline/points.js";
import { outerHistories } from "../authorship/outer.js";
import { describeStepInfo, turnInfo } from "../describe.js";
import type { History } from "../history.js";
import type { Standing, TurnHunks } from "../standing.js";
import { findStep } from "../steps.js";
import { latestTurns, turnsSinceClean, uncommittedPaths, type LocalTurn } from "./candidates.js";
import { turnsFromAbove } from "./from-above.js";

/** With none of these, it is the latest turn that changed a file. */
export interface Choice {
  points?: readonly string[] | undefined;
  agent?: string | undefined;
  ofConversation?: string | undefined;
}

const hasWork = ({ files, isLeft }: TurnHunks): boolean =>
  files.some((file) => file.changes.some(isListed) && file.hunks.some((hunk) => isLeft(hunk, file)));

/** Each list is oldest first, and so is the result. */
function inOrder(own: readonly LocalTurn[], above: readonly LocalTurn[]): LocalTurn[] {
  const all = [...own];
  for (const other of above) {
    const at = all.findIndex((one) => own.includes(one) && one.turn.last.time > other.turn.last.time);
    all.splice(at === -1 ? all.length : at, 0, other);
  }
  return all;
}

/** `points` may name snapshots of this place, or of one `above` it. */
async function turnsNamed(
  history: History,
  points: readonly string[],
  above: readonly LocalTurn[],
): Promise<LocalTurn[]> {
  const wanted = new Set<TurnId>();
  for (const typed of points) {
    let { timeline } = history;
    for (const other of (await findPoint(timeline, typed)) ? [] : await outerHistories(history.repo))
      if (await findPoint(other.timeline, typed)) timeline = other.timeline;
    const { id, snapshot } = await resolvePoint(timeline, typed);
    const found = await findStep(timeline, snapshot, true);
    if (!found)
      throw new CheckpointError(
        "no-turn",
        `${id} belongs to no agent's turn`,
        "commit your own edits with git",
      );
    if (timeline !== history.timeline && !above.some(({ turn }) => turn.id === found.turn.id))
      throw await nothingToCommit([found], []);
    wanted.add(found.turn.id);
  }
  const fromAbove = above.filter(({ turn }) => wanted.delete(turn.id));
  const own: LocalTurn[] = [];
  for await (const candidate of latestTurns(history)) {
    if (wanted.delete(candidate.turn.id)) own.unshift(candidate);
    if (wanted.size === 0) break;
  }
  for (const id of wanted)
    throw new CheckpointError(
      "other-worktree",
      `turn ${id} was made in another worktree`,
      `commit it there, or bring it here first with \`git checkpoint pick ${id}\``,
    );
  return inOrder(own, fromAbove);
}

export async function chosenTurns(standing: Standing, working: State, input: Choice): Promise<LocalTurn[]> {
  const { history } = standing;
  const { points = [], agent, ofConversation } = input;
  const uncommitted = await uncommittedPaths(history.repo, working);
  const above = (await turnsFromAbove(history.repo, uncommitted)).reverse();
  const isTheirs = ({ turn: { first } }: LocalTurn): boolean =>
    (agent === undefined || first.agent === agent.toLowerCase()) &&
    (ofConversation === undefined || first.conversation === ofConversation);
  if (agent !== undefined || ofConversation !== undefined) {
    if (points.length > 0)
      throw usageError(
        "--agent and --conversation choose the turns themselves",
        "leave out the points, or the flag",
      );
    return inOrder(await turnsSinceClean(history, uncommitted), above).filter(isTheirs);
  }
  if (points.length > 0) return turnsNamed(history, points, above);
  const latestAbove = above.filter(({ hunks }) => hasWork(hunks!)).slice(-1);
  for await (const candidate of latestTurns(history))
    if (hasWork(await standing.hunksOf(candidate.turn, candidate.history)))
      return inOrder([candidate], latestAbove).slice(-1);
  return latestAbove;
}

export async function nothingToCommit(
  chosen: readonly LocalTurn[],
  skipped: readonly Skipped[],
): Promise<CheckpointError> {
  const what =
    chosen.length === 1
      ? describeStepInfo(await turnInfo(chosen[0]!.history.repo, chosen[0]!.turn))
      : "those turns";
  const left = skipped.length > 0 ? `; left out: ${explainSkipped(skipped).join("; ")}` : "";
  return new CheckpointError(
    "nothing-to-commit",
    chosen.length === 0
      ? "no such turn has uncommitted changes"
      : `nothing of ${what} is left to commit${left}`,
    skipped.some(({ reason }) => reason === "uncertain")
      ? "to commit an uncertain file, add --uncertain"
      : "`git checkpoint log` lists the turns, and `git status` what is uncommitted",
  );
}
