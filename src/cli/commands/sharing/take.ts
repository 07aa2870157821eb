import { take } from "../../../actions/handoff/take.js";
import { count, inert, inertLine, shellWord, some } from "../../../text/words.js";
import { command } from "../../command.js";
import { withHeadings } from "../../notes.js";

export default command({
  summary: "Carry on with a handoff",
  description:
    "It fetches, switches to the branch, brings back the uncommitted work and the notes, and prints the goal, the next step and the files. `undo` reverses it.",
  examples: ["redis-backend --worktree ../redis"],
  json: "session, folder, branch, safety, worktree, restored[], removed[], goal, next, text",
  fields: take.fields,
  async run(input, { terminal }) {
    const { worktree } = input;
    const result = await take(input);
    const { goal, next, restored, removed } = result;
    const brief = [goal && `Goal: ${goal}`, next && `Next:\n${next}`].filter(Boolean).join("\n");
    // An agent goes on with what it reads here, so it gets all of it.
    const context = brief && input.conversation === undefined ? inert(brief) : result.text;
    const closing = [
      `Took ${result.session} on branch ${result.branch}`,
      ...(restored.length > 0 ? [`Wrote ${count(restored.length, "file")}: ${some(restored, 20)}`] : []),
      ...(removed.length > 0 ? [`Removed ${count(removed.length, "file")}: ${some(removed, 20)}`] : []),
      ...(worktree === undefined
        ? [`Your previous state is snapshot ${result.safety}`, "To reverse this: git checkpoint undo"]
        : [
            `It is in ${result.worktree}`,
            `To reverse this: git worktree remove --force ${shellWord(result.worktree)}`,
          ]),
    ];
    const text = [...withHeadings(context, terminal), "", ...closing.map(inertLine)];
    return {
      json: result,
      text,
      hint: `${context === result.text ? "" : "`git checkpoint restore` prints all of the notes; "}other clones learn that you hold it when you run \`git checkpoint push\``,
    };
  },
});
