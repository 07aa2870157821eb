import { flag, SESSION } from "../../../actions/fields.js";
import { nextStep } from "../../../gates/status.js";
import { command } from "../../command.js";
import { NAMED_SESSION, SUMMARY_JSON, withHeadings, withSession } from "../../notes.js";

export default command({
  summary: "Show where the work stands",
  json: `${SUMMARY_JSON}, sessions[], ref, snapshot, changes[{path, status}], gates[], hookFailure, outdatedHooks[], backup{path, time, whole, ignored, uncovered[], failure}, hooks{scopes[], globalAgents[], displaced[]}; with --all only worktrees[{folder, branch, isCurrent, conversations[{agent, conversation, running, prompt, turn, time}], changes[{path, status}]}]`,
  fields: {
    ...NAMED_SESSION,
    session: SESSION,
    all: flag("Show every worktree, with its branch, its agents and what is uncommitted"),
  },
  async run(input, { terminal }) {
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
