import { without } from "../../../actions/fields.js";
import { resume, type ResumeResult } from "../../../actions/resume.js";
import { findHost } from "../../../hosts/index.js";
import { statusAfterSignal } from "../../../os/processes.js";
import { inert, inertLine, shellWord } from "../../../text/words.js";
import { command } from "../../command.js";
import { runInForeground } from "../../foreground.js";
import { describeStep } from "../../reports/step-report.js";
import type { Terminal } from "../../terminal.js";

function describe(
  { agent, command, forked, text, turn, folder, files }: ResumeResult,
  { dryRun, worktree }: { dryRun?: boolean | undefined; worktree?: string | undefined },
  terminal: Terminal,
): string[] {
  const end = turn && terminal.paint("yellow", turn);
  const how = forked
    ? `its own conversation, forked at ${end}`
    : `the briefing${end ? `, up to ${end}` : ""}`;
  const words = command.map(shellWord);
  return [
    ...(files ? describeStep(files, {}, terminal, "undo").text.map(String) : []),
    ...(worktree === undefined
      ? []
      : [`${dryRun ? "Would make" : "Made"} a worktree in ${inertLine(folder)}`]),
    `${dryRun ? "Would start" : "Starting"} ${findHost(agent)!.title} with ${how}`,
    ...(dryRun ? [`  ${inertLine(words.join(" "))}`, ...(forked ? [] : ["", inert(text)])] : []),
  ];
}

export default command({
  summary: "Carry on from the end of a turn, in the same agent or another",
  description:
    "It puts the files back as `rollback` does, and starts the agent. The agent that took the turn gets its own conversation, forked there, where it can; any other gets the briefing. The exit code is the agent's. With --json, the agent's output goes to stderr, and the JSON follows when it has ended.",
  examples: ["--agent codex", "kqztmxlo", "kqztmxlo --worktree ../second-try"],
  json: "agent, command[], forked, text, turn, folder, files (as rollback, or null)",
  fields: without(resume.fields, "start"),
  async run(input, { terminal, isJson }) {
    let exitCode = 0;
    const result = await resume({
      ...input,
      async start(planned, program, env) {
        if (!isJson && !terminal.quiet) terminal.print(`${describe(planned, input, terminal).join("\n")}\n`);
        const words = [program, ...planned.command.slice(1)];
        const outcome = await runInForeground(
          words,
          { cwd: planned.folder, env, stdout: isJson ? 2 : 1 },
          terminal,
          "reinstall it, or choose another with --agent",
        );
        exitCode = typeof outcome === "number" ? outcome : statusAfterSignal(outcome);
      },
    });
    return { json: result, text: input.dryRun ? describe(result, input, terminal) : [], exitCode };
  },
});
