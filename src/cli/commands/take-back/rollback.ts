import { optional } from "../../../actions/fields.js";
import { rollback } from "../../../actions/take-back/rollback.js";
import { usageError } from "../../../errors.js";
import { chosenHunks, NONE_CHOSEN, PATCH } from "../../asking/ask-hunks.js";
import { command } from "../../command.js";
import { describeStep, STEP_JSON } from "../../reports/step-report.js";
import { isTerminal } from "../../terminal.js";

export default command({
  summary: "Make the files match a point",
  description:
    "With no point, on a terminal, it offers the timeline. The present files are saved first, so `undo` reverses it exactly. The staging area and the branch stay as they are unless you ask. Of the notes, only the current session's and the index are touched.",
  examples: ["working-login --dry-run", '"10 minutes ago" -- src/login.ts'],
  json: STEP_JSON,
  fields: { ...rollback.fields, point: optional(rollback.fields.point), ...PATCH },
  async run(input, invocation) {
    const { terminal } = invocation;
    if (input.point === undefined && !(terminal.isScreen && isTerminal(0))) {
      throw usageError(
        "rollback needs a point, or a terminal to pick one on",
        "see the saved ones with `git checkpoint log`",
      );
    }
    const point = input.point ?? (await (await import("../../asking/picker.js")).pickSnapshot(input));
    if (point === undefined) return 1;
    const hunks = await chosenHunks({ ...input, point }, rollback, "Take back this hunk", invocation);
    if (hunks?.length === 0) return NONE_CHOSEN;
    const result = await rollback({ ...input, point, hunks });
    const output = describeStep(result, input, terminal, "undo", hunks && "with hunks from");
    if (!result.head || input.index) return output;
    const hint = `the staging area stays as it was, so a commit would bring the later changes back; \`git checkpoint rollback ${result.target} --head --index\` restores it too`;
    return { ...output, hint: output.hint ?? hint };
  },
});
