// Plans the way to the snapshot that `undo` or `redo` has chosen, and finds what stands in that way.
import { CheckpointError } from "../../errors.js";
import type { Repo } from "../../git/repo.js";
import { diffTrees, entryAt } from "../../git/trees.js";
import { isWithinAny, parentOf } from "../../os/paths.js";
import type { RefChange } from "../format/activity.js";
import type { WorkingTree } from "../capture/capture.js";
import { Disk } from "../capture/disk.js";
import { noteFolders } from "../capture/note-folders.js";
import { fileTimeOf, type SnapshotRecord } from "../format/snapshot.js";
import { unsavedChanges } from "../timeline/search.js";
import { planIgnoredReversal } from "../ignored/restore.js";
import type { Recorder } from "../recorder.js";
import { areDetailsLost, fingerprint, stateOf, type State } from "../files/state.js";
import { crossing } from "./crossing.js";
import { planFiles } from "./file-plan.js";
import { planTakeOutAll } from "./nested-steps.js";
import { canApply, inverse } from "./ref-changes.js";
import type { Reversal } from "./reversal.js";
import { planIndex, type HeadPlan } from "./staging.js";
import { isEmpty, type StepPlan } from "./step.js";
import { filesToMatch, filesToReverse } from "./target-files.js";

export async function planReturn(
  repo: Repo,
  working: WorkingTree,
  to: SnapshotRecord,
  force: boolean,
): Promise<StepPlan & { blocked: number }> {
  const notes = noteFolders(repo);
  const scope = {
    covers: (path: string): boolean => !isWithinAny(path, notes),
    force,
    holdsNotes: true,
    takenAtMs: fileTimeOf(to),
  };
  const targetFiles = await filesToMatch(repo, working, await stateOf(repo, to), scope);
  const files = await planFiles(repo, working, targetFiles, force);
  const inTheWay = files.skipped.filter(({ reason }) => reason === "in-the-way");
  return { files, blocked: targetFiles.blocked + inTheWay.length };
}

/** Puts HEAD where it was. `refs` are applied before that. */
export async function planHeadBack(
  repo: Repo,
  working: WorkingTree,
  to: Pick<SnapshotRecord, "id" | "head" | "branch">,
  refs: readonly RefChange[],
): Promise<HeadPlan | undefined> {
  if (to.head === working.head && to.branch === working.branch) return undefined;
  const ref = `refs/heads/${to.branch}`;
  const moved = refs.find((change) => change.ref === ref);
  const branchWas = to.branch === null ? undefined : moved ? moved.to : (await repo.objects.commit(ref))?.oid;
  if (to.branch !== working.branch && branchWas !== undefined && branchWas !== to.head) {
    const hint = `switch to it yourself, then get the files with \`git checkpoint rollback ${to.id}\``;
    throw new CheckpointError("branch-moved", `branch ${to.branch} has moved since it was left`, hint);
  }
  return {
    from: { commit: working.head, branch: working.branch },
    to: { commit: to.head, branch: to.branch },
    branchWas,
  };
}

/** Puts back exactly what a step changed. */
export async function planReversal(
  recorder: Recorder,
  working: WorkingTree,
  { to, step, scope }: Reversal,
  force: boolean,
): Promise<StepPlan> {
  const { repo } = recorder;
  if (await areDetailsLost(repo, to.details)) {
    const hint = `\`git checkpoint rollback ${to.id}\` brings back the files from before it`;
    throw new CheckpointError("missing-object", "the record of what that step changed is lost", hint);
  }
  const safety = await stateOf(repo, to);
  const restaged = new Set(safety.details.restaged);
  const refs: RefChange[] = [];
  for (const change of (to.plannedRefs ?? []).map(inverse))
    if (await canApply(repo, change)) refs.push(change);
  const folders = safety.details.nested.map(({ path }) => path);
  const after = step ? await stateOf(repo, step) : working;
  const inside = {
    before: safety,
    after,
    beganAtMs: undefined,
    covers: (path: string): boolean => isWithinAny(parentOf(path), folders),
  };
  return {
    files: await planFiles(repo, working, filesToReverse(safety), force),
    index:
      restaged.size > 0 ? await planIndex(repo, working, safety, (path) => restaged.has(path)) : undefined,
    head: scope.includes("head") ? await planHeadBack(repo, working, to, refs) : undefined,
    refs,
    ignored: await planIgnoredReversal(repo, working, safety),
    nested: scope.includes("nested")
      ? (await planTakeOutAll(recorder, working, [inside], inside)).nested
      : undefined,
  };
}

/** Names what has happened since a step that reversing it would take back too, such as a branch switch. */
export async function obstacleTo(
  repo: Repo,
  working: WorkingTree,
  { to, step, scope }: Reversal,
): Promise<string | undefined> {
  const position = step ?? (scope.includes("head") ? working : to);
  const movedAgain = scope.includes("head") && position.head !== working.head;
  return (await crossing(repo, position, working)) ?? (movedAgain ? "newer commits" : undefined);
}

export async function mayDiffer(repo: Repo, older: State, newer: State): Promise<boolean> {
  const notes = noteFolders(repo);
  const isProjectFile = (path: string): boolean => !isWithinAny(path, notes);
  if ((await diffTrees(repo.objects, older.tree, newer.tree)).some(({ path }) => isProjectFile(path)))
    return true;
  return fingerprint(older, isProjectFile) !== fingerprint(newer, isProjectFile);
}

/** Whether a step made or took away something that no snapshot holds, and that is still so. */
export async function changedUnsaved(
  repo: Repo,
  working: State,
  start: SnapshotRecord,
  end: State,
): Promise<boolean> {
  const before = await stateOf(repo, start);
  const inStep = new Set(unsavedChanges(repo, before, end).map(({ path }) => path));
  const skippedNow = new Set(working.details.skipped.map(({ path }) => path));
  const disk = new Disk(repo.root);
  for (const { path } of unsavedChanges(repo, before, working).filter((entry) => inStep.has(entry.path))) {
    // Anything else on disk has only come to be ignored.
    if (skippedNow.has(path) || !disk.peek(path) || (await entryAt(repo.objects, working.tree, path)))
      return true;
  }
  return false;
}

/** Whether returning to a snapshot would change a project file, or try to. */
export const matters = (plan: StepPlan & { blocked: number }): boolean => !isEmpty(plan) || plan.blocked > 0;
