import { worktree } from "../../actions/worktree.js";
import { explainSkipped } from "../../snapshots/files/skip-reasons.js";
import { inertLine, shellWord } from "../../text/words.js";
import { command } from "../command.js";

export default command({
  summary: "Open a point in a new worktree",
  description:
    "The worktree has that point's commit, with its staged and uncommitted work. Without `-b` its HEAD is detached.",
  examples: ["../try -b try --copy", "../before kqztmxlo~1"],
  json: "folder, id, skipped[]",
  fields: worktree.fields,
  async run(input, { terminal }) {
    const result = await worktree(input);
    for (const line of explainSkipped(result.skipped)) terminal.report("warning", `not copied: ${line}`);
    return {
      json: result,
      text: [
        `Made a worktree at ${terminal.paint("yellow", result.id)} in ${inertLine(result.folder)}${input.branch ? `, on the new branch ${inertLine(input.branch)}` : ""}${input.copy ? ", with copies of dependencies and ignored settings" : ""}`,
      ],
      hint: `when you are done with it: git worktree remove --force ${shellWord(result.folder)}`,
    };
  },
});
