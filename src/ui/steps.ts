// The page changes files in two calls: one for the plan, and one that carries out that plan or nothing.
import { createHash } from "node:crypto";
import * as v from "valibot";
import {
  BuildsOnUncommitted,
  commit,
  type CommitInput,
  type CommitResult,
} from "../actions/review/commit.js";
import { pick, type PickResult } from "../actions/review/pick.js";
import { worktreeRoot } from "../actions/review/worktrees.js";
import { revert } from "../actions/take-back/revert.js";
import { rollback } from "../actions/take-back/rollback.js";
import { HUNK_FIELDS, type StepResult } from "../actions/take-back/step.js";
import { redo, undo } from "../actions/take-back/undo.js";
import { CheckpointError } from "../errors.js";
import { explainSkipped } from "../snapshots/files/skip-reasons.js";
import type { Options } from "../turns/conversation.js";
import { describeStepInfo } from "../turns/describe.js";
import { describeRefChange } from "../turns/refs.js";

export interface Context extends Options {
  /** The top of the worktree, where the page's paths start. */
  root: string;
}

const paths = v.optional(rollback.fields.paths.schema);
/** As `--ignored` and `--recurse-submodules`. */
const ignored = v.optional(v.boolean());

/** The answer to whether changes that someone else may have made go too. */
const uncertain = v.optional(v.boolean());

/** The top of the worktree to change. Default: the page's own. */
const folder = v.optional(v.string());
const hunks = v.optional(HUNK_FIELDS.hunks.schema);

export const StepSchema = v.variant("kind", [
  v.strictObject({
    kind: v.literal("pick"),
    folder,
    points: v.array(v.string()),
    insteadOf: v.optional(v.string()),
    paths,
    hunks,
    ignored,
    uncertain,
    merge: v.optional(v.boolean()),
  }),
  v.strictObject({ kind: v.literal("rollback"), point: v.string(), paths, ignored }),
  v.strictObject({
    kind: v.literal("revert"),
    folder,
    merge: v.optional(v.boolean()),
    point: v.string(),
    turn: v.optional(v.boolean()),
    paths,
    ignored,
    uncertain,
  }),
  // With `to`, it has to lead to that snapshot, and so cannot take back another step than the one that was meant.
  v.strictObject({
    kind: v.picklist(["undo", "redo"]),
    folder,
    to: v.optional(v.string()),
    outside: v.optional(v.boolean()),
    ignored,
    uncertain,
  }),
]);

export type Step = v.InferOutput<typeof StepSchema>;

export interface Preview extends StepResult {
  /** Whose work it takes back. */
  takesBack: string | null;
  /** For a pick: the turn that goes in the same step. */
  replaces: string | null;
  leftAlone: string[];
  /** What that work did to branches and the stash, which stays. */
  keptRefs: string[];
  digest: string;
}

/** The same request, made in another worktree. */
export async function inWorktree<T extends Context>(context: T, folder: string | undefined): Promise<T> {
  if (folder === undefined || folder === context.root) return context;
  const root = await worktreeRoot({ cwd: context.cwd, env: context.env, folder });
  return {
    ...context,
    root,
    cwd: root,
    env: { ...(context.env ?? process.env), GIT_DIR: undefined, GIT_WORK_TREE: undefined },
  };
}

async function take(step: Step, context: Context, dryRun: boolean): Promise<PickResult> {
  const options = { ...(await inWorktree(context, "folder" in step ? step.folder : undefined)), dryRun };
  if ("point" in step || "points" in step) {
    const paths = step.paths?.map((path) => `${options.root}/${path}`);
    if (step.kind === "pick") return pick({ ...options, ...step, paths });
    return step.kind === "revert"
      ? revert({ ...options, ...step, paths })
      : rollback({ ...options, ...step, paths, recurseSubmodules: step.ignored });
  }
  const result = await (step.kind === "undo"
    ? undo({ ...options, ignored: step.ignored, uncertain: step.uncertain, outside: step.outside })
    : redo(options));
  if (!dryRun || step.to === undefined || step.to === result.target) return result;
  throw new CheckpointError(
    "not-latest",
    "something else has happened since that step",
    `to return to before it, roll back to ${step.to}`,
  );
}

export async function previewStep(step: Step, context: Context): Promise<Preview> {
  const plan = await take(step, context, true);
  // Edits that no snapshot holds yet carry the time of asking.
  const stable = JSON.stringify(plan, (key, value: unknown) => (key === "time" ? undefined : value));
  return {
    ...plan,
    takesBack: plan.step ? describeStepInfo(plan.step) : null,
    replaces: plan.replaced ? describeStepInfo(plan.replaced) : null,
    leftAlone: explainSkipped(plan.skipped),
    keptRefs: (plan.refs ?? []).map(describeRefChange),
    digest: createHash("sha1").update(stable).digest("hex"),
  };
}

export async function isPossible(step: Step, context: Context): Promise<boolean> {
  try {
    return Boolean(await take(step, context, true));
  } catch (error) {
    if (error instanceof CheckpointError) return false;
    throw error;
  }
}

const planChanged = (): CheckpointError =>
  new CheckpointError(
    "plan-changed",
    "the files have changed since the preview, so nothing was done",
    "look at the new preview, and confirm again",
  );

export async function applyStep(step: Step, digest: string, context: Context): Promise<StepResult> {
  if ((await previewStep(step, { ...context, onWarning: undefined })).digest === digest)
    return take(step, context, false);
  throw planChanged();
}

const commitDigest = ({ commits }: CommitResult): string => commits.map(({ tree }) => tree).join();

export interface CommitPreview extends CommitResult {
  leftOut: string[];
  /** The turns to commit, with those in `builtOn`. */
  points: CommitInput["points"];
  builtOn: string[];
  digest: string;
}

/** Turns that build on others are shown together with those. */
export async function previewCommit(input: CommitInput): Promise<CommitPreview> {
  const preview = async (points: CommitInput["points"], builtOn: string[]): Promise<CommitPreview> => {
    const plan = await commit({ ...input, points, dryRun: true });
    return { ...plan, points, builtOn, leftOut: explainSkipped(plan.skipped), digest: commitDigest(plan) };
  };
  return preview(input.points, []).catch((error: unknown) => {
    if (!(error instanceof BuildsOnUncommitted) || error.others.length === 0) throw error;
    return preview(error.together, error.others.map(describeStepInfo));
  });
}

export async function applyCommit(input: CommitInput, digest: string): Promise<CommitResult> {
  if ((await previewCommit({ ...input, onWarning: undefined })).digest === digest) return commit(input);
  throw planChanged();
}
