import { take } from "../../../actions/handoff/take.js";
import { count, inertLine, shellWord } from "../../../text/words.js";
import { command } from "../../command.js";
import { withHeadings } from "../../notes.js";

export default command({
  summary: "Carry on with a handoff",
  description:
    "It fetches, switches to the branch, brings back the uncommitted work and the notes, and prints the context. `undo` reverses it.",
  examples: ["redis-backend --worktree ../redis"],
  json: "session, folder, branch, safety, worktree, restored[], removed[], text",
  fields: take.fields,
  async run(input, { terminal }) {
    const { worktree } = input;
    const result = await take(input);
    const closing = [
      `Took ${result.session} on branch ${result.branch}: wrote ${count(result.restored.length, "file")}, removed ${result.removed.length}`,
      ...(worktree === undefined
        ? [`Your previous state is snapshot ${result.safety}`, "To reverse this: git checkpoint undo"]
        : [
            `It is in ${result.worktree}`,
            `To reverse this: git worktree remove --force ${shellWord(result.worktree)}`,
          ]),
    ];
    const text = [...withHeadings(result.text, terminal), "", ...closing.map(inertLine)];
    return {
      json: result,
      text,
      hint: "other clones learn that you hold it when you run `git checkpoint push`",
    };
  },
});
