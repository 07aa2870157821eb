// Reverses an operation exactly, from the safety snapshot that it took.
import { CheckpointError } from "../../errors.js";
import type { Repo } from "../../git/repo.js";
import { coveredBy, escapesWorktree } from "../../os/paths.js";
import type { WorkingTree } from "../capture/capture.js";
import { isProjectFile } from "../capture/note-folders.js";
import { filesOfDatabase, isDatabase, mainFileOf } from "../files/databases.js";
import { changesBetween, diffViews, type Change } from "../files/diff.js";
import { areDetailsLost, readDetails, stateOf, type State } from "../files/state.js";
import { isKnownChange, shownChanges } from "../files/summary.js";
import { viewOf, type View } from "../files/view.js";
import type { RefChange } from "../format/activity.js";
import { parseScope, type Scope } from "../format/kinds.js";
import type { SnapshotRecord } from "../format/snapshot.js";
import { crossing } from "../git-moves.js";
import { findById } from "../timeline/points.js";
import { parentOfSnapshot, type Timeline } from "../timeline/timeline.js";
import { planFiles } from "./file-plan.js";
import { unfinishedOperation } from "./journal.js";
import type { OperationPlan } from "./operation.js";
import { canApply, inverse } from "./ref-changes.js";
import { planIndex, type HeadPlan } from "./staging.js";
import { Target } from "./target.js";

export interface PastOperation {
  safety: SnapshotRecord;
  /** The snapshot of its result. Missing if it was cut short. */
  result: SnapshotRecord | undefined;
  scope: readonly Scope[];
}

export async function operationEndingAt(
  timeline: Timeline,
  result: SnapshotRecord,
): Promise<PastOperation | undefined> {
  const safety = result.safety && (await findById(timeline, result.safety));
  return safety ? { safety, result, scope: result.scope ?? ["code"] } : undefined;
}

/** An operation that was cut short has no result snapshot, so it is read from the journal. */
export async function findUnfinished(timeline: Timeline): Promise<PastOperation | undefined> {
  const { repo } = timeline;
  const unfinished = unfinishedOperation(repo);
  const safety = unfinished && (await findById(timeline, unfinished.safety));
  return safety && { safety, result: undefined, scope: parseScope(unfinished.scope) };
}

/**
 * The latest undo, unless project files have changed since. A redo snapshot names the snapshot that it returned
 * to, and the search carries on from there. Running programs change ignored files and databases all the time, so
 * those count only if the undo changed them too.
 */
export async function findRedo(timeline: Timeline, working: State): Promise<PastOperation | undefined> {
  const { repo } = timeline;
  const since: Change[] = [];
  let newer: State | undefined = working;
  for (let record = timeline.tip; record;) {
    // The place around this repository took it, as when it undid and redid a turn of its own. Only the net result counts.
    if (record.kind === "nested") {
      record = await parentOfSnapshot(repo, record);
      continue;
    }
    const state = await stateOf(repo, record);
    const changes = newer ? await changesBetween(repo, state, newer, isProjectFile(repo)) : [];
    if (shownChanges(changes).some(({ path }) => !isDatabase(mainFileOf(path)))) return undefined;
    for (const change of changes.filter(isKnownChange)) since.push(change);
    if (record.kind === "undo") {
      const undo = await operationEndingAt(timeline, record);
      const { touched, touchedIgnored } = await readDetails(repo, undo?.safety.details);
      const changed = new Set([...touched.map(({ path }) => path), ...touchedIgnored].map(mainFileOf));
      return since.some(({ path }) => changed.has(mainFileOf(path))) ? undefined : undo;
    }
    if (record.kind === "redo") [record, newer] = [await findById(timeline, record.target ?? ""), undefined];
    else if (record.safety !== undefined) return undefined;
    else [record, newer] = [await parentOfSnapshot(repo, record), state];
  }
  return undefined;
}

/** Puts HEAD where it was. `refs` are applied before that. */
export async function planHeadBack(
  repo: Repo,
  working: WorkingTree,
  to: Pick<SnapshotRecord, "head" | "branch"> & { id: string },
  refs: readonly RefChange[],
): Promise<HeadPlan | undefined> {
  if (to.head === working.head && to.branch === working.branch) return undefined;
  const ref = `refs/heads/${to.branch}`;
  const moved = refs.find((change) => change.ref === ref);
  const branchWas = to.branch === null ? undefined : moved ? moved.to : await repo.objects.idOf(ref);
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

/** Exactly the files that the operation changed, as its safety snapshot recorded them. */
async function filesToReverse(
  target: Target,
  before: View,
  after: View | undefined,
  scope: readonly Scope[],
): Promise<void> {
  const { files, skipped, now } = target;
  const { touched, touchedIgnored } = before.state.details;
  const set = await before.ignoredSet();
  // In this scope, the files inside nested repositories are not listed, so they are compared.
  for (const { path } of scope.includes("nested")
    ? await diffViews(before, after ?? now, (file) => before.nestedAround(file) !== undefined)
    : [])
    await target.match(path, before);
  const recorded = [...touched, ...touchedIgnored.map((path) => ({ path, ...set?.files.get(path) }))];
  for (const [at, { path, oid, permissions }] of recorded.entries()) {
    const file = oid ? await before.at(path) : undefined;
    const isLost =
      at >= touched.length &&
      (set
        ? coveredBy(path, { has: (place) => set.passedOver?.get(place) === "pruned" })
        : before.state.details.ignored);
    if (isLost) skipped.set(path, "not-in-backup");
    else if (!escapesWorktree(path))
      files.set(path, file?.is === "saved" ? { ...file, exactly: permissions } : undefined);
  }
  for (const path of after ? [...files.keys()] : []) {
    const main = await target.databaseAt(path, before);
    const unit = main === undefined ? [] : filesOfDatabase(main);
    if (main === undefined || (await diffViews(after!, now, (file) => unit.includes(file))).length === 0)
      continue;
    for (const file of unit) files.delete(file);
    await target.matchDatabase(main, before);
  }
}

export async function planReversal(
  repo: Repo,
  working: WorkingTree,
  { safety, result, scope }: PastOperation,
  force: boolean,
): Promise<OperationPlan> {
  if (await areDetailsLost(repo, safety.details)) {
    const hint = `\`git checkpoint rollback ${safety.id}\` brings back the files from before it`;
    throw new CheckpointError("missing-object", "the record of what that operation changed is lost", hint);
  }
  const before = await viewOf(repo, safety);
  const restaged = new Set(before.state.details.restaged);
  const refs: RefChange[] = [];
  for (const change of (safety.plannedRefs ?? []).map(inverse))
    if (await canApply(repo, change)) refs.push(change);
  const target = new Target(repo, working, before.state, { force, isAskedFor: () => force });
  await filesToReverse(target, before, result && (await viewOf(repo, result)), scope);
  return {
    files: await planFiles(target),
    index:
      restaged.size > 0
        ? await planIndex(repo, working, before.state, (path) => restaged.has(path))
        : undefined,
    head: scope.includes("head") ? await planHeadBack(repo, working, safety, refs) : undefined,
    refs,
  };
}

/** Names what has happened since an operation that reversing it would take back too, such as a branch switch. */
export async function obstacleTo(
  repo: Repo,
  working: WorkingTree,
  { safety, result, scope }: PastOperation,
): Promise<string | undefined> {
  const position = result ?? (scope.includes("head") ? working : safety);
  const movedAgain = scope.includes("head") && position.head !== working.head;
  return (await crossing(repo, position, working)) ?? (movedAgain ? "newer commits" : undefined);
}
