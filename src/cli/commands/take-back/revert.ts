import { revert } from "../../../actions/take-back/revert.js";
import { chosenHunks, NONE_CHOSEN, PATCH } from "../../asking/ask-hunks.js";
import { mayAsk, QUIETLY, wantsUncertain } from "../../asking/ask-uncertain.js";
import { command } from "../../command.js";
import { aboutStep, describeStep, TAKE_BACK_JSON } from "../../reports/step-report.js";

export default command({
  summary: "Take out the changes of one turn, call or snapshot, and keep everything since",
  description:
    "A call's id means that call alone, and the end of a turn the whole turn. Later edits are kept by a three-way merge; on a conflict it changes nothing and names the files. Notes are left alone, and `undo` reverses it.",
  examples: ["kqztmxlo --dry-run", "kqztmxlo -p", "kqztmxlo --turn -- src/login.ts"],
  json: `as for rollback, where target is what was taken out; for a turn or call also ${TAKE_BACK_JSON}`,
  fields: { ...revert.fields, ...PATCH },
  async run(typed, invocation) {
    const { terminal } = invocation;
    const hunks = await chosenHunks(typed, revert, "Take back this hunk", invocation);
    if (hunks?.length === 0) return NONE_CHOSEN;
    const input = { ...typed, hunks };
    const uncertain =
      mayAsk(terminal, input) && !hunks && (await wantsUncertain(revert({ ...input, ...QUIETLY })));
    if (uncertain === undefined) return 1;
    const result = await revert({ ...input, uncertain });
    // The usual hint offers a rollback to the target, which is the state being taken out.
    return {
      ...describeStep(
        result,
        input,
        terminal,
        "undo",
        result.refs ? "" : "to take out",
        aboutStep(result, `revert ${result.target}${input.turn ? " --turn" : ""}`, hunks),
      ),
      hint:
        result.step?.kind === "call"
          ? `that is one call; \`git checkpoint revert ${result.target} --turn\` covers its whole turn`
          : undefined,
    };
  },
});
