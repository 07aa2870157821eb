import { CheckpointError } from "../../errors.js";
import { isWithinAny } from "../../os/paths.js";
import type { WorkingTree } from "../../snapshots/capture/capture.js";
import { resolvePoint, type Point } from "../../snapshots/timeline/points.js";
import type { Recorder } from "../../snapshots/recorder.js";
import { planTakeOutAll } from "../../snapshots/rollback/nested-steps.js";
import { changeOf, nothingToRevert, startOf } from "../../snapshots/rollback/revert.js";
import { filesOf, isEmpty } from "../../snapshots/rollback/step.js";
import { explainSkipped } from "../../snapshots/files/skip-reasons.js";
import { count, shellWord, some } from "../../text/words.js";
import { turnIdOf } from "../../turns/authors.js";
import { describeStepInfo } from "../../turns/describe.js";
import { describeRefChange } from "../../turns/refs.js";
import { stretchWith } from "../../turns/stretch.js";
import {
  checkTakeBack,
  planIgnoredFor,
  planTakeBack,
  type TakeBack,
  type TakeBackOptions,
} from "../../turns/take-back.js";
import { workAt } from "../../turns/work.js";
import { action, type Input } from "../action.js";
import { flag } from "../fields.js";
import { POINT } from "../shared-fields.js";
import { STEP_FIELDS, TAKE_BACK_FIELDS, takeBackOptions, takeStep, type StepResult } from "./step.js";

const FIELDS = {
  point: POINT,
  turn: flag("Take out the whole turn that this snapshot belongs to"),
  ...TAKE_BACK_FIELDS,
  ...STEP_FIELDS,
  force: flag(
    "Go ahead during a merge or rebase; a file in conflict with a turn or call returns to what it was before that",
  ),
};

export type RevertInput = Input<typeof FIELDS>;

/** For a snapshot or a commit whose changes have no recorded authors: all of them go. */
async function planWhole(
  recorder: Recorder,
  working: WorkingTree,
  target: Point,
  { paths, ignored }: TakeBackOptions,
): Promise<Pick<TakeBack, "plan" | "scope">> {
  const { repo } = recorder;
  const timeline = await recorder.timeline();
  const change = await changeOf(repo, timeline, target);
  const shares = [{ ...change, covers: (path: string) => !paths || isWithinAny(path, paths) }];
  const plan = await planTakeOutAll(recorder, working, shares);
  plan.ignored = await planIgnoredFor(repo, working, shares, true, ignored);
  if (plan.changed === 0 && isEmpty(plan)) throw await nothingToRevert(repo, timeline, target, change);
  if (plan.conflicts.length > 0) {
    throw new CheckpointError(
      "conflict",
      `nothing was changed, because later edits conflict with taking out ${target.id} in ${count(plan.conflicts.length, "file")}: ${some(plan.conflicts, 50)}`,
      "revert the later snapshots first; `git checkpoint log -- <path>` lists them",
    );
  }
  return { plan, scope: plan.nested?.length ? ["code", "nested"] : ["code"] };
}

/** Takes out what one snapshot or call changed, or a whole turn, and keeps everything since. */
export const revert = action(FIELDS, (real, input): Promise<StepResult> => {
  const options = takeBackOptions(real, input);
  return takeStep(real, input, async (recorder, working) => {
    const { repo, calls } = recorder;
    const timeline = await recorder.timeline();
    const target = await resolvePoint(repo, timeline, input.point);
    const { id, snapshot } = target;
    const command = `revert ${id}${input.turn ? " --turn" : ""}`;
    const limits = options.paths ? ["-C", repo.root, "--", ...options.paths.map((path) => path || ".")] : [];
    const flags = (["head", "index", "ignored", "force"] as const).flatMap((name) =>
      input[name] ? `--${name}` : [],
    );
    const label = {
      kind: "revert" as const,
      message: `Revert ${id}`,
      target: id,
      finish: [command, ...flags, ...limits.map(shellWord)].join(" "),
    };

    const mayBeOfTurn = snapshot && (input.turn || turnIdOf(snapshot) !== undefined);
    const stretch = mayBeOfTurn
      ? await stretchWith(repo, timeline, { calls, working, conversation: input.conversation }, snapshot)
      : undefined;
    const found = stretch && (await workAt(stretch, snapshot!, input.turn ?? false));
    if (input.turn && !found)
      throw new CheckpointError("no-turn", `${id} belongs to no agent's turn`, "leave out --turn");
    const takenBack =
      found?.work.info.kind === "turn" ? { steps: [found.turn.id], paths: options.paths } : undefined;
    if (
      !found ||
      !(input.turn || found.turn.hasCalls || found.turn.spans.some(({ after }) => after.writers))
    ) {
      const { plan, scope } = await planWhole(recorder, working, target, options);
      return { plan, label: { ...label, scope, takenBack }, report: found && { step: found.work.info } };
    }
    const { work } = found;
    if (work.info.kind === "call") await startOf(repo, timeline, snapshot!);
    const takeBack = await planTakeBack(recorder, working, stretch, work, options);
    const { plan, scope, refs, staged } = takeBack;
    checkTakeBack(takeBack, describeStepInfo(work.info), command);
    if (plan.changed === 0 && isEmpty(plan)) {
      const did = [
        ...refs.map(describeRefChange),
        ...explainSkipped(filesOf(plan).skipped).map((line) => `changed ${line}`),
      ];
      const hint =
        refs.length > 0
          ? `\`git checkpoint ${command} --head\` puts refs back`
          : "see what each call changed with `git checkpoint log --calls`";
      throw new CheckpointError(
        "nothing-to-revert",
        `${describeStepInfo(work.info)} left no saved file changed${did.length > 0 ? `; it ${did.join(" and ")}` : ""}`,
        hint,
      );
    }
    return { plan, label: { ...label, scope, takenBack }, report: { step: work.info, refs, staged } };
  });
});
