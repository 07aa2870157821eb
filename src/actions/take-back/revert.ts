import { CheckpointError } from "../../errors.js";
import type { WorkingTree } from "../../snapshots/capture/capture.js";
import { isAmong } from "../../snapshots/files/databases.js";
import type { TakenBack } from "../../snapshots/format/activity.js";
import { newId } from "../../snapshots/format/ids.js";
import type { Scope } from "../../snapshots/format/kinds.js";
import { HunkIds } from "../../snapshots/patch/hunk-ids.js";
import { splitPatch, type SplitChange } from "../../snapshots/patch/hunks.js";
import type { Patch } from "../../snapshots/patch/patch.js";
import type { Recorder } from "../../snapshots/recorder.js";
import { isEmpty } from "../../snapshots/rollback/operation.js";
import { checkPredecessor, nothingToRevert, patchOfPoint } from "../../snapshots/rollback/revert.js";
import { resolvePoint, type Point } from "../../snapshots/timeline/points.js";
import { parentOfSnapshot, type Timeline } from "../../snapshots/timeline/timeline.js";
import { count, some } from "../../text/words.js";
import { describeStepInfo } from "../../turns/describe.js";
import { History } from "../../turns/history.js";
import { describeRefChange } from "../../turns/refs.js";
import { Standing, type TurnHunks } from "../../turns/standing.js";
import { findStep, limitedTo, noTurnError, type FoundStep, type Step } from "../../turns/steps.js";
import { chooseHunks, isByHunk, planWithoutHunks } from "../../turns/undo/by-hunk.js";
import { leftBy, planTakeBack, planWithout, type TakeBack } from "../../turns/undo/plan.js";
import { checkTakeBack, leftAloneError } from "../../turns/undo/refusals.js";
import { Undone } from "../../turns/undo/undone.js";
import { action, type Input } from "../action.js";
import { flag, internal, POINT } from "../fields.js";
import { changesFiles, partsLeftAlone, partsOfTurn, splitPaths, withParts } from "./parts.js";
import {
  changeFiles,
  checkHunks,
  hunkReport,
  reportOf,
  STEP_FIELDS,
  TAKE_BACK_FIELDS,
  takeBackOptions,
  withOptions,
  type Planned,
  type StepResult,
} from "./step.js";

const FIELDS = {
  point: POINT,
  turn: flag("Take out the whole turn that this snapshot belongs to"),
  ...TAKE_BACK_FIELDS,
  laterTurns: internal<readonly string[]>("More turns that `hunks` may name, oldest first"),
  ...STEP_FIELDS,
  force: flag(
    "Go ahead during a merge or rebase, and take back uncertain changes too; a file in conflict with a turn or call returns to what it was before that",
  ),
};

export type RevertInput = Input<typeof FIELDS>;

/** The hunks of a turn, a call or any other point, for taking them back. */
async function hunksAt(
  standing: Standing,
  point: Point,
  found: FoundStep | undefined,
  paths: readonly string[] | undefined,
): Promise<TurnHunks> {
  const { repo } = standing.history;
  const isWanted = ({ path, oldPath }: SplitChange): boolean =>
    !paths || isAmong(path, paths) || isAmong(oldPath, paths);
  if (found?.step.info.kind === "turn") {
    const { files, isLeft } = await standing.hunksOf(found.turn, found.history);
    if (files.length > 0 || standing.history.index.find(point.id))
      return { files: files.filter(isWanted), isLeft };
  }
  const patch = await (found ? found.history.patchOf(found.step) : patchOfPoint(repo, point));
  return { files: (await splitPatch(repo, patch)).filter(isWanted), isLeft: () => true };
}

async function revertHunks(
  { repo, calls }: Recorder,
  timeline: Timeline,
  working: WorkingTree,
  points: readonly Point[],
  options: RevertInput,
): Promise<Pick<Planned, "plan" | "report"> & { scope: Scope[]; takenBack: TakenBack | undefined }> {
  const standing = new Standing(await History.read(timeline, { calls, working }));
  const all: (TurnHunks & { found: FoundStep | undefined })[] = [];
  for (const point of points) {
    const found = await findStep(
      timeline,
      point.snapshot,
      options.turn || point.snapshot?.kind === "prompt",
      { calls, working },
    );
    all.push({ ...(await hunksAt(standing, point, found, options.paths)), found });
  }
  const tests = new Map(all.flatMap(({ files, isLeft }) => files.map((file) => [file, isLeft])));
  const left: TurnHunks = { files: [...tests.keys()], isLeft: (hunk, file) => tests.get(file)!(hunk, file) };
  const step = all[0]!.found?.step;
  const ids = new HunkIds(timeline);
  const choice = await chooseHunks(
    ids,
    left.files,
    left.isLeft,
    options,
    step ? describeStepInfo(step.info) : points[0]!.id,
  );
  const { plan } = await planWithoutHunks(repo, working, left, choice, options);
  checkHunks(plan);
  const steps = all.flatMap(({ found }) => (found?.step.info.kind === "turn" ? found.turn.id : []));
  return {
    plan,
    scope: plan.scope,
    takenBack: steps.length > 0 ? { steps, edits: [], hunks: choice.keys, left: leftBy(plan) } : undefined,
    report: step ? reportOf(step, plan) : hunkReport(plan),
  };
}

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

    if (isByHunk(input)) {
      const later = await Promise.all((input.laterTurns ?? []).map((turn) => resolvePoint(timeline, turn)));
      const { scope, takenBack, ...planned } = await revertHunks(
        recorder,
        timeline,
        working,
        [target, ...later],
        { ...input, ...takeBackOptions(real, input) },
      );
      return { ...planned, label: { ...label, scope, takenBack } };
    }
    const found = await findStep(timeline, snapshot, input.turn ?? false, { calls, working });
    if (input.turn && !found) throw noTurnError(id);
    // Only a turn has files outside the worktree, so for anything else such a path is refused.
    if (found?.step.info.kind !== "turn") takeBackOptions(real, input);
    const { paths } = options;
    const step = found && limitedTo(found.step, paths);
    if (step?.info.kind === "call") checkPredecessor(snapshot!, await parentOfSnapshot(repo, snapshot!));
    const ofPoint = async (): Promise<TakeBack> => {
      const changes = (await patchOfPoint(repo, target)).filter(({ path }) => !paths || isAmong(path, paths));
      return {
        patch: changes,
        plan: await planWithout(repo, working, changes, { ...options, force: false }),
      };
    };
    const patchOf = async (part: Step): Promise<Patch> => {
      const { history, turn } = found!;
      const undone = await new Undone(history, true).reach(history.positionOf(turn.first.id)!);
      const isOwnTurn = part.info.kind === "turn" && history.timeline.ref === timeline.ref;
      if (!isOwnTurn) return history.patchOf(part);
      const key = { turn: turn.id };
      const covers: Step["covers"] = (author, path, interval) =>
        undone.remains(key, interval, path) && part.covers(author, path, interval);
      const rest = await undone.withoutHunks(key, await history.patchOf({ ...part, covers }));
      return rest.length > 0 ? rest : history.patchOf(part);
    };
    const { patch, plan } = await (step
      ? planTakeBack(found.history, working, step, patchOf, options)
      : ofPoint());
    const what = step ? describeStepInfo(step.info) : id;
    if (!step && plan.conflicts.length > 0)
      throw new CheckpointError(
        "conflict",
        `nothing was changed, because later edits conflict with taking out ${id} in ${count(plan.conflicts.length, "file")}: ${some(plan.conflicts, 50)}`,
        "revert the later snapshots first, which `git checkpoint log -- <path>` lists; --merge leaves conflict markers",
      );
    const safety = newId();
    const parts =
      step?.info.kind === "turn"
        ? await partsOfTurn(real, found!.history, found!.turn, {
            ...options,
            kind: "revert",
            safety,
            outside,
          })
        : [];
    const hasParts = parts.some(changesFiles);
    if (!hasParts || plan.conflicts.length > 0) checkTakeBack(plan, what, command, paths);
    const { refReports: refs, scope } = plan;
    if (isEmpty(plan) && !hasParts && plan.unmerged.length === 0) {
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
    const named =
      step?.info.kind === "turn"
        ? { steps: [found!.turn.id] }
        : { steps: [], calls: step && [snapshot!.call!.id] };
    const takenBack = step && { ...named, edits: [], paths, left: leftBy(plan) };
    return withParts(
      {
        plan,
        label: { ...label, safety, scope, takenBack },
        report: step ? reportOf(step, plan) : hunkReport(plan),
      },
      parts,
    );
  });
});
