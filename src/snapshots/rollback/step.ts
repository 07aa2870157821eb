// A step changes project files: prepare aside, publish a safety snapshot, apply, verify, publish the result.
import { join } from "node:path";
import { CheckpointError, messageOf } from "../../errors.js";
import { Mode } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { diffTrees } from "../../git/trees.js";
import { statIfPresent } from "../../os/files.js";
import { coveredBy } from "../../os/paths.js";
import { count, some } from "../../text/words.js";
import { privateFolders, type WorkingTree } from "../capture/capture.js";
import { Disk } from "../capture/disk.js";
import type { RefChange } from "../format/activity.js";
import type { Skipped } from "../format/details.js";
import { formatScope, type Scope } from "../format/kinds.js";
import type { Label } from "../format/snapshot.js";
import { applyIgnored, type IgnoredPlan } from "../ignored/restore.js";
import type { Recorder } from "../recorder.js";
import { applyFiles } from "./apply.js";
import type { FilePlan } from "./file-plan.js";
import { beginStep, endStep, waysOut, type Unfinished } from "./journal.js";
import { prepareWrites, storeTouched } from "./prepare.js";
import { applyRefs, refsCache } from "./ref-changes.js";
import { applyHead, applyIndex, checkIndexIsFree, type HeadPlan, type IndexPlan } from "./staging.js";

export interface StepPlan {
  files: FilePlan;
  index?: IndexPlan | undefined;
  head?: HeadPlan | undefined;
  refs?: RefChange[] | undefined;
  nested?: NestedStep[] | undefined;
  ignored?: IgnoredPlan | undefined;
}

/** The part of a step that lies in a submodule or a nested repository. */
export interface NestedStep {
  path: string;
  plan: StepPlan;
  apply(message: string): Promise<void>;
}

export interface StepLabel extends Label {
  message: string;
  target: string;
  scope: readonly Scope[];
  /** The arguments of a command that would complete the step if it were cut short. */
  finish: string;
}

export interface StepOutcome {
  safety: string;
  /** Files that the ignore rules hid before the step, and no longer do. */
  unignored: string[];
}

export function isEmpty({ files, index, head, refs = [], nested = [], ignored }: StepPlan): boolean {
  return (
    files.writes.length +
      files.removals.length +
      (index?.size ?? 0) +
      refs.length +
      (ignored?.writes.length ?? 0) ===
      0 &&
    !head &&
    nested.every(({ plan }) => isEmpty(plan))
  );
}

/** The files of a plan, with those in nested repositories. */
export function filesOf({
  files,
  nested = [],
  ignored,
}: StepPlan): Pick<RollbackResult, "restored" | "removed" | "skipped"> {
  const all = {
    restored: files.writes.map(({ path }) => path),
    removed: files.removals.map(({ path }) => path),
    skipped: [...files.skipped, ...(ignored?.skipped ?? [])],
  };
  for (const { path, content } of ignored?.writes ?? []) all[content ? "restored" : "removed"].push(path);
  for (const { path: folder, plan } of nested) {
    const { restored, removed, skipped } = filesOf(plan);
    all.restored.push(...restored.map((path) => `${folder}/${path}`));
    all.removed.push(...removed.map((path) => `${folder}/${path}`));
    all.skipped.push(...skipped.map(({ path, reason }) => ({ path: `${folder}/${path}`, reason })));
  }
  return all;
}

/** The git operation that is under way, if any. */
export async function operationInProgress(repo: Repo): Promise<string | undefined> {
  const markers = { "rebase-merge": "rebase", "rebase-apply": "rebase", MERGE_HEAD: "merge" };
  for (const [file, name] of Object.entries(markers)) if (statIfPresent(join(repo.gitDir, file))) return name;
  const [picking, reverting] = await Promise.all([
    repo.objects.commit("CHERRY_PICK_HEAD"),
    repo.objects.commit("REVERT_HEAD"),
  ]);
  return picking ? "cherry-pick" : reverting && "revert";
}

export async function refuseMidOperation(repo: Repo): Promise<void> {
  const operation = await operationInProgress(repo);
  if (!operation) return;
  const hint = `finish it, or run \`git ${operation} --abort\`; --force goes ahead anyway`;
  throw new CheckpointError("operation-in-progress", `a ${operation} is under way`, hint);
}

async function publishSafety(
  recorder: Recorder,
  working: WorkingTree,
  plan: StepPlan,
  label: Label,
): Promise<string> {
  const touched = await storeTouched(recorder.writer, plan.files);
  const known = new Set(working.details.private.map(({ path }) => path));
  const folders = privateFolders(
    new Disk(recorder.repo.root),
    touched.map(({ path }) => path),
    process.umask(),
  );
  const details = {
    ...working.details,
    touched,
    touchedIgnored: plan.ignored?.writes.map(({ path }) => path) ?? [],
    restaged: [...(plan.index?.keys() ?? [])],
    private: [...working.details.private, ...folders.filter(({ path }) => !known.has(path))],
  };
  const { session, agent, conversation } = label;
  return (
    await recorder.publish(
      { ...working, details },
      {
        kind: "safety",
        message: `Before: ${label.message}`,
        session,
        agent,
        conversation,
        plannedRefs: plan.refs?.length ? plan.refs : undefined,
      },
    )
  ).id;
}

function cutShort(step: Unfinished, cause: string): CheckpointError {
  const message = `the ${step.kind} is unfinished: ${cause}. The files from before it are in snapshot ${step.safety}`;
  return new CheckpointError("unfinished", message, `mend that, then ${waysOut(step)}`);
}

/**
 * Applies a plan between a safety snapshot and a snapshot of the result. `alsoDo` runs after the files are in place
 * and before that result is recorded.
 */
export async function runStep(
  recorder: Recorder,
  working: WorkingTree,
  plan: StepPlan,
  { finish, ...label }: StepLabel,
  alsoDo?: () => Promise<void>,
): Promise<StepOutcome> {
  const { repo, writer } = recorder;
  // A file that was ignored on one side only is in both plans, and the snapshot's copy wins.
  const planned = new Set([...plan.files.writes, ...plan.files.removals].map(({ path }) => path));
  if (plan.ignored) plan.ignored.writes = plan.ignored.writes.filter(({ path }) => !planned.has(path));
  if (plan.index?.size) checkIndexIsFree(repo);
  const prepared = await prepareWrites(repo, working, plan.files);
  const safety = await publishSafety(recorder, working, plan, label);

  const step = { kind: label.kind, safety, scope: formatScope(label.scope), finish };
  beginStep(repo, step);
  let result: WorkingTree;
  try {
    const failures = await applyFiles(repo, plan.files, prepared);
    if (failures.length > 0) {
      throw new Error(
        `${count(failures.length, "file")} could not be changed: ${some(failures.map(({ path, reason }) => `${path} (${reason})`))}`,
      );
    }
    if (plan.ignored) await applyIgnored(repo, plan.ignored);
    for (const inner of plan.nested ?? []) await inner.apply(label.message);
    // What this step does to refs must not pass for the work of a call that is open.
    if (plan.head || plan.refs?.length) refsCache.remove(repo);
    if (plan.refs?.length) await applyRefs(writer, plan.refs);
    if (plan.index) await applyIndex(repo, working, plan.index);
    if (plan.head) await applyHead(writer, plan.head);
    await alsoDo?.();
    result =
      alsoDo || plan.ignored || plan.nested?.length
        ? await recorder.capture({ named: plan.ignored?.writes.map(({ path }) => path) })
        : await recorder.captureAfterWriting([...planned]);
    await recorder.publish(result, { ...label, safety });
  } catch (error) {
    throw cutShort(step, messageOf(error));
  }
  endStep(repo);

  const written = new Set(plan.files.writes.map(({ path }) => path));
  const skipped = new Set(working.details.skipped.map(({ path }) => path));
  const appeared = (await diffTrees(repo.objects, working.tree, result.tree)).filter(
    ({ path, before, after }) =>
      !before && after?.mode !== Mode.submodule && !written.has(path) && !coveredBy(path, skipped),
  );
  return { safety, unignored: appeared.map(({ path }) => path) };
}

export interface RollbackResult {
  /** The id of the snapshot that the files now match, or the hash of an ordinary commit. */
  target: string;
  /** The id of the snapshot that holds the files from before. Null in a dry run. */
  safety: string | null;
  restored: string[];
  removed: string[];
  skipped: Skipped[];
  /** Paths whose entry in the staging area changed. */
  restaged: string[];
  /** Set when HEAD moved. */
  head: { commit: string | null; branch: string | null } | null;
  /** Files that were ignored before, and no longer are. Empty in a dry run. */
  unignored: string[];
}
