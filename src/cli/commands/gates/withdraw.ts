import { withdrawGate } from "../../../actions/gates/withdraw.js";
import { command } from "../../command.js";
import { offerPendingGates } from "../../reports/pending-gates.js";
import { describeRequest, GATE_JSON } from "../../reports/verdict.js";

export default command({
  summary: "Take back a request of your own",
  description: "It never counts as approved, and a rule that asked for it will ask again.",
  json: GATE_JSON,
  fields: withdrawGate.fields,
  ifMissing: offerPendingGates,
  async run(input) {
    return { ...describeRequest(await withdrawGate(input)), hint: undefined };
  },
});
