import { diff } from "../../actions/diff.js";
import { unshownFacts } from "../../snapshots/files/summary.js";
import { inertLine } from "../../text/words.js";
import { command } from "../command.js";

export default command({
  summary: "Compare two points, or one with the files now",
  description: "By default it compares the latest snapshot with the files now, untracked ones included.",
  examples: ["--stat", "working-login -- src"],
  json: "from, to, changes[{path, status, renamedFrom, renamedTo}], ignored[{path, status}], unsaved[{path, status, reason}], patch, hunks[{id, path, patch}]",
  fields: diff.fields,
  async run(input, { terminal, isJson }) {
    const result = await diff({ ...input, color: terminal.hasColor, withHunks: isJson });
    // The patch is alone on the standard output, so that `git apply` can take it.
    for (const [label, line] of isJson ? [] : unshownFacts(result))
      terminal.report("warning", `${label.toLowerCase()}, and not in the patch: ${inertLine(line)}`);
    return { json: { ...result, patch: result.patch.toString() }, text: [result.patch], isAnswer: true };
  },
});
