import type { StepResult } from "../../actions/take-back/step.js";
import { undo, type UndoOptions } from "../../actions/take-back/undo.js";
import { inertLine, some } from "../../text/words.js";
import { describeStepInfo } from "../../turns/describe.js";
import { command } from "../command.js";
import { aboutStep, describeStep, STEP_JSON, TAKE_BACK_JSON } from "../reports/step-report.js";
import { isTerminal } from "../terminal.js";

/** Asks whether the edits or the turn before them should go. Resolves to nothing if the user cancels. */
async function wantsTurn(input: UndoOptions): Promise<boolean | undefined> {
  const quiet = { ...input, dryRun: true, onWarning: undefined, onProgress: undefined };
  const {
    latestTurn,
    restored = [],
    removed = [],
  } = await undo(quiet).catch((): Partial<StepResult> => ({}));
  if (!latestTurn) return false;
  const { select, isCancel } = await import("@clack/prompts");
  const answer = await select({
    message: "Files were edited after the latest turn. What should be taken back?",
    options: [
      { value: true, label: inertLine(describeStepInfo(latestTurn)), hint: "the later edits stay" },
      { value: false, label: inertLine(`the later edits, to ${some([...restored, ...removed], 3)}`) },
    ],
  });
  return isCancel(answer) ? undefined : answer;
}

export default command({
  summary: "Take back the latest turn, or the latest other change to the files",
  description:
    "One step is an agent's turn, a rollback, or edits outside any recorded turn. Taking back a turn keeps what others changed meanwhile; on a conflict, or where the author is uncertain, it changes nothing and names the files. Repeat it to walk further back.",
  examples: ["--turn", "--agent codex --dry-run", "-- src/login.ts"],
  json: `${STEP_JSON}, ${TAKE_BACK_JSON}, passedOver, latestTurn`,
  fields: undo.fields,
  async run(input, { terminal }) {
    const mayAsk = terminal.isScreen && isTerminal(0) && !input.dryRun && input.turn === undefined;
    const turn = mayAsk ? await wantsTurn(input) : Boolean(input.turn);
    if (turn === undefined) return 1;
    const result = await undo({ ...input, turn });
    const { refs, latestTurn, safety } = result;
    // Only the reversal of an operation ends at a snapshot. Taking a step out keeps the others' changes.
    const output = describeStep(
      result,
      input,
      terminal,
      "redo",
      refs ? "" : "to match",
      aboutStep(result, "undo"),
    );
    if (!latestTurn || mayAsk) return refs ? { ...output, hint: undefined } : output;
    const first = safety === null ? "" : "`git checkpoint redo`, then ";
    return {
      ...output,
      hint: `those edits came after ${describeStepInfo(latestTurn)}; to take back that turn and keep them: ${first}\`git checkpoint undo --turn\``,
    };
  },
});
