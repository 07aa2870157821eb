import { redo } from "../../../actions/take-back/undo.js";
import { command } from "../../command.js";
import { describeStep, STEP_JSON } from "../../reports/step-report.js";

export default command({
  summary: "Reverse the latest undo",
  description: "A new change to project files clears it.",
  json: STEP_JSON,
  fields: redo.fields,
  async run(input, { terminal }) {
    return describeStep(await redo(input), input, terminal, "undo");
  },
});
