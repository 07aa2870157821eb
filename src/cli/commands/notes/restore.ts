import { restore } from "../../../actions/notes/restore.js";
import { command } from "../../command.js";
import { NAMED_SESSION, SUMMARY_JSON, withHeadings, withSession } from "../../notes.js";

export default command({
  summary: "Print the context that a new conversation needs",
  description:
    "That is the session's notes and the turns since, or without a session the latest turns. It changes no file. Given a snapshot instead of a session, it reads the notes of that snapshot.",
  examples: ["--budget 4000", "--at yesterday"],
  json: `${SUMMARY_JSON}, at, drift{commits, branch, changed[], missing[]}, turns[{id, agent, conversation, time, prompt, messages[], reply, changes[], uncertain[], ending, takenBack, failed[]}]`,
  fields: { ...NAMED_SESSION, ...restore.fields },
  async run(input, { terminal }) {
    // `--session` says which session is current, so there is no other one to mix with.
    const result = await restore({ ...withSession(input), peek: input.peek || input.session !== undefined });
    return { json: result, text: result.text ? withHeadings(result.text, terminal) : [], isAnswer: true };
  },
});
