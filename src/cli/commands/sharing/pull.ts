import { pull } from "../../../actions/pull.js";
import { count, inertLine } from "../../../text/words.js";
import { command } from "../../command.js";

export default command({
  summary: "Fetch all sessions, handoffs and gates, and who wrote which lines",
  description:
    "It changes no project file or branch. If a ref is refused, the others still arrive and the exit code is 1.",
  json: "remote, refs[], conflicts[], refused[{ref, code, message, hint}]",
  fields: pull.fields,
  async run(input, { terminal, isJson }) {
    const result = await pull(input);
    const { refs, conflicts, refused } = result;
    const remote = inertLine(result.remote);
    for (const { message, hint } of isJson ? [] : refused) {
      terminal.report("error", inertLine(message));
      terminal.report("hint", hint);
    }
    const text = [
      refs.length === 0
        ? `Nothing was updated from ${remote}`
        : `Updated ${count(refs.length, "ref")} from ${remote}`,
      ...refs.map((ref) => `  ${terminal.paint("cyan", ref)}`),
      ...conflicts.map((path) => `Both versions were kept: ${terminal.paint("yellow", path)}`),
    ];
    const hint =
      conflicts.length > 0 ? "save over a field to settle it; of two files, keep the right one" : undefined;
    if (!refused[0]) return { json: result, text, hint };
    return { json: { ...result, error: refused[0] }, text, hint, exitCode: 1 };
  },
});
