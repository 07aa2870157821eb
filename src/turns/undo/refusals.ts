// Why a step is not taken back, each time with the commands that lead on.
import { CheckpointError } from "../../errors.js";
import type { Repo } from "../../git/repo.js";
import { relativePath } from "../../os/platform.js";
import { Disk } from "../../snapshots/capture/disk.js";
import { isSameFile } from "../../snapshots/files/diff.js";
import { explainSkipped, ON_REQUEST } from "../../snapshots/files/skip-reasons.js";
import { isKnownChange } from "../../snapshots/files/summary.js";
import type { RefChange } from "../../snapshots/format/activity.js";
import type { Skipped } from "../../snapshots/format/details.js";
import type { SnapshotRecord } from "../../snapshots/format/snapshot.js";
import { describeMoves, isUnderWay } from "../../snapshots/git-moves.js";
import { backupFolderOf } from "../../snapshots/ignored/backup-folder.js";
import { openNested } from "../../snapshots/nested.js";
import type { PatchPlan } from "../../snapshots/patch/apply.js";
import { netChanges, type Patch } from "../../snapshots/patch/patch.js";
import { isEmpty, refuseDuringGitOperation } from "../../snapshots/rollback/operation.js";
import { canApply, inverse } from "../../snapshots/rollback/ref-changes.js";
import { lastCopyOf } from "../../snapshots/timeline/earlier-version.js";
import { describeAge } from "../../text/time.js";
import { count, shellWord, some } from "../../text/words.js";
import { describeStepInfo, pathLimit, rollbackCommand } from "../describe.js";
import type { History, Turn } from "../history.js";
import { describeRefChange, losesCommits } from "../refs.js";
import type { Step } from "../steps.js";
import { nestedRefChanges } from "./nested-moves.js";
import type { UndoPlan } from "./plan.js";
import { fullestSnapshot } from "./wiped.js";

const NAMED_FILES = 50;
const OFFERED_COPIES = 3;

/** All that a step has to take back may be someone else's work. */
export class UncertainAuthor extends CheckpointError {
  constructor(
    readonly skipped: readonly Skipped[],
    message: string,
    hint: string,
  ) {
    super("uncertain-author", message, hint);
  }
}

/** Refuses a plan with a conflict, or one that has only uncertain changes to take back. `command` repeats the request, but for its `paths`. */
export function checkTakeBack(
  plan: UndoPlan,
  what: string,
  command: string,
  paths: readonly string[] | undefined,
  otherWays = "",
): void {
  const { conflicts, uncertain } = plan;
  const limit = pathLimit(plan.files.now.repo, paths);
  const listed = (files: string[]): string => `${count(files.length, "file")}: ${some(files, NAMED_FILES)}`;
  const others = uncertain.filter((path) => !conflicts.includes(path));
  const more =
    others.length > 0
      ? `, and also takes back what someone else may have changed in ${some(others, NAMED_FILES)}`
      : "";
  const forcing = plan.canForce
    ? `\`git checkpoint ${command} --force${limit}\` saves those files and returns them to what they were before it${more}; `
    : "those files are already as they were before it; ";
  if (conflicts.length > 0)
    throw new CheckpointError(
      "conflict",
      `nothing was changed, because ${conflicts.some((path) => uncertain.includes(path)) ? "edits that may be someone else's" : "later edits"} conflict with taking out ${what} in ${listed(conflicts)}`,
      `${otherWays}${forcing}\`git checkpoint ${command} -- <path>...\` leaves them out and takes back the files that you name; \`git checkpoint ${command} --merge${limit}\` leaves conflict markers`,
    );
  const force = plan.hasUncertainIgnored ? "--force --ignored" : "--force";
  if (uncertain.length > 0 && isEmpty(plan) && plan.unmerged.length === 0)
    throw new UncertainAuthor(
      plan.files.skipped,
      `nothing was changed, because it is uncertain whether ${what} or someone else changed ${listed(uncertain)}`,
      `\`git checkpoint ${command} ${force}${limit}\` takes back all of them, and \`git checkpoint ${command} -- <path>...\` those that you name${command.startsWith("undo") ? `; \`git checkpoint ${command} --skip\` goes on to the step before` : ""}`,
    );
}

/** The error for a plan that changes nothing because all of it has to be left alone, if it is one. It offers the last copy of what is gone. */
export async function leftAloneError(
  repo: Repo,
  { files }: PatchPlan,
  what: string,
  start: SnapshotRecord | undefined,
  onward: string,
): Promise<CheckpointError | undefined> {
  if (files.skipped.length === 0) return undefined;
  const branch = files.skipped.find((entry) => entry.branch)?.branch;
  if (branch !== undefined)
    return new CheckpointError(
      "other-branch",
      `nothing was changed, because ${what} made its changes on branch ${branch}, which is not checked out`,
      `to take them back there, first run \`git switch ${shellWord(branch)}\`; ${onward}`,
    );
  const offers: string[] = [];
  for (const { path, reason } of files.skipped
    .filter((entry) => !new Disk(repo.root).peek(entry.path))
    .slice(0, OFFERED_COPIES)) {
    const isRepository = reason === "repository-gone";
    if (isRepository && backupFolderOf(repo))
      offers.push(
        `\`git checkpoint recover ${shellWord(relativePath(repo.cwd, `${repo.root}/${path}`))}\` brings it back, with its uncommitted work`,
      );
    const copy = start && !isRepository && (await lastCopyOf(repo, start, path));
    if (copy)
      offers.push(
        `the last copy of ${path} is from ${describeAge(copy.time)}: \`${rollbackCommand(repo, repo.cwd, copy.id, [path])}\``,
      );
  }
  const isOnRequest = files.skipped.some(({ reason }) => ON_REQUEST.includes(reason));
  const message = `${what}: ${isOnRequest ? "all that it changed was left alone" : "nothing that changed can be brought back"}: ${explainSkipped(files.skipped).join("; ")}`;
  return new CheckpointError("left-alone", message, [...offers, onward].join("; "));
}

/** Why a step with no file to put back must not be passed over in silence, if so. `again` repeats the request. */
export async function refusalOfEmpty(
  history: History,
  step: Step,
  patch: Patch,
  plan: UndoPlan,
  turn: Turn | undefined,
  again: string,
): Promise<CheckpointError | undefined> {
  const { repo } = history;
  const what = describeStepInfo(step.info);

  const onward = `\`git checkpoint ${again} --skip\` goes on to the step before`;
  if (turn && step.intervals.some(({ moves }) => isUnderWay(moves)))
    await refuseDuringGitOperation(repo, false);
  const begun = step.intervals.find(({ before, moves }) => isUnderWay(moves) && !isUnderWay(before.moves));
  if (turn && begun && plan.staged.length > 0)
    return new CheckpointError(
      "would-cross",
      `nothing was changed, because all that ${what} did is ${describeMoves(begun.moves)}, which is staged and not committed`,
      `\`git checkpoint ${again} --head --index\` takes that back; ${onward}`,
    );
  const losses: RefChange[] = [];
  for (const change of turn ? plan.refReports : [])
    if ((await losesCommits(repo, change)) && !(await canApply(repo, change))) losses.push(change);
  if (losses.length > 0)
    return new CheckpointError(
      "refs-changed",
      `${what} changed no file, but it ${losses.map(describeRefChange).join(" and ")}`,
      `${plan.canRestoreRefs ? `\`git checkpoint ${again} --head\` puts that back` : "that has moved on since, and `git reflog` shows where it has been"}; ${onward}`,
    );
  for (const [folder, changes] of turn ? await nestedRefChanges(history, step, {}) : []) {
    const inner = await openNested(repo, folder);
    for (const change of inner ? changes : [])
      if ((await losesCommits(inner!, change)) && (await canApply(inner!, inverse(change))))
        return new CheckpointError(
          "refs-changed",
          `${what} changed no file, but in ${folder} it ${describeRefChange(change)}`,
          `\`git checkpoint ${again} --head\` puts that back; ${onward}`,
        );
  }
  if (plan.staged.length > 0 && turn?.calls.some(({ discarded }) => discarded))
    return new CheckpointError(
      "index-changed",
      `${what} changed no file, but it dropped what was staged of ${some(plan.staged)}`,
      `\`git checkpoint ${again} --index\` puts that back; ${onward}`,
    );
  const leftAlone = await leftAloneError(repo, plan, what, step.start, onward);
  if (
    !leftAlone &&
    turn &&
    netChanges(patch).some((change) => isKnownChange(change) && !isSameFile(change.before, change.after))
  )
    return new CheckpointError(
      "already-gone",
      `nothing was changed, because the changes of ${what} are gone already`,
      onward,
    );
  const fullest =
    !leftAlone && turn?.hasCalls && patch.length === 0
      ? await fullestSnapshot(history, turn, step)
      : undefined;
  if (!fullest) return leftAlone;
  return new CheckpointError(
    "ended-where-it-began",
    `${what} changed files and then lost those changes again, so it ended where it began. Snapshot ${fullest.id} holds the most of its work: ${some(fullest.paths)}`,
    `get that work back with \`${rollbackCommand(repo, repo.cwd, fullest.id, fullest.paths)}\`; ${onward}`,
  );
}
