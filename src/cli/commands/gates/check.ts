import { optional } from "../../../actions/fields.js";
import { checkAgainstBase } from "../../../actions/gates/check-base.js";
import { checkGates } from "../../../actions/gates/check.js";
import { usageError } from "../../../errors.js";
import { command } from "../../command.js";
import { describeVerdict, VERDICT_JSON } from "../../reports/verdict.js";

export default command({
  summary: "Say by the exit code whether work may go on",
  description:
    "Without a name, it checks the gates of the current run and stage, or with no session those of every run. The highest code wins.",
  examples: ["--base origin/main --verify"],
  json: VERDICT_JSON,
  fields: { ...checkGates.fields, ...checkAgainstBase.fields, base: optional(checkAgainstBase.fields.base) },
  async run(input) {
    const { gate, base, verify } = input;
    if (base === undefined && verify)
      throw usageError(
        "--verify needs --base, whose approvers it trusts",
        "for example: --base origin/main --verify",
      );
    if (base === undefined) return describeVerdict(await checkGates(input));
    if (gate !== undefined) throw usageError("--base finds the gates by itself", "leave out the name");
    return describeVerdict(await checkAgainstBase({ ...input, base }));
  },
});
