import { reopenGate } from "../../../actions/gates/open.js";
import { command } from "../../command.js";
import { describeRequest, GATE_JSON } from "../../reports/verdict.js";

export default command({
  summary: "Ask again, with the content as it is now",
  description:
    "It follows requested changes, expiry, a withdrawal or a stale approval. A rejection is final.",
  json: GATE_JSON,
  fields: reopenGate.fields,
  async run(input) {
    return describeRequest(await reopenGate(input));
  },
});
