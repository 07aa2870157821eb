// A program: plays a script to a real agent in the current folder, and prints the run as JSON.
// It is a process of its own so that the model and the agent can share a private network.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { text } from "node:stream/consumers";
import { shellWord } from "../../../src/text/words.js";
import { AGENTS, type AgentName } from "./agents.js";
import { startModel, type Script } from "./model.js";
import { inTerminal } from "./terminal.js";

export interface Run {
  status: number | null;
  /** What the agent printed, on both streams. */
  output: string;
  /** What the model received, one body for each of its answers. */
  requests: string[];
}

const TIME_LIMIT_MS = 100_000;

const [name, program, source] = process.argv.slice(2) as [AgentName, string, string];
const script: Script = JSON.parse(source);
const { url, requests } = await startModel(AGENTS[name], script);
const { args, env, input } = AGENTS[name].launch(script.prompt, url, process.env.HOME!);

/** Has `resume` start the agent's terminal interface, with the settings that lead it to the model. */
function resumed(words: string[]): ReturnType<typeof inTerminal> {
  const terminal = AGENTS[name].terminal!;
  const folder = join(process.env.HOME!, "with-settings");
  const start = [program, ...terminal.prepare(args, process.env.HOME!)].map(shellWord).join(" ");
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, name), `#!/bin/sh\nexec ${start} "$@"\n`, { mode: 0o755 });
  const PATH = `${folder}${delimiter}${process.env.PATH}`;
  return inTerminal(["git", "checkpoint", "resume", ...words], { ...process.env, ...env, PATH }, terminal, {
    prompt: script.prompt,
    isDone: () => requests.some((request) => request.includes(script.prompt)),
    limitMs: TIME_LIMIT_MS / 2,
  });
}

async function onePrompt(): Promise<Omit<Run, "requests">> {
  // Codex takes further arguments as a subcommand of `exec`, before the prompt.
  const [before, after] = name === "codex" ? [args.slice(0, -1), args.slice(-1)] : [args, []];
  const agent = spawn(program, [...before, ...(script.args ?? []), ...after], {
    env: { ...process.env, ...env },
    timeout: TIME_LIMIT_MS,
  });
  agent.stdin.end(input);
  const [stdout, stderr] = await Promise.all([text(agent.stdout), text(agent.stderr), once(agent, "exit")]);
  return { status: agent.exitCode, output: stdout + stderr };
}

const run: Run = { ...(await (script.resume ? resumed(script.resume) : onePrompt())), requests };
const { stop } = AGENTS[name];
if (stop && script.resume) spawnSync(program, stop, { env: { ...process.env, ...env }, timeout: 20_000 });
process.stdout.write(JSON.stringify(run), () => process.exit(0));
