import type { StepResult } from "../../../actions/take-back/step.js";
import { undo, type UndoOptions } from "../../../actions/take-back/undo.js";
import { inertLine, some } from "../../../text/words.js";
import { describeStepInfo } from "../../../turns/describe.js";
import { undoCommand } from "../../../turns/undo/search.js";
import { chosenHunks, NONE_CHOSEN, PATCH } from "../../asking/ask-hunks.js";
import { mayAsk, QUIETLY, wantsUncertain } from "../../asking/ask-uncertain.js";
import { command } from "../../command.js";
import { aboutStep, describeStep, STEP_JSON, TAKE_BACK_JSON } from "../../reports/step-report.js";

/** Asks whether edits by hand or the turn before them should go. Resolves to nothing if the user cancels. */
async function chosenStep(input: UndoOptions): Promise<Pick<UndoOptions, "turn" | "latest"> | undefined> {
  const {
    latestTurn,
    restored = [],
    removed = [],
  } = await undo({ ...input, ...QUIETLY, latest: true }).catch((): Partial<StepResult> => ({}));
  if (!latestTurn) return {};
  const { select, isCancel } = await import("@clack/prompts");
  const answer = await select({
    message: "Files were edited after the latest turn. What should be taken back?",
    options: [
      { value: true, label: inertLine(describeStepInfo(latestTurn)), hint: "the later edits stay" },
      { value: false, label: inertLine(`the later edits, to ${some([...restored, ...removed], 3)}`) },
    ],
  });
  return isCancel(answer) ? undefined : answer ? { turn: true } : { latest: true };
}

export default command({
  summary: "Take back the latest turn, or the latest other change to the files",
  description:
    "One step is an agent's turn, a rollback, or edits outside any recorded turn. Taking back a turn keeps what others changed meanwhile or since, what it pulled, and any change whose author is uncertain. On a conflict it changes nothing and names the files. Repeat it to walk further back.",
  examples: ["-p", "--turn", "--outside", "--agent codex --dry-run", "-- src/login.ts"],
  json: `${STEP_JSON}, passedOver, latestTurn, laterEdits[], ${TAKE_BACK_JSON}`,
  fields: { ...undo.fields, ...PATCH },
  async run(typed, invocation) {
    const { terminal } = invocation;
    const hunks = await chosenHunks(typed, undo, "Take back this hunk", invocation);
    if (hunks?.length === 0) return NONE_CHOSEN;
    const input = { ...typed, hunks };
    const asks = mayAsk(terminal, input) && !hunks;
    const chosen = asks && !input.turn && !input.outside ? await chosenStep(input) : {};
    const uncertain = chosen && asks && (await wantsUncertain(undo({ ...input, ...chosen, ...QUIETLY })));
    if (uncertain === undefined) return 1;
    const result = await undo({ ...input, ...chosen, uncertain });
    const { refs, latestTurn, laterEdits, safety } = result;
    // Only the reversal of an operation ends at a snapshot. Taking a step out keeps the others' changes.
    const output = describeStep(
      result,
      input,
      terminal,
      "redo",
      refs ? "" : "to match",
      aboutStep(result, undoCommand({ ...input, ...chosen }), hunks),
    );
    if (laterEdits)
      return {
        ...output,
        hint: `the edits since then stay, in ${inertLine(some(laterEdits))}; \`git checkpoint undo --outside\` takes those back`,
      };
    if (!latestTurn || asks) return refs ? { ...output, hint: undefined } : output;
    const first = safety === null ? "" : "`git checkpoint redo`, then ";
    return {
      ...output,
      hint: `those edits came after ${describeStepInfo(latestTurn)}; to take back that turn and keep them: ${first}\`git checkpoint undo --turn\``,
    };
  },
});
