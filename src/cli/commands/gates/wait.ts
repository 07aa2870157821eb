import { waitForGate } from "../../../actions/gates/check.js";
import { command } from "../../command.js";
import { offerPendingGates } from "../../reports/pending-gates.js";
import { describeVerdict, VERDICT_JSON } from "../../reports/verdict.js";

export default command({
  summary: "Wait for a decision, and exit as gate check does",
  json: VERDICT_JSON,
  fields: waitForGate.fields,
  ifMissing: offerPendingGates,
  async run(input) {
    return describeVerdict(await waitForGate(input));
  },
});
