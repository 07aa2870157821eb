import { flag, SESSION } from "../../../actions/fields.js";
import { usageError } from "../../../errors.js";
import { nextStep } from "../../../gates/status.js";
import { command } from "../../command.js";
import { NAMED_SESSION, SUMMARY_JSON, withHeadings, withSession } from "../../notes.js";

export default command({
  summary: "Show where the work stands",
  json: `${SUMMARY_JSON}, sessions[], ref, snapshot, changes[{path, status}], gates[], hookFailure, outdatedHooks[], backup{path, time, whole, ignored, uncovered[], failure}, hooks{scopes[], globalAgents[], displaced[]}; with --line only line; with --all only worktrees[{folder, branch, isCurrent, conversations[{agent, conversation, running, prompt, turn, time}], changes[{path, status}]}]`,
  fields: {
    ...NAMED_SESSION,
    session: SESSION,
    all: flag("Show every worktree, with its branch, its agents and what is uncommitted"),
    line: flag("Print one short line for a prompt or a status line, without looking at the files"),
  },
  async run(input, { terminal }) {
    if (input.line && input.all) throw usageError("--line and --all cannot be combined", "give one of them");
    if (input.line) {
      const line = await (await import("../../../actions/status-line.js")).statusLine(withSession(input));
      terminal.isScreen = false;
      return { json: { line }, text: line ? [line] : [], isAnswer: true };
    }
    if (input.all)
      return (await import("../../reports/worktrees.js")).describeAllWorktrees(withSession(input), terminal);
    const { status } = await import("../../../actions/notes/status.js");
    const result = await status(withSession(input));
    const hint =
      result.session === null && result.sessions.length > 0
        ? "pick a session with `git checkpoint use <session>`"
        : undefined;
    const pending = result.gates.find(({ phase }) => phase === "Pending");
    return {
      json: result,
      text: withHeadings(result.text, terminal),
      hint: pending ? nextStep(pending) : hint,
      isAnswer: true,
    };
  },
});
