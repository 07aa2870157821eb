import { CheckpointError, usageError } from "../../errors.js";
import type { Repo } from "../../git/repo.js";
import { planReturnTo } from "../../handoff/before-take.js";
import type { WorkingTree } from "../../snapshots/capture/capture.js";
import type { SnapshotRecord } from "../../snapshots/format/snapshot.js";
import type { Scope } from "../../snapshots/format/kinds.js";
import type { Recorder } from "../../snapshots/recorder.js";
import { crossing } from "../../snapshots/rollback/crossing.js";
import { findRedo, findUnfinished, reversalOf, type Reversal } from "../../snapshots/rollback/reversal.js";
import { isEmpty } from "../../snapshots/rollback/step.js";
import {
  matters,
  mayDiffer,
  obstacleTo,
  planReturn,
  planReversal,
} from "../../snapshots/rollback/undo-plan.js";
import { explainSkipped } from "../../snapshots/files/skip-reasons.js";
import type { State } from "../../snapshots/files/state.js";
import { shellWord, some } from "../../text/words.js";
import { describeStepInfo, turnInfo, type StepInfo } from "../../turns/describe.js";
import { describeRefChange } from "../../turns/refs.js";
import { NOW, Stretch } from "../../turns/stretch.js";
import { checkTakeBack } from "../../turns/take-back.js";
import { UndoSearch, type Found, type UndoRequest } from "../../turns/undo-search.js";
import { remainingIn } from "../../turns/undone.js";
import { action, type Input } from "../action.js";
import { flag, text } from "../fields.js";
import {
  STEP_FIELDS,
  TAKE_BACK_FIELDS,
  takeBackOptions,
  takeStep,
  type Planned,
  type StepResult,
} from "./step.js";

const FORCE = flag("Go ahead across a branch switch, a pull, another conversation's turn or a merge");

const FIELDS = {
  turn: flag("Take back the latest turn, and keep everything since"),
  agent: text("The latest turn of this agent", { value: "agent" }),
  ofConversation: text("The latest turn of this conversation", { flag: "conversation", value: "id" }),
  ...TAKE_BACK_FIELDS,
  skip: flag("Go on past a step that has nothing to take back, or no sure author"),
  ...STEP_FIELDS,
  force: {
    ...FORCE,
    description: `${FORCE.description}; a file in conflict returns to what it was before the turn`,
  },
};

export type UndoOptions = Input<typeof FIELDS>;

type Direction = "undo" | "redo";

const messageFor = (direction: Direction, to: SnapshotRecord): string =>
  `${direction === "undo" ? "Undo, back" : "Redo, forward"} to ${to.id}`;

function refuseToCross(
  direction: Direction,
  crossed: string | undefined,
  to: SnapshotRecord,
  more = "",
): void {
  if (!crossed) return;
  const hint = `${more}see what it would change with \`git checkpoint ${direction} --force --dry-run\`, or pick files with \`git checkpoint rollback ${to.id} -- <path>...\``;
  throw new CheckpointError("would-cross", `this ${direction} would cross ${crossed}`, hint);
}

async function reverse(
  recorder: Recorder,
  working: WorkingTree,
  direction: Direction,
  reversal: Reversal,
  force = false,
): Promise<Planned> {
  const { repo } = recorder;
  const { to, scope } = reversal;
  if (!force) refuseToCross(direction, await obstacleTo(repo, working, reversal), to);
  const plan = await planReversal(recorder, working, reversal, force);
  const taken = scope.includes("session") ? to.session : null;
  const goBack = taken ? await planReturnTo(recorder, taken, to.id) : undefined;
  const alsoDo = async (): Promise<void> => {
    await goBack?.();
    if (taken) (await import("../../sessions/checkout.js")).forgetBookmark(repo, taken);
  };
  const label = {
    ...(taken && { session: taken }),
    kind: direction,
    message: messageFor(direction, to),
    target: to.id,
    scope,
    finish: `rollback ${to.id}`,
  };
  for (const change of plan.refs ?? []) repo.warn(`this also ${describeRefChange(change)}`);
  return { plan, always: true, alsoDo, label };
}

async function returnTo(
  repo: Repo,
  working: WorkingTree,
  { to, plan, conversations }: Found & { way: "return" },
  input: UndoOptions,
): Promise<Planned> {
  if (!input.force) {
    const involved = new Set([...conversations, input.conversation ?? []].flat());
    refuseToCross(
      "undo",
      involved.size > 1 ? "another conversation's turn" : await crossing(repo, to, working),
      to,
    );
    if (isEmpty(plan)) {
      const message = `all that differs from ${to.id} has to be left alone: ${explainSkipped(plan.files.skipped).join("; ")}`;
      throw new CheckpointError(
        "left-alone",
        message,
        "`git checkpoint undo --force` saves and replaces what it can, and moves past this step",
      );
    }
  }
  const scope: Scope[] = plan.nested?.length ? ["code", "nested"] : ["code"];
  return {
    plan,
    always: true,
    label: {
      kind: "undo",
      message: messageFor("undo", to),
      target: to.id,
      scope,
      finish: `rollback ${to.id} --code`,
    },
  };
}

function takeOut(
  found: Found & { way: "take-out" },
  request: UndoRequest,
  skipped: Iterable<string>,
  caller: string | undefined,
): Planned {
  const { takeBack, info, start, key, conversation } = found;
  const { plan, scope, refs, staged, crosses } = takeBack;
  if (!request.force) {
    if (!request.turn && caller !== undefined && conversation !== undefined && conversation !== caller)
      refuseToCross(
        "undo",
        "another conversation's turn",
        start,
        `take that turn back with --turn, or your own with --conversation ${shellWord(caller)}; `,
      );
    refuseToCross(
      "undo",
      crosses,
      start,
      info.kind === "turn" ? "take that back too with --head --index; " : "",
    );
  }
  const flags = [
    request.turn && "--turn",
    request.agent && `--agent ${shellWord(request.agent)}`,
    request.ofConversation && `--conversation ${shellWord(request.ofConversation)}`,
  ];
  checkTakeBack(takeBack, describeStepInfo(info), ["undo", ...flags.filter(Boolean)].join(" "));
  const takenBack = { steps: [...skipped, key], paths: request.paths };
  const finish = info.id === null ? "undo" : `revert ${info.id}${info.kind === "turn" ? " --turn" : ""}`;
  const message = `Undo ${info.kind === "turn" ? `the turn ${info.id}` : `the edits after ${start.id}`}`;
  return {
    plan,
    always: true,
    label: { kind: "undo", message, target: start.id, scope, takenBack, finish },
    report: { refs, staged },
  };
}

function nothingToUndo({ turn, paths }: UndoRequest, hasSnapshots: boolean): CheckpointError {
  const hint = !hasSnapshots
    ? "there are no snapshots yet; take one with `git checkpoint`"
    : turn || paths
      ? "no such change is left to take back; see `git checkpoint log`"
      : "no earlier snapshot differs from the files; see `git checkpoint log`";
  return new CheckpointError(
    "nothing-to-undo",
    `there is nothing to undo${paths ? ` in ${some(paths)}` : ""}`,
    hint,
  );
}

/** The turn with calls that came just before some edits outside any recorded turn. */
async function turnBefore(stretch: Stretch, { id }: StepInfo): Promise<StepInfo | undefined> {
  const end = stretch.positionOf(id ?? NOW)!;
  const turn = [...stretch.turns.values()].findLast(
    ({ spans }) => spans[0] !== undefined && spans[0].at < end,
  );
  const { holds } = remainingIn(stretch, true);
  return turn?.hasCalls && holds(turn.id, turn.spans.at(-1)!) ? turnInfo(stretch.repo, turn) : undefined;
}

/** Takes back the latest step that changed project files. Repeating it walks further back. */
export const undo = action(FIELDS, (real, input): Promise<StepResult> => {
  const turn = Boolean(input.turn) || input.agent !== undefined || input.ofConversation !== undefined;
  const request: UndoRequest = { ...input, ...takeBackOptions(real, input), turn };
  return takeStep(real, input, async (recorder, working) => {
    const { repo, calls } = recorder;
    const timeline = await recorder.timeline();
    const unfinished = await findUnfinished(repo, timeline);
    if (unfinished) return reverse(recorder, working, "undo", unfinished, input.force);
    if (!timeline.tip) throw nothingToUndo(request, false);

    const stretch = await Stretch.read(repo, timeline.tip, {
      calls,
      working,
      conversation: input.conversation,
    });
    const search = new UndoSearch(recorder, working, stretch, request);
    const found = await search.find().finally(() => search.remarks.forEach((remark) => repo.warn(remark)));
    const reversal = found?.way === "reverse" ? await reversalOf(repo, timeline, found.step) : undefined;
    if (!found || (found.way === "reverse" && !reversal)) throw nothingToUndo(request, true);
    if (reversal && request.paths)
      throw usageError(
        `the latest step is ${describeStepInfo(found.info)}, which is reversed as a whole`,
        `pick files with \`git checkpoint rollback ${reversal.to.id} -- <path>...\``,
      );
    const planned =
      found.way === "take-out"
        ? takeOut(found, request, search.skipped, input.conversation)
        : found.way === "return"
          ? await returnTo(repo, working, found, input)
          : await reverse(recorder, working, "undo", reversal!, input.force);
    const latestTurn = found.info.kind === "outside" ? await turnBefore(stretch, found.info) : undefined;
    return {
      ...planned,
      report: {
        ...planned.report,
        step: found.info,
        passedOver: request.paths ? 0 : search.passedOver.size,
        latestTurn,
      },
    };
  });
});

/** Reverses the latest undo, unless project files have changed since. */
export const redo = action({ ...STEP_FIELDS, force: FORCE }, (real, input): Promise<StepResult> =>
  takeStep(real, input, async (recorder, working) => {
    const { repo } = recorder;
    const differs = async (snapshot: SnapshotRecord, state: State, newer: State): Promise<boolean> =>
      (await mayDiffer(repo, state, newer)) &&
      matters(await planReturn(repo, working, snapshot, input.force ?? false));
    const reversal = await findRedo(repo, await recorder.timeline(), working, differs);
    if (reversal) return reverse(recorder, working, "redo", reversal, input.force);
    throw new CheckpointError(
      "nothing-to-redo",
      "there is nothing to redo",
      "redo follows an undo, until the files change; `git checkpoint log` lists every saved state",
    );
  }),
);
