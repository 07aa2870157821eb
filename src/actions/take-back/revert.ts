import { CheckpointError } from "../../errors.js";
import { isAmong } from "../../snapshots/files/databases.js";
import { newId } from "../../snapshots/format/ids.js";
import { isEmpty } from "../../snapshots/rollback/operation.js";
import { checkPredecessor, nothingToRevert, patchOfPoint } from "../../snapshots/rollback/revert.js";
import { resolvePoint } from "../../snapshots/timeline/points.js";
import { parentOfSnapshot } from "../../snapshots/timeline/timeline.js";
import { count, some } from "../../text/words.js";
import { describeStepInfo } from "../../turns/describe.js";
import { describeRefChange } from "../../turns/refs.js";
import { findStep, limitedTo, noTurnError } from "../../turns/steps.js";
import { leftBy, planTakeBack, planWithout, type TakeBack } from "../../turns/undo/plan.js";
import { checkTakeBack, leftAloneError } from "../../turns/undo/refusals.js";
import { action, type Input } from "../action.js";
import { flag, POINT } from "../fields.js";
import { changesFiles, partsLeftAlone, partsOfTurn, splitPaths, withParts } from "./parts.js";
import {
  changeFiles,
  reportOf,
  STEP_FIELDS,
  TAKE_BACK_FIELDS,
  takeBackOptions,
  withOptions,
  type StepResult,
} from "./step.js";

const FIELDS = {
  point: POINT,
  turn: flag("Take out the whole turn that this snapshot belongs to"),
  ...TAKE_BACK_FIELDS,
  ...STEP_FIELDS,
  force: flag(
    "Go ahead during a merge or rebase, and take back uncertain changes too; a file in conflict with a turn or call returns to what it was before that",
  ),
};

export type RevertInput = Input<typeof FIELDS>;

/** Takes out what one snapshot or call changed, or a whole turn, and keeps everything since. */
export const revert = action(FIELDS, (real, input): Promise<StepResult> => {
  const { inside, outside } = splitPaths(real, input.paths);
  const options = takeBackOptions(real, { ...input, paths: inside });
  return changeFiles(real, input, async (recorder, working) => {
    const { repo, calls } = recorder;
    const timeline = await recorder.timeline();
    const target = await resolvePoint(timeline, input.point);
    const { id, snapshot } = target;
    const command = `revert ${id}${input.turn ? " --turn" : ""}`;
    const label = {
      kind: "revert" as const,
      message: `Revert ${id}`,
      target: id,
      finish: withOptions(repo, command, options),
    };

    const found = await findStep(timeline, snapshot, input.turn ?? false, { calls, working });
    if (input.turn && !found) throw noTurnError(id);
    // Only a turn has files outside the worktree, so for anything else such a path is refused.
    if (found?.step.info.kind !== "turn") takeBackOptions(real, input);
    const { paths, hunks } = options;
    const step = found && limitedTo(found.step, paths);
    if (step?.info.kind === "call") checkPredecessor(snapshot!, await parentOfSnapshot(repo, snapshot!));
    const ofPoint = async (): Promise<TakeBack> => {
      const changes = (await patchOfPoint(repo, target)).filter(({ path }) => !paths || isAmong(path, paths));
      return {
        patch: changes,
        plan: await planWithout(repo, working, changes, { ...options, force: false }),
      };
    };
    const { patch, plan } = await (step
      ? planTakeBack(found.history, working, step, (part) => found.history.patchOf(part), options)
      : ofPoint());
    const what = step ? describeStepInfo(step.info) : id;
    if (!step && plan.conflicts.length > 0)
      throw new CheckpointError(
        "conflict",
        `nothing was changed, because later edits conflict with taking out ${id} in ${count(plan.conflicts.length, "file")}: ${some(plan.conflicts, 50)}`,
        "revert the later snapshots first; `git checkpoint log -- <path>` lists them",
      );
    const safety = newId();
    const parts =
      step?.info.kind === "turn"
        ? await partsOfTurn(real, found!.turn, { ...options, kind: "revert", safety, outside })
        : [];
    const hasParts = parts.some(changesFiles);
    if (!hasParts || plan.conflicts.length > 0) checkTakeBack(plan, what, command);
    const { refReports: refs, scope } = plan;
    if (isEmpty(plan) && !hasParts) {
      const leftAlone = await leftAloneError(
        repo,
        plan,
        what,
        step?.start ?? snapshot,
        "change the rest by hand",
      );
      const refusal = leftAlone ?? partsLeftAlone(parts, what, command);
      if (refusal) throw refusal;
      if (patch.length === 0 && !step) throw await nothingToRevert(timeline, target);
      if (patch.length === 0)
        throw new CheckpointError(
          "nothing-to-revert",
          `${what} left no saved file changed${refs.length > 0 ? `; it ${refs.map(describeRefChange).join(" and ")}` : ""}`,
          plan.canRestoreRefs
            ? `\`git checkpoint ${command} --head\` puts refs back`
            : "see what each call changed with `git checkpoint log --calls`",
        );
    }
    const takenBack =
      step?.info.kind === "turn"
        ? { steps: [found!.turn.id], edits: [], paths, hunks, left: leftBy(plan) }
        : undefined;
    return withParts(
      { plan, label: { ...label, safety, scope, takenBack }, ...(step && { report: reportOf(step, plan) }) },
      parts,
    );
  });
});
