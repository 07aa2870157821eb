import { push } from "../../../actions/push.js";
import { count, inertLine } from "../../../text/words.js";
import { command } from "../../command.js";

export default command({
  summary: "Send a session, with its handoff, branch and gates",
  description:
    "What is new is scanned for secrets first. All of it is sent or none, never by force. Snapshots, and the session that a handoff came from, stay here.",
  examples: ["--dry-run", "origin --session redis-backend"],
  json: "remote, refs[], dryRun, withPlainGit[{session, branch, commands[]}]",
  fields: push.fields,
  async run(input, { terminal }) {
    const result = await push(input);
    const { refs, dryRun } = result;
    const remote = inertLine(result.remote);
    const heading =
      refs.length === 0
        ? `Nothing to send: ${remote} is up to date`
        : `${dryRun ? "Would send" : "Sent"} ${count(refs.length, "ref")} to ${remote}`;
    const plain = (dryRun ? [] : result.withPlainGit).flatMap(({ branch, commands }) => [
      "",
      `With plain git, a teammate gets the work as branch ${branch}, and reads the notes:`,
      ...commands.map((line) => `  ${line}`),
    ]);
    return {
      json: result,
      text: [heading, ...refs.map((ref) => `  ${terminal.paint("cyan", ref)}`), ...plain.map(inertLine)],
      isAnswer: dryRun,
    };
  },
});
