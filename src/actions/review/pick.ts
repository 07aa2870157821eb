// Applies turns or calls here, from any worktree or from before an undo.
import { CheckpointError, usageError } from "../../errors.js";
import { worktreePath, type Repo } from "../../git/repo.js";
import { compareText } from "../../os/paths.js";
import { isAmong } from "../../snapshots/files/databases.js";
import { isSameContent } from "../../snapshots/files/diff.js";
import { explainSkipped } from "../../snapshots/files/skip-reasons.js";
import { View } from "../../snapshots/files/view.js";
import { filesElsewhere, type Picked } from "../../snapshots/format/activity.js";
import { planPatch, type PatchPlan } from "../../snapshots/patch/apply.js";
import { HunkIds } from "../../snapshots/patch/hunk-ids.js";
import {
  patchBetween,
  splitPatch,
  versionWith,
  type HunkTest,
  type SplitChange,
} from "../../snapshots/patch/hunks.js";
import { inverted, type Patch, type PatchChange } from "../../snapshots/patch/patch.js";
import { isEmpty } from "../../snapshots/rollback/operation.js";
import { patchOfPoint } from "../../snapshots/rollback/revert.js";
import { resolvePoint, type Point } from "../../snapshots/timeline/points.js";
import { rootOf } from "../../snapshots/timeline/worktrees.js";
import { some } from "../../text/words.js";
import { describeStepInfo, elsewhereOf, pathLimit, type StepInfo } from "../../turns/describe.js";
import { History } from "../../turns/history.js";
import { Standing } from "../../turns/standing.js";
import { findStep, noTurnError, type FoundStep } from "../../turns/steps.js";
import { chooseHunks, isByHunk } from "../../turns/undo/by-hunk.js";
import { leftBy } from "../../turns/undo/plan.js";
import { UncertainAuthor } from "../../turns/undo/refusals.js";
import { action, type Input } from "../action.js";
import { A_POINT, flag, internal, PATHS_TO_CHANGE, required, texts } from "../fields.js";
import {
  changeFiles,
  HUNK_FIELDS,
  hunkReport,
  MERGE,
  STEP_FIELDS,
  withOptions,
  type StepResult,
} from "../take-back/step.js";

const FIELDS = {
  points: required(texts(`The end of a turn, or a call. ${A_POINT}`, { value: "point", place: "argument" })),
  turn: flag("Apply the whole turn that each snapshot belongs to"),
  paths: PATHS_TO_CHANGE,
  ...HUNK_FIELDS,
  merge: MERGE,
  uncertain: internal<boolean>("Also apply the changes that someone else may have made"),
  ignored: flag("Also replace databases, and ignored files that cannot be merged"),
  insteadOf: internal<string>("A turn to take out in the same step"),
  ...STEP_FIELDS,
  force: flag(
    "Go ahead during a merge or rebase, and apply uncertain changes too; a file in conflict becomes what the turn made it",
  ),
};

export type PickInput = Input<typeof FIELDS>;

export interface PickResult extends StepResult {
  /** All that it applied, oldest first. `step` is the last of them. */
  steps?: StepInfo[];
  /** The turn that `insteadOf` names. */
  replaced?: StepInfo | undefined;
}

interface Source {
  point: Point;
  found: FoundStep | undefined;
  info: StepInfo;
  files: SplitChange[];
  /** Which of its hunks are here already, as far as the timeline tells. */
  isHere: HunkTest;
  /** False for a hunk that was dropped in the other worktree. */
  isWanted: HunkTest;
}

async function readSource(
  standing: Standing,
  point: Point,
  input: PickInput,
  paths: string[] | undefined,
): Promise<Source> {
  const { repo, timeline } = standing.history;
  const { snapshot } = point;
  const found = await findStep(timeline, snapshot, input.turn || snapshot?.kind === "prompt");
  if (input.turn && !found) throw noTurnError(point.id);
  const patch = await (found ? found.history.patchOf(found.step) : patchOfPoint(repo, point));
  const files = (await splitPatch(repo, patch)).filter(
    ({ path, oldPath }) => !paths || isAmong(path, paths) || isAmong(oldPath, paths),
  );
  const time =
    snapshot?.time ?? new Date((await repo.objects.commit(point.commit))!.time * 1000).toISOString();
  const info = found?.step.info ?? {
    kind: snapshot ? "snapshot" : "commit",
    id: snapshot?.id ?? null,
    agent: null,
    prompt: null,
    time,
  };
  const source: Source = { point, found, info, files, isHere: () => false, isWanted: () => true };
  if (found?.step.info.kind !== "turn") return source;
  const key = { turn: found.turn.id };
  await standing.undone.restOf(found.turn);
  if (standing.undone.hasSplit(key)) source.isHere = standing.undone.hasHunk(key);
  if (found.history.timeline.ref === timeline.ref || isByHunk(input)) return source;
  const there = new Standing(found.history);
  const gone = await there.takenBack(found.turn);
  if (!gone || gone.isWhole) return source;
  repo.warn(
    `left out, because it was taken back where the turn was made: ${some([...gone.paths, ...gone.hunks])}`,
  );
  const left = await there.hunksOf(found.turn);
  const keys = new Set(
    left.files.flatMap((file) => file.hunks.filter((hunk) => left.isLeft(hunk, file)).map(({ key }) => key)),
  );
  return {
    ...source,
    files: left.files.filter(({ path }) => files.some((file) => file.path === path)),
    isWanted: ({ key }) => keys.has(key),
  };
}

/** The ids that `show` gives in the worktree where a turn was made. */
function idsElsewhere(repo: Repo, { found }: Source): HunkIds | undefined {
  const timeline = found?.history.timeline;
  const root = timeline && rootOf(repo, timeline.ref);
  return timeline && root ? new HunkIds({ ...timeline, repo: { ...repo, root } }) : undefined;
}

/**
 * The patch that adds the chosen hunks. It starts from the file as it is here, where that is just some of the turn's own
 * hunks, so that those need no merge.
 */
async function patchOf(sources: readonly Source[], isChosen: HunkTest, now: View): Promise<Patch> {
  const patch: PatchChange[] = [];
  for (const { files, isHere } of sources)
    for (const file of files) {
      const here = file.hunks.filter((hunk) => isHere(hunk, file));
      const isExact =
        here.length > 0 &&
        isSameContent(
          versionWith(file, here),
          await now.at(here.some(({ kind }) => kind === "rename") ? file.path : file.oldPath),
        );
      const had: HunkTest = (hunk) => isExact && here.includes(hunk);
      patch.push(...patchBetween([file], had, (hunk) => had(hunk, file) || isChosen(hunk, file)));
    }
  // An undo takes back a wipe whoever made it, since that loses nothing. Making it again would.
  return patch.map((change) => ({ ...change, isWipe: undefined }));
}

function checkPick(plan: PatchPlan, what: string, command: string, limit: string): void {
  const { conflicts, uncertain, unmerged, files } = plan;
  if (conflicts.length > 0)
    throw new CheckpointError(
      "conflict",
      `nothing was changed, because ${what} conflicts with the files here in ${some(conflicts, 50)}`,
      `\`git checkpoint ${command} --merge${limit}\` leaves conflict markers; \`git checkpoint ${command} --force${limit}\` saves those files and replaces them; if it builds on an earlier turn, name that too`,
    );
  if (!isEmpty(plan) || unmerged.length > 0) return;
  const others = explainSkipped(files.skipped.filter(({ reason }) => reason !== "uncertain"));
  if (uncertain.length > 0)
    throw new UncertainAuthor(
      files.skipped,
      `nothing was changed, because it is uncertain whether ${what} or someone else changed ${[some(uncertain, 50), ...others].join("; it also leaves ")}`,
      `\`git checkpoint ${command} -- <path>...\` applies the files that you name`,
    );
  const left = explainSkipped(files.skipped).join("; ");
  throw new CheckpointError(
    "nothing-to-pick",
    left
      ? `all that ${what} changed has to be left alone: ${left}`
      : `${what} changed nothing that is not here already`,
    "see what it changed with `git checkpoint show <point>`",
  );
}

/** Applies what turns or calls changed, by three-way merge. */
export const pick = action(FIELDS, (real, input): Promise<PickResult> => {
  const paths = input.paths?.map((path) => worktreePath(real, path));
  if (input.points.length === 0)
    throw usageError("pick needs a turn or a call", "see them with `git checkpoint log --all`");
  return changeFiles(real, input, async (recorder, working) => {
    const { repo, calls } = recorder;
    const timeline = await recorder.timeline();
    const standing = new Standing(await History.read(timeline, { calls, working }));
    const read = new Map<string, Source>();
    for (const typed of input.points) {
      const source = await readSource(standing, await resolvePoint(timeline, typed), input, paths);
      read.set(source.info.id ?? source.point.id, source);
    }
    const sources = [...read.values()].sort((a, b) => compareSteps(a, b));
    const last = sources.at(-1)!;
    const what = sources.length === 1 ? describeStepInfo(last.info) : `picking those ${sources.length}`;
    const files = sources.flatMap((source) => source.files);
    const wanted = new Set(
      sources.flatMap(({ files: own, isWanted }) =>
        own.flatMap((file) => file.hunks.filter((hunk) => isWanted(hunk, file))),
      ),
    );
    const choice = isByHunk(input)
      ? await chooseHunks(new HunkIds(timeline), files, () => true, input, what, idsElsewhere(repo, last))
      : undefined;
    const patch = await patchOf(
      sources,
      choice?.isChosen ?? ((hunk) => wanted.has(hunk)),
      new View(repo, working),
    );
    const replaced =
      input.insteadOf === undefined
        ? undefined
        : await findStep(timeline, (await resolvePoint(timeline, input.insteadOf)).snapshot, true);
    const old = replaced && (await standing.hunksOf(replaced.turn, replaced.history));
    const isNamed = (path: string): boolean => choice !== undefined || (paths?.includes(path) ?? false);
    const plan = await planPatch(
      repo,
      working,
      [...(old ? inverted(patchBetween(old.files, () => false, old.isLeft)) : []), ...patch],
      {
        force: input.force ?? false,
        forcesIgnored: input.ignored,
        markers: input.merge ? "picked" : undefined,
        isAskedFor: (path) => Boolean(input.ignored) || isNamed(path),
        isSettled: (path) => Boolean(input.force || input.uncertain) || isNamed(path),
      },
    );
    const command = ["pick", ...sources.map(({ point }) => point.id), ...(input.turn ? ["--turn"] : [])].join(
      " ",
    );
    for (const file of plan.files.skipped) {
      if (file.reason === "ignored-new") file.reason = "ignored-kept";
      if (file.reason === "uncertain")
        file.command = `git checkpoint ${command}${pathLimit(repo, [file.path])}`;
    }
    if (!choice?.offered) checkPick(plan, what, command, pathLimit(repo, paths));
    const elsewhere = sources.flatMap(({ found }) => (found ? filesElsewhere(elsewhereOf(found.turn)) : []));
    if (elsewhere.length > 0 && !paths && !choice)
      repo.warn(`it also changed files outside its worktree, which pick leaves alone: ${some(elsewhere)}`);
    const isAll = wanted.size === files.flatMap(({ hunks }) => hunks).length;
    const picked: Picked = {
      points: sources.map(({ info, point }) => info.id ?? point.id),
      steps: sources.flatMap(({ found, info }) => (info.kind === "turn" ? found!.turn.id : [])),
      calls: sources.flatMap(({ point, info }) => (info.kind === "call" ? point.snapshot!.call!.id : [])),
      paths,
      hunks: choice?.keys ?? (isAll ? undefined : [...wanted].map(({ key }) => key)),
      left: leftBy(plan),
    };
    const report: Partial<PickResult> = {
      ...hunkReport({ ...plan, choice }),
      step: last.info,
      steps: sources.map(({ info }) => info),
      replaced: replaced?.step.info,
    };
    return {
      plan,
      label: {
        kind: "pick",
        message: `Pick ${some(picked.points)}`,
        target: picked.points.at(-1)!,
        scope: choice ? ["code", "paths", "hunks"] : paths ? ["code", "paths"] : ["code"],
        picked,
        takenBack: replaced && { steps: [replaced.turn.id], edits: [] },
        finish: withOptions(repo, command, { ...input, paths }),
      },
      report,
    };
  });
});

/** Oldest first. Times are whole seconds, so on one timeline its order decides. */
function compareSteps(a: Source, b: Source): number {
  const [first, second] = [a, b].map(({ info }) => a.found?.history.positionOf(info.id ?? undefined));
  return first !== undefined && second !== undefined ? first - second : compareText(a.info.time, b.info.time);
}
