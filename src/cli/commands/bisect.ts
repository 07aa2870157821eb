import { bisect, type BisectResult } from "../../actions/bisect.js";
import type { Trial } from "../../snapshots/bisect/bisection.js";
import { describeAge } from "../../text/time.js";
import { firstLine, indented, inertLine, shorten } from "../../text/words.js";
import { command } from "../command.js";

function describeTrial({ id, verdict, status }: Trial): string {
  const word = { good: "passes", bad: "fails", skip: "skipped" }[verdict];
  return `${id.slice(0, 8)}  ${word}${status === 0 ? "" : ` (${status === null ? "could not start" : `exit ${status}`})`}\n`;
}

function facts({ author, agent, prompt, tool, command: typed, message, coarse }: BisectResult): string[] {
  const by = {
    agent: agent ?? "an agent",
    outside: "a person or another program",
    uncertain: agent ? `${agent}, or someone else` : "uncertain",
    step: firstLine(message),
    move: "git, with a pull, a merge, a switch or the like",
  }[author];
  const rows = [
    ["By", by],
    ["Prompt", prompt && firstLine(prompt)],
    ["Call", tool && `${tool}  ${firstLine(typed ?? "")}`.trim()],
    ["Note", coarse && "snapshots just before it were pruned, so it holds their changes too"],
  ] as const;
  return rows.flatMap(([label, value]) =>
    value ? `${`${label}:`.padEnd(8)}${inertLine(shorten(value, 200))}` : [],
  );
}

export default command({
  summary: "Find the turn and the call that made a command fail",
  description:
    "The command runs in a temporary worktree, with copies of the installed dependencies and ignored settings. Exit code 0 is good, 125 skips a snapshot, and any other is bad.",
  examples: ["-- npm test", '--good "2 hours ago" -- sh -c "make && ./check"'],
  json: "id, time, message, author, turn, agent, prompt, tool, command, coarse, revert, changes[{path, status}], patch, output, tried, searched{from, to}",
  fields: bisect.fields,
  async run(input, { terminal }) {
    const onTrial = (trial: Trial): void => {
      terminal.endProgress();
      terminal.relay(Buffer.from(describeTrial(trial)));
    };
    const result = await bisect({ ...input, onTrial, color: terminal.hasColor });
    const { id, time, output, patch, revert } = result;
    return {
      json: { ...result, patch: patch.toString() },
      text: [
        `The command first fails at ${terminal.paint("yellow", id)} (${describeAge(time)})`,
        ...facts(result),
        `Range:  from ${result.searched.from.slice(0, 8)}, where it passes, to ${result.searched.to}`,
        ...(output ? ["", indented(output)] : []),
        "",
        patch,
        "",
        `To take it out: ${inertLine(revert)}`,
      ],
      isAnswer: true,
    };
  },
});
