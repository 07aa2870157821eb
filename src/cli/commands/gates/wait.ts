import { waitForGate } from "../../../actions/gates/check.js";
import { command } from "../../command.js";
import { offerPendingGates } from "../../pending-gates.js";
import { describeVerdict, VERDICT_JSON } from "../../verdict.js";

export default command({
  summary: "Wait for a decision, and exit as gate check does",
  json: VERDICT_JSON,
  fields: waitForGate.fields,
  ifMissing: offerPendingGates,
  async run(input) {
    return describeVerdict(await waitForGate(input));
  },
});
