// An operation is a command that changes project files: prepare aside, publish a safety snapshot, apply, verify, publish the result.
import { CheckpointError, explain } from "../../errors.js";
import { Mode } from "../../git/objects.js";
import { stopIfCancelled, type Repo } from "../../git/repo.js";
import { coveredBy, pathsOf } from "../../os/paths.js";
import type { WorkingTree } from "../capture/capture.js";
import { Disk } from "../capture/disk.js";
import { privateFolders } from "../capture/read-files.js";
import type { RefChange } from "../format/activity.js";
import type { Skipped } from "../format/details.js";
import type { SnapshotId } from "../format/ids.js";
import { formatScope, type Scope } from "../format/kinds.js";
import type { OperationLabel } from "../format/snapshot.js";
import { gitOperationInProgress } from "../git-moves.js";
import type { Recorder } from "../recorder.js";
import { applyFiles } from "./apply.js";
import type { FilePlan } from "./file-plan.js";
import { unfinishedFile, waysOut, type Unfinished } from "./journal.js";
import { prepareWrites, storeTouched } from "./prepare.js";
import { applyRefs, seenRefsFile } from "./ref-changes.js";
import { applyHead, applyIndex, checkIndexIsFree, type HeadPlan, type IndexPlan } from "./staging.js";

export interface OperationPlan {
  files: FilePlan;
  index?: IndexPlan | undefined;
  head?: HeadPlan | undefined;
  refs?: RefChange[] | undefined;
}

export type OperationRequest = OperationLabel & {
  message: string;
  target: string;
  scope: readonly Scope[];
  /** The arguments of a command that would complete the operation if it were cut short. */
  finish: string;
};

export interface OperationOutcome {
  safety: string;
  /** Files that the ignore rules hid before the operation, and no longer do. */
  unignored: string[];
}

export const isEmpty = ({ files, index, head, refs = [] }: OperationPlan): boolean =>
  files.writes.length + files.removals.length + (index?.size ?? 0) + refs.length === 0 && !head;

export const filesOf = ({
  writes,
  removals,
  skipped,
}: FilePlan): Pick<RollbackResult, "restored" | "removed" | "skipped"> => ({
  restored: pathsOf(writes),
  removed: pathsOf(removals),
  skipped,
});

export async function refuseDuringGitOperation(repo: Repo, canBeForced = true): Promise<void> {
  const operation = (await gitOperationInProgress(repo))?.kind;
  if (!operation) return;
  const hint = `finish it, or run \`git ${operation} --abort\`${canBeForced ? "; --force goes ahead anyway, and leaves it under way" : ""}`;
  throw new CheckpointError("operation-in-progress", `a ${operation} is under way`, hint);
}

async function publishSafety(
  recorder: Recorder,
  working: WorkingTree,
  plan: OperationPlan,
  label: OperationLabel,
): Promise<SnapshotId> {
  const stored = await storeTouched(recorder.writer, plan.files);
  const known = new Set(pathsOf(working.details.private));
  const folders = privateFolders(new Disk(recorder.repo.root), pathsOf(stored.touched), process.umask());
  const details = {
    ...working.details,
    ...stored,
    restaged: [...(plan.index?.keys() ?? [])],
    private: [...working.details.private, ...folders.filter(({ path }) => !known.has(path))],
  };
  const { safety: id, session, agent, conversation } = label;
  const plannedRefs = plan.refs?.length ? plan.refs : undefined;
  const message = `Before: ${label.message}`;
  return (
    await recorder.publish(
      { ...working, details },
      { kind: "safety", id, message, session, agent, conversation, plannedRefs },
    )
  ).id;
}

function cutShort(unfinished: Unfinished, cause: string): CheckpointError {
  const message = `the ${unfinished.kind} is unfinished: ${cause}. The files from before it are in snapshot ${unfinished.safety}`;
  return new CheckpointError("unfinished", message, `mend that, then ${waysOut(unfinished)}`);
}

/**
 * Applies a plan between a safety snapshot and a snapshot of the result. `alsoDo` runs after the files are in place
 * and before that result is recorded.
 */
export async function runOperation(
  recorder: Recorder,
  working: WorkingTree,
  plan: OperationPlan,
  { finish, ...label }: OperationRequest,
  alsoDo?: () => Promise<void>,
): Promise<OperationOutcome> {
  const { repo, writer } = recorder;

  if (plan.index?.size) checkIndexIsFree(repo);
  const prepared = await prepareWrites(repo, plan.files);
  stopIfCancelled(repo);
  const safety = await publishSafety(recorder, working, plan, label);

  const unfinished = { kind: label.kind, safety, scope: formatScope(label.scope), finish };
  unfinishedFile.write(repo, unfinished);
  let result: WorkingTree;
  try {
    const failure = await applyFiles(repo, plan.files, prepared);
    if (failure) throw new Error(failure);
    // What this operation does to refs must not pass for the work of a call that is open.
    if (plan.head || plan.refs?.length) seenRefsFile.remove(repo);
    if (plan.refs?.length) await applyRefs(writer, plan.refs);
    if (plan.index) await applyIndex(repo, working, plan.index);
    if (plan.head) await applyHead(writer, plan.head);
    await alsoDo?.();
    const { restored, removed } = filesOf(plan.files);
    const ignored = new Set(plan.files.writes.flatMap(({ path, wanted }) => (wanted.isIgnored ? path : [])));
    const isKeptOut =
      ignored.size > 0 ? (path: string): Promise<boolean> => Promise.resolve(ignored.has(path)) : undefined;
    result = await recorder.capture({
      paths: [...restored, ...removed],
      others: "unchanged",
      isWhole: Boolean(alsoDo ?? isKeptOut),
      isKeptOut,
    });
    await recorder.publish(result, { ...label, safety });
  } catch (error) {
    throw cutShort(unfinished, explain(error).message);
  }
  unfinishedFile.remove(repo);

  const written = new Set(pathsOf(plan.files.writes));
  const skipped = new Set(pathsOf(working.details.skipped));
  const appeared = (await repo.objects.diff(working.tree, result.tree)).filter(
    ({ path, before, after }) =>
      !before && after?.mode !== Mode.submodule && !written.has(path) && !coveredBy(path, skipped),
  );
  const keptOut = new Set(working.keptOut);
  return {
    safety,
    unignored: [...appeared.map(({ path }) => path), ...result.keptOut.filter((path) => !keptOut.has(path))],
  };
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
