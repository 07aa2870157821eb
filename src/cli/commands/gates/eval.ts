import { evaluate } from "../../../actions/gates/evaluate.js";
import { command } from "../../command.js";
import { describeVerdict, VERDICT_JSON } from "../../reports/verdict.js";

export default command({
  summary: "Run a check, and open a gate with its output if it fails",
  examples: ["tests -- npm test"],
  json: VERDICT_JSON,
  fields: evaluate.fields,
  async run(input, { terminal }) {
    const verdict = await evaluate({
      ...input,
      command: input.command ?? [],
      onOutput: (chunk) => terminal.relay(chunk),
    });
    return { ...describeVerdict(verdict), ...(verdict.gates.length === 0 && { text: ["The check passed"] }) };
  },
});
