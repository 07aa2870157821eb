import { CheckpointError, usageError } from "../../errors.js";
import { withRepo, type Repo } from "../../git/repo.js";
import { planReturnTo } from "../../handoff/before-take.js";
import { pathsOf } from "../../os/paths.js";
import type { WorkingTree } from "../../snapshots/capture/capture.js";
import { newId, type SnapshotId, type TurnId } from "../../snapshots/format/ids.js";
import type { SnapshotRecord } from "../../snapshots/format/snapshot.js";
import { unknownHunk } from "../../snapshots/patch/hunk-ids.js";
import type { Recorder } from "../../snapshots/recorder.js";
import { STASH } from "../../snapshots/rollback/ref-changes.js";
import {
  findRedo,
  findUnfinished,
  obstacleTo,
  operationEndingAt,
  planReversal,
  type PastOperation,
} from "../../snapshots/rollback/reversal.js";
import { shellWord, some } from "../../text/words.js";
import type { Interval } from "../../turns/authors.js";
import { describeStepInfo, snapshotInfo, type StepInfo } from "../../turns/describe.js";
import { History, type Turn } from "../../turns/history.js";
import { describeRefChange } from "../../turns/refs.js";
import { isByHunk } from "../../turns/undo/by-hunk.js";
import { leftBy } from "../../turns/undo/plan.js";
import { checkTakeBack } from "../../turns/undo/refusals.js";
import { undoCommand, UndoSearch, type StepToUndo, type UndoRequest } from "../../turns/undo/search.js";
import { action, checked, type Input } from "../action.js";
import { formerPlace, inFormerPlace } from "../context.js";
import { flag, internal, text } from "../fields.js";
import { deletedByLatestTurn } from "./deleted-worktree.js";
import { neighboursOf, requestElsewhere } from "./neighbours.js";
import {
  changesFiles,
  partsLeftAlone,
  partsOfOperation,
  partsOfTurn,
  refsUndoneBy,
  splitPaths,
  withParts,
  type Part,
} from "./parts.js";
import {
  changeFiles,
  checkHunks,
  reportOf,
  STEP_FIELDS,
  TAKE_BACK_FIELDS,
  takeBackOptions,
  withOptions,
  type Planned,
  type StepResult,
} from "./step.js";

const FORCE = flag("Go ahead across a branch switch, a pull, another conversation's turn or a merge");

const FIELDS = {
  turn: flag("Take back the latest turn, and keep everything since"),
  outside: flag("Take back the latest edits that no turn made"),
  latest: internal<boolean>("Edits by hand count as the latest step even after a turn"),
  agent: text("The latest turn of this agent", { value: "agent" }),
  ofConversation: text("The latest turn of this conversation", { flag: "conversation", value: "id" }),
  ...TAKE_BACK_FIELDS,
  skip: flag("Go on past a step that has nothing to take back, or no sure author"),
  ...STEP_FIELDS,
  force: {
    ...FORCE,
    description: `${FORCE.description}, and take back uncertain changes too; a file in conflict returns to what it was before the turn`,
  },
};

export type UndoOptions = Input<typeof FIELDS>;

type Direction = "undo" | "redo";

/** `command` is an `undo` or a `redo`, with its flags. */
function refuseToCross(command: string, crossed: string | undefined, to: SnapshotRecord, more = ""): void {
  if (!crossed) return;
  const hint = `${more}see what it would change with \`git checkpoint ${command} --force --dry-run\`, or pick files with \`git checkpoint rollback ${to.id} -- <path>...\``;
  throw new CheckpointError("would-cross", `this ${command.split(" ")[0]} would cross ${crossed}`, hint);
}

async function reverse(
  recorder: Recorder,
  working: WorkingTree,
  direction: Direction,
  operation: PastOperation,
  force = false,
  safety: SnapshotId = newId(),
): Promise<Planned> {
  const { repo } = recorder;
  const { safety: to, scope } = operation;
  if (!force) refuseToCross(direction, await obstacleTo(repo, working, operation), to);
  const plan = await planReversal(repo, working, operation, force);
  const taken = scope.includes("session") ? to.session : null;
  const goBack = taken ? await planReturnTo(recorder, taken, to.id) : undefined;
  const alsoDo = async (): Promise<void> => {
    await goBack?.();
    if (taken) (await import("../../sessions/checkout.js")).forgetBookmark(repo, taken);
  };
  const label = {
    ...(taken && { session: taken }),
    kind: direction,
    message: `${direction === "undo" ? "Undo, back" : "Redo, forward"} to ${to.id}`,
    target: to.id,
    safety,
    scope,
    finish: `rollback ${to.id}`,
  };
  for (const change of plan.refs ?? []) repo.warn(`this also ${describeRefChange(change)}`);
  // A part does not reverse parts of its own, since it records none.
  const parts = await partsOfOperation(repo, operation, force, (there, files, part) =>
    reverse(there, files, direction, part, force, safety),
  );
  return withParts({ plan, always: true, alsoDo, label, report: { refs: refsUndoneBy(plan) } }, parts);
}

function takeOut(
  repo: Repo,
  { key, step, turn, plan }: StepToUndo,
  request: UndoRequest,
  search: UndoSearch,
  caller: string | undefined,
  { safety, hasParts }: { safety: SnapshotId; hasParts: boolean },
): Planned {
  const { info, start } = step;
  const again = undoCommand(request);
  checkHunks(plan);
  if (!request.force) {
    const owner = turn?.first.conversation;
    if (!request.turn && caller !== undefined && owner !== undefined && owner !== caller)
      refuseToCross(
        "undo",
        "another conversation's turn",
        start,
        `take that turn back with --turn, or your own with --conversation ${shellWord(caller)}; `,
      );

    const stashed = plan.refReports
      .filter(({ ref }) => ref === STASH)
      .map((change) => `it ${describeRefChange(change)}; `);
    const back =
      turn && plan.canRestoreRefs && plan.conflicts.length === 0
        ? `take back the turn and its moves with \`git checkpoint revert ${info.id} --turn --head --index\`; `
        : "";
    refuseToCross(again, plan.crosses, start, stashed.join("") + back);
  }
  const edits =
    turn && search.laterEdits ? "`git checkpoint undo --outside` takes back the later edits; " : "";
  if (!hasParts || plan.conflicts.length > 0)
    checkTakeBack(
      plan,
      describeStepInfo(info),
      again,
      request.isWholeRepository ? undefined : request.paths,
      edits,
    );
  const named = new Set(pathsOf(plan.files.skipped));
  for (const path of search.databases)
    if (!named.has(path)) plan.files.skipped.push({ path, reason: "database" });
  // The safety snapshot is the one that will hold the edits which none holds yet.
  const keys = [...search.skipped, key];
  const takenBack = {
    steps: keys.flatMap((step) => ("turn" in step ? step.turn : [])),
    edits: keys.flatMap((step) => ("edits" in step ? (step.edits ?? safety) : [])),
    paths: request.paths,
    hunks: plan.choice?.keys,
    left: leftBy(plan),
  };
  const isTurn = info.kind === "turn";
  const finish = withOptions(repo, `revert ${info.id ?? safety}${isTurn ? " --turn" : ""}`, request);
  const message = `Undo ${isTurn ? `the turn ${info.id}` : `the edits after ${start.id}`}`;
  return {
    plan,
    always: true,
    label: { kind: "undo", message, target: start.id, safety, scope: plan.scope, takenBack, finish },
    report: reportOf(step, plan),
  };
}

function nothingToUndo({ turn, outside, paths, agent }: UndoRequest, hasSnapshots: boolean): CheckpointError {
  const hint = !hasSnapshots
    ? "there are no snapshots yet; take one with `git checkpoint`"
    : turn || outside || paths
      ? "no such change is left to take back; see `git checkpoint log`"
      : "no earlier snapshot differs from the files; see `git checkpoint log`";
  return new CheckpointError(
    "nothing-to-undo",
    `there is nothing to undo${agent ? ` of ${agent}'s turns` : ""}${paths ? ` in ${some(paths)}` : ""}`,
    hint,
  );
}

/** The turn that came just before some edits outside any recorded turn, if it is the one that `--turn` takes back. */
async function turnBefore(
  history: History,
  working: WorkingTree,
  { position }: Interval,
): Promise<StepInfo | undefined> {
  const found = await new UndoSearch(history, working, { turn: true }).find().catch(() => undefined);
  for (const { writing } of history.index.back(position - 1, "prompt")) {
    const turn = await history.turn(writing.at(-1));
    if (turn?.intervals.length)
      return found && "step" in found && found.turn === turn ? found.step.info : undefined;
  }
  return undefined;
}

async function undoHere(real: Repo, input: UndoOptions): Promise<StepResult> {
  const turn = Boolean(input.turn) || input.agent !== undefined || input.ofConversation !== undefined;
  if (turn && input.outside)
    throw usageError(
      "--outside is for edits that no turn made",
      "leave out --outside, or the flag that picks a turn",
    );
  const { inside, outside } = splitPaths(real, input.paths);
  const options = takeBackOptions(real, { ...input, paths: inside });
  const safety = newId();
  const parts = new Map<TurnId, Part[]>();
  async function isPendingElsewhere(history: History, step: Turn): Promise<boolean> {
    const found = await partsOfTurn(real, history, step, { ...options, kind: "undo", safety, outside }).catch(
      (error: unknown) => (input.skip ? [] : Promise.reject(error)),
    );
    parts.set(step.id, found);
    return found.some(changesFiles);
  }
  const refusalElsewhere = (step: Turn, what: string): CheckpointError | undefined =>
    partsLeftAlone(parts.get(step.id) ?? [], what, undoCommand(request));
  const request: UndoRequest = {
    ...input,
    ...options,
    turn,
    outside: input.outside,
    ...(!isByHunk(input) && { isPendingElsewhere, refusalElsewhere }),
  };
  return changeFiles(real, input, async (recorder, working) => {
    const { repo, calls } = recorder;
    const timeline = await recorder.timeline();
    const unfinished = await findUnfinished(timeline);
    if (unfinished) return reverse(recorder, working, "undo", unfinished, input.force);
    if (!timeline.tip) throw nothingToUndo(request, false);

    const history = await History.read(timeline, { calls, working });
    const search = new UndoSearch(history, working, request);
    const deleted =
      input.skip || request.paths || request.outside || isByHunk(request)
        ? undefined
        : await deletedByLatestTurn(timeline);
    const found = await search
      .find()
      .catch((error: CheckpointError) =>
        deleted && ["left-alone", "refs-changed"].includes(error.code) ? undefined : Promise.reject(error),
      )
      .finally(() => search.remarks.forEach((remark) => repo.warn(remark)));
    if (deleted && found && "step" in found && found.turn?.id === deleted.turn) repo.warn(deleted.hint);
    else if (deleted)
      throw new CheckpointError(
        "worktree-deleted",
        "nothing was changed: a worktree of the latest turn is gone, and undo does not reach it",
        `${deleted.hint}; \`git checkpoint ${undoCommand(request)} --skip\` goes on in this worktree`,
      );
    if (!found && request.hunks) throw unknownHunk(request.hunks[0]!, "what is left of the latest steps");
    if (!found)
      throw (
        search.databasesError() ??
        nothingToUndo({ ...request, paths: request.paths && [...request.paths, ...(outside ?? [])] }, true)
      );
    const passedOver = request.paths || isByHunk(request) ? 0 : search.passedOver.size;
    if ("step" in found) {
      const others = ("turn" in found.key && parts.get(found.key.turn)) || [];
      const planned = withParts(
        takeOut(repo, found, request, search, input.conversation, {
          safety,
          hasParts: others.some(changesFiles),
        }),
        others,
      );
      const latestTurn =
        found.step.info.kind === "outside" && !request.outside && !isByHunk(request)
          ? await turnBefore(history, working, found.step.intervals[0]!)
          : undefined;
      const kept = found.turn && !isByHunk(request) ? search.laterEdits : undefined;
      const forced = new Set(
        request.force ? pathsOf([...found.plan.files.writes, ...found.plan.files.removals]) : [],
      );
      const laterEdits =
        kept && pathsOf(await history.patchOf(kept.step)).filter((path) => !forced.has(path));
      return {
        ...planned,
        report: {
          ...planned.report,
          passedOver,
          latestTurn,
          laterEdits: laterEdits?.length ? laterEdits : undefined,
        },
      };
    }
    const step = snapshotInfo(found.operation, found.operation.kind);
    const operation = await operationEndingAt(timeline, found.operation);
    if (!operation) throw nothingToUndo(request, true);
    if (request.paths)
      throw usageError(
        `the latest step is ${describeStepInfo(step)}, which is reversed as a whole`,
        `pick files with \`git checkpoint rollback ${operation.safety.id} -- <path>...\``,
      );
    const reversal = await reverse(recorder, working, "undo", operation, input.force);
    return { ...reversal, report: { ...reversal.report, step, passedOver } };
  });
}

const undoInPlace = action(FIELDS, undoHere);

/** Takes back the latest step that changed project files. Repeating it walks further back. */
export const undo = action(FIELDS, async (repo, input): Promise<StepResult> => {
  const there =
    input.latest || isByHunk(input) ? undefined : await requestElsewhere(repo, input, undoInPlace);
  if (there) {
    const limit = there.paths && !input.paths ? "; only its changes to this repository are taken back" : "";
    repo.warn(`that turn began in ${there.cwd}, where these paths start${limit}`);
    return undoInPlace(there);
  }
  const result = await undoHere(repo, input).catch((error: CheckpointError) =>
    error.code === "nothing-to-undo" && !input.outside
      ? inFormerPlace(input, error, (env) => undoInPlace({ ...input, env, turn: true }))
      : Promise.reject(error),
  );
  if (result.step?.kind === "turn" && !result.step.prompt && formerPlace(input))
    repo.warn(
      "that turn may have begun before `git init`; another `git checkpoint undo` takes back its earlier part",
    );
  return result;
});

const redoHere = action({ ...STEP_FIELDS, force: FORCE }, (real, input): Promise<StepResult> =>
  changeFiles(real, input, async (recorder, working) => {
    const operation = await findRedo(await recorder.timeline(), working);
    if (operation) return reverse(recorder, working, "redo", operation, input.force);
    throw new CheckpointError(
      "nothing-to-redo",
      "there is nothing to redo",
      "redo follows an undo, until the files change; after that, find the undo in `git checkpoint log` and take it out with `git checkpoint revert <id>`",
    );
  }),
);

/** Reverses the latest undo, unless project files have changed since. That undo may have acted on a neighbour's timeline. */
export const redo = checked(redoHere.fields, (input): Promise<StepResult> =>
  redoHere(input).catch(async (error: CheckpointError) => {
    if (error.code !== "nothing-to-redo") throw error;
    for (const cwd of await withRepo(input, neighboursOf)) {
      const result = await redoHere({ ...input, cwd }).catch((there: CheckpointError) =>
        there.code === error.code ? undefined : Promise.reject(there),
      );
      if (!result) continue;
      input.onWarning?.(`that undo was made in ${cwd}, where these paths start`);
      return result;
    }
    return inFormerPlace(input, error, (env) => redoHere({ ...input, env }));
  }),
);
