// Two turns that tried the same thing, held against each other.
import { CheckpointError } from "../../errors.js";
import { isSameContent, type Change } from "../../snapshots/files/diff.js";
import { readDetails } from "../../snapshots/files/state.js";
import type { FileState, View } from "../../snapshots/files/view.js";
import { patchBetween } from "../../snapshots/patch/hunks.js";
import { resolvePoint } from "../../snapshots/timeline/points.js";
import { findTimeline } from "../../snapshots/timeline/timeline.js";
import type { StepInfo } from "../../turns/describe.js";
import { Standing } from "../../turns/standing.js";
import { findStep } from "../../turns/steps.js";
import { action } from "../action.js";
import { FILE_PAGE_FIELDS, pageOfFiles, type FilePage } from "../browse/files.js";
import { required, text } from "../fields.js";

export interface Attempt extends StepInfo {
  reply: string | null;
  /** It was made in this worktree. */
  isHere: boolean;
}

export interface Attempts extends FilePage {
  attempts: [Attempt, Attempt];
}

/** How the files that either turn changed differ between the ends of the two. */
export const compareAttempts = action(
  { first: required(text("A turn")), second: required(text("Another")), ...FILE_PAGE_FIELDS },
  async (repo, input): Promise<Attempts> => {
    const timeline = await findTimeline(repo);
    const read = async (
      point: string,
    ): Promise<{ attempt: Attempt; view: View; left: Map<string, FileState> }> => {
      const found = await findStep(timeline, (await resolvePoint(timeline, point)).snapshot, true);
      if (!found)
        throw new CheckpointError("no-turn", `${point} belongs to no agent's turn`, "pick one from the list");
      const { history, turn, step } = found;
      const { files, isLeft } = await new Standing(history).hunksOf(turn);
      const [whole, rest] = [await history.changesOf(turn), patchBetween(files, () => false, isLeft)];
      const versions = [
        ...whole.toReversed().map(({ path, before }) => [path, before] as const),
        ...(rest.length > 0 ? rest : whole).map(({ path, after }) => [path, after] as const),
      ];
      const reply = (await readDetails(repo, turn.end?.details)).reply ?? null;
      return {
        attempt: { ...step.info, reply, isHere: history.timeline.ref === timeline.ref },
        view: await history.viewAt(turn.last),
        left: new Map(versions),
      };
    };
    const [one, other] = [await read(input.first), await read(input.second)];
    const patch: Change[] = [];
    for (const path of [...new Set([...one.left.keys(), ...other.left.keys()])].sort()) {
      const [before, after] = [
        one.left.get(path) ?? (await one.view.at(path)),
        other.left.get(path) ?? (await other.view.at(path)),
      ];
      if (!isSameContent(before, after)) patch.push({ path, before, after, from: one.view, to: other.view });
    }
    return { attempts: [one.attempt, other.attempt], ...(await pageOfFiles(repo, [{ patch }], input)) };
  },
);
