import { optional, text, without } from "../../../actions/fields.js";
import { openGate, openGateFrom } from "../../../actions/gates/open.js";
import { usageError } from "../../../errors.js";
import { command } from "../../command.js";
import { readFrom } from "../../from-file.js";
import { describeRequest, GATE_JSON } from "../../reports/verdict.js";

export default command({
  summary: "Request a decision on exact content",
  examples: ["direction --reason ConfirmDirectionBeforeImpl --artifact docs/design.md"],
  json: GATE_JSON,
  fields: {
    ...openGate.fields,
    name: optional(openGate.fields.name),
    from: text("Open a Checkpoint object that was written elsewhere", { value: "file" }),
  },
  async run(input) {
    const { name, from } = input;
    const hasOwnFields = Object.keys(without(openGate.fields, "allowSecrets")).some(
      (key) => input[key as keyof typeof input] !== undefined,
    );
    if (from !== undefined && !hasOwnFields)
      return describeRequest(await openGateFrom({ ...input, file: await readFrom(input, from) }));
    if (from !== undefined || name === undefined)
      throw usageError(
        "gate open needs a name, or else only --from",
        "for example: git checkpoint gate open direction --artifact docs/design.md",
      );
    return describeRequest(await openGate({ ...input, name }));
  },
});
