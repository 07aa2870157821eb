import { pick } from "../../actions/review/pick.js";
import { count, inertLine } from "../../text/words.js";
import { describeStepInfo } from "../../turns/describe.js";
import { chosenHunks, NONE_CHOSEN, PATCH } from "../asking/ask-hunks.js";
import { command } from "../command.js";
import { describeStep, WRITTEN } from "../reports/step-report.js";

export default command({
  summary: "Apply turns or calls here, from another worktree or from before an undo",
  description:
    "It merges three ways, oldest first; on a conflict it changes nothing and names the files. The lines keep their authors, and `undo` reverses it.",
  examples: ["kqztmxlo", "kqztmxlo -p", "kqztmxlo mmrwuvkp -- src"],
  json: "as for revert, with steps[] for all that was applied",
  fields: { ...pick.fields, ...PATCH },
  async run(input, invocation) {
    const { terminal } = invocation;
    const hunks = await chosenHunks(input, pick, "Apply this hunk", invocation);
    if (hunks?.length === 0) return NONE_CHOSEN;
    const result = await pick({ ...input, hunks });
    const what = hunks ? `${count(hunks.length, "hunk")} of ` : "";
    const about = {
      before: result.steps!.map((step) =>
        inertLine(`${input.dryRun ? "Would pick" : "Picked"} ${what}${describeStepInfo(step)}`),
      ),
      after: result.skipped
        .slice(0, 3)
        .flatMap(({ command }) => (command ? inertLine(`To apply that too: ${command}`) : [])),
    };
    return { ...describeStep(result, input, terminal, "undo", "", about, WRITTEN), hint: undefined };
  },
});
