import { summary } from "../../actions/history/summary.js";
import { command } from "../command.js";

export default command({
  summary: "Draft a pull request's text",
  description:
    "It says what was asked, what changed, who wrote which files, and how the commands after the last edit ended. What was taken back is left out. It quotes your prompts, so read it before you publish it.",
  examples: ["main..feature"],
  json: "turns[{id, snapshot, agent, model, time, prompt, reply, commits[], paths[]}], text",
  fields: summary.fields,
  async run(input) {
    const result = await summary(input);
    return { json: result, text: [result.text], isAnswer: true };
  },
});
