import { status } from "../../../actions/notes/status.js";
import { nextStep } from "../../../gates/status.js";
import { command } from "../../command.js";
import { NAMED_SESSION, SUMMARY_JSON, withHeadings, withSession } from "../../notes.js";

export default command({
  summary: "Show where the work stands",
  json: `${SUMMARY_JSON}, ref, snapshot, changes[{path, status}], gates[], hookFailure, outdatedHooks[], backup{path, time, whole, ignored, uncovered[], failure}, hooks{scopes[], globalAgents[], displaced[]}`,
  fields: { ...NAMED_SESSION, ...status.fields },
  async run(input, { terminal }) {
    const result = await status(withSession(input));
    const hint =
      "pick a session with `git checkpoint use <session>`, or make one with `git checkpoint start <name>`";
    const pending = result.gates.find(({ phase }) => phase === "Pending");
    return {
      json: result,
      text: withHeadings(result.text, terminal),
      hint: pending ? nextStep(pending) : result.session === null ? hint : undefined,
      isAnswer: true,
    };
  },
});
