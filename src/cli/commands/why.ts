import { why } from "../../actions/history/why.js";
import { command } from "../command.js";

export default command({
  summary: "Say why a line is there: its prompt, reply, agent, model, commit and change",
  description:
    "The answer is Markdown, ready to paste. It outlasts the snapshots, and follows an amend, a rebase and a squash.",
  examples: ["src/login.ts:12"],
  json: "path, line, author, agent, model, prompt, reply, turn, snapshot, time, commit, subject, change, text",
  fields: why.fields,
  async run(input) {
    const result = await why(input);
    return { json: result, text: [result.text], isAnswer: true };
  },
});
