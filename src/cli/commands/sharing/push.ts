import { push } from "../../../actions/push.js";
import { count, inertLine } from "../../../text/words.js";
import { command } from "../../command.js";
import { describePush } from "../../reports/push-report.js";

export default command({
  summary: "Send a session, with its handoff, branch and gates",
  description:
    "What is new is scanned for secrets first. All of it is sent or none, never by force. Snapshots, and the session that a handoff came from, stay here.",
  examples: ["--dry-run", "--authors", "origin --session redis-backend"],
  json: "remote, refs[], dryRun, withPlainGit[{session, branch, commands[]}]; with --authors also commits[]",
  fields: push.fields,
  async run(input, { terminal }) {
    const result = await push(input);
    const { refs, dryRun } = result;
    const remote = inertLine(result.remote);
    if (result.commits) {
      const sent = `${dryRun ? "Would send" : "Sent"} the authors of ${count(result.commits.length, "commit")} to ${remote}, as ${refs.join()}`;
      return {
        json: result,
        text: [
          refs.length > 0
            ? sent
            : `Nothing to send: ${remote} has no commit with an agent's lines that lacks a note`,
        ],
        isAnswer: dryRun,
      };
    }
    return {
      json: result,
      text: describePush(result, terminal),
      isAnswer: dryRun,
    };
  },
});
