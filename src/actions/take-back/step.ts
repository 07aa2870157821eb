// What rollback, undo, redo and revert have in common.
import * as v from "valibot";
import { CheckpointError, usageError } from "../../errors.js";
import { kindOf } from "../../git/places.js";
import { worktreePath, type Repo } from "../../git/repo.js";
import { sessionForLabel } from "../../sessions/current.js";
import { noteFolderOf, type Session } from "../../sessions/session.js";
import type { WorkingTree } from "../../snapshots/capture/capture.js";
import { addNoteFolder } from "../../snapshots/capture/note-folders.js";
import { explainSkipped } from "../../snapshots/files/skip-reasons.js";
import type { ShownHunk } from "../../snapshots/patch/hunk-ids.js";
import { withPreview, withRecorder, type Recorder } from "../../snapshots/recorder.js";
import { unfinishedFile } from "../../snapshots/rollback/journal.js";
import {
  filesOf,
  isEmpty,
  refuseDuringGitOperation,
  runOperation,
  type OperationPlan,
  type OperationRequest,
  type RollbackResult,
} from "../../snapshots/rollback/operation.js";
import { shellWord, some } from "../../text/words.js";
import type { StepInfo } from "../../turns/describe.js";
import type { Step } from "../../turns/steps.js";
import { isByHunk, type HunkPlan, type HunkRequest } from "../../turns/undo/by-hunk.js";
import type { TakeBackOptions } from "../../turns/undo/plan.js";
import type { RefReport } from "../../turns/undo/refs-back.js";
import type { Input } from "../action.js";
import { DRY_RUN, flag, internal, PATHS_TO_CHANGE, text, texts, type Field, type Values } from "../fields.js";

export const STEP_FIELDS = {
  dryRun: DRY_RUN,
  force: flag("Go ahead during a merge or rebase"),
  session: text("The session that its snapshots belong to; default: the current one", { place: "nowhere" }),
};

export type StepOptions = Input<typeof STEP_FIELDS>;

export const HUNK_FIELDS = {
  hunks: {
    ...texts("Only this hunk, by the id that `show` gives it", { flag: "hunk", value: "id" }),
    schema: v.pipe(
      v.array(v.string()),
      v.nonEmpty("is empty, so nothing was changed\nname a hunk, or leave it out for all of them"),
    ),
  } as Field<readonly string[]>,
  listsHunks: internal<boolean>("In a dry run, lists the hunks that could be chosen"),
};

export const MERGE = flag("On a conflict, leave conflict markers in the file and exit with 1");

export const TAKE_BACK_FIELDS = {
  paths: PATHS_TO_CHANGE,
  head: flag("Also put back the branches and stash entries that it moved or dropped"),
  index: flag("Also put back what it did to the staging area"),
  ignored: flag("Also put back databases, and ignored files that cannot be merged"),
  uncertain: internal<boolean>("Also take back the changes that someone else may have made"),
  isWholeRepository: internal<boolean>("The path is a nested repository, which --head and --index can cover"),
  ...HUNK_FIELDS,
  merge: MERGE,
};

export interface StepResult extends RollbackResult {
  /** What `undo` or `revert` took back. */
  step?: StepInfo;
  /** What that step did to branches and the stash. */
  refs?: RefReport[];
  /** The paths whose entry in the staging area it changed, and that stay as they are. */
  staged?: string[];
  /** Whether `--head` would put those back. */
  canRestoreRefs?: boolean;
  /** The files that it put back although it is uncertain who removed or reset them. */
  uncertain?: string[];
  /** Set if `undo` kept edits by hand that came after the turn: the files that `--outside` would change. */
  laterEdits?: string[] | undefined;
  /** With `merge`: the files that are left in conflict. */
  conflicts?: string[];
  /** Where HEAD was put in other repositories. */
  otherHeads?: { folder: string; commit: string | null; branch: string | null }[];
  /** What `listsHunks` asks for. */
  hunks?: ShownHunk[] | undefined;
  /** How many turns without changes `undo` passed over. */
  passedOver?: number;
  /** Set if `undo` took back edits that were made after this turn, which `--turn` would take back instead. */
  latestTurn?: StepInfo | undefined;
}

export function takeBackOptions(
  repo: Repo,
  input: Values<typeof TAKE_BACK_FIELDS> & StepOptions,
): TakeBackOptions & HunkRequest {
  if (((input.paths && !input.isWholeRepository) || isByHunk(input)) && (input.head || input.index))
    throw usageError(
      "--head and --index cover a whole step, so they cannot take paths or hunks",
      "leave out one of them",
    );
  return { ...input, paths: input.paths?.map((path) => worktreePath(repo, path)) };
}

/** A `revert` command with the same reach as this request, for finishing it after a crash. */
export function withOptions(repo: Repo, command: string, options: TakeBackOptions & HunkRequest): string {
  const flags = (["head", "index", "ignored", "force", "merge"] as const).flatMap((name) =>
    options[name] ? `--${name}` : [],
  );
  const limits = options.paths ? ["-C", repo.root, "--", ...options.paths.map((path) => path || ".")] : [];
  const hunks = options.hunks?.map((id) => `--hunk ${id}`) ?? [];
  return [command, ...flags, ...hunks, ...limits.map(shellWord)].join(" ");
}

export const hunkReport = (plan: Pick<HunkPlan, "unmerged" | "choice">): Partial<StepResult> => ({
  conflicts: plan.unmerged,
  hunks: plan.choice?.offered,
});

/** Refuses hunks whose lines are not in the files as the change left them. */
export function checkHunks(plan: HunkPlan): void {
  if (!plan.choice || plan.choice.offered) return;
  if (plan.conflicts.length > 0)
    throw new CheckpointError(
      "conflict",
      `nothing was changed, because later edits conflict with that in ${some(plan.conflicts)}`,
      `take the later change back first, or get conflict markers: run \`git checkpoint undo\` or \`revert\` with --merge${plan.choice.ids.map((id) => ` --hunk ${id}`).join("")}`,
    );
  if (!isEmpty(plan) || plan.unmerged.length > 0) return;
  const left = explainSkipped(plan.files.skipped).join("; ");
  throw left
    ? new CheckpointError("left-alone", `nothing was changed: ${left}`, "change that by hand")
    : new CheckpointError(
        "already-gone",
        "nothing was changed, because that is gone already",
        "see what differs with `git checkpoint diff <point>`",
      );
}

export const reportOf = ({ info }: Step, plan: HunkPlan): Partial<StepResult> => ({
  ...hunkReport(plan),
  step: info,
  refs: plan.refReports,
  canRestoreRefs: plan.canRestoreRefs,
  staged: plan.staged,
  uncertain: plan.wiped,
});

export interface Planned {
  plan: OperationPlan;
  label: OperationRequest;
  /** Records the operation even if it changes nothing. */
  always?: boolean;
  alsoDo?: () => Promise<void>;
  report?: Partial<StepResult>;
}

/** Plans under the timeline's lock and applies the plan; in a dry run, plans without a write. */
export function changeFiles(
  repo: Repo,
  input: StepOptions,
  makePlan: (recorder: Recorder, working: WorkingTree, session: Session | undefined) => Promise<Planned>,
): Promise<StepResult> {
  return (input.dryRun ? withPreview : withRecorder)(repo, async (recorder) => {
    if (kindOf(repo) === "named" && repo.cwd !== repo.root)
      repo.warn(
        `this folder has no timeline of its own, so this acts on ${repo.root}, where the paths start`,
      );
    if (!input.force) await refuseDuringGitOperation(repo);
    const session = await sessionForLabel(repo, input);
    if (session && !input.dryRun) addNoteFolder(repo, noteFolderOf(session));
    const working = await recorder.captureReadable();
    const { plan, label, always, alsoDo, report } = await makePlan(recorder, working, session);
    const result: StepResult = {
      target: label.target,
      safety: null,
      ...filesOf(plan.files),
      restaged: [...(plan.index?.keys() ?? [])],
      head: plan.head?.to ?? null,
      unignored: [],
      ...report,
    };
    if (input.dryRun) return result;
    const { conversation } = input;
    if (always || !isEmpty(plan))
      return {
        ...result,
        ...(await runOperation(
          recorder,
          working,
          plan,
          { session: session?.id, ...label, conversation },
          alsoDo,
        )),
      };
    const { id } = await recorder.ensureSaved(working, {
      kind: "safety",
      message: `Before: ${label.message}`,
      session: session?.id,
      conversation,
    });
    unfinishedFile.remove(repo);
    return { ...result, safety: id };
  });
}
