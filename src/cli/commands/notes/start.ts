import { start } from "../../../actions/notes/select.js";
import { command } from "../../command.js";
import { describeSelection, SELECTION_JSON } from "../../notes.js";

export default command({
  summary: "Create a session and select it",
  description:
    "Work Artifacts are worked out from this moment. Without `--goal` it writes no CONTEXT.md, so the folder can receive a handoff.",
  examples: ['rate-limiter --goal "Limit each API key to 100 requests a minute"'],
  json: SELECTION_JSON,
  fields: start.fields,
  async run(input, { terminal }) {
    const result = await start(input);
    return {
      json: result,
      text: describeSelection("Started", result, terminal),
      hint: 'record progress with `git checkpoint save --did "..." --next "..."`',
    };
  },
});
