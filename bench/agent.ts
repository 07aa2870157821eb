// One turn of the real Claude Code against a scripted model: without our hooks, with them, and with the server too.
import { spawnSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { markdownTable } from "../scripts/reference.js";
import { agentCommand } from "../test/support/real-agent/command.js";
import { finish } from "./calls.js";
import { median, ms } from "./measure.js";
import { ENV, freshRepository, HOME, sh, TOOL } from "./setup.js";

const CALLS = 50;
const TURNS = 3;

const SET_UPS: Record<string, (cwd: string) => void> = {
  "No hooks": () => {},
  "Hooks that do nothing": (cwd) => {
    sh(cwd, [...TOOL, "init", "--agent", "claude"]);
    const file = join(cwd, ".claude/settings.local.json");
    writeFileSync(file, readFileSync(file, "utf8").replaceAll("=!set --", "=!exit 0; set --"));
  },
  "Hooks as commands": (cwd) => {
    sh(cwd, [...TOOL, "init", "--agent", "claude"]);
    rmSync(join(cwd, ".mcp.json"));
  },
  "Hooks through the server": (cwd) => void sh(cwd, [...TOOL, "init", "--agent", "claude"]),
};

function timeTurn(setUp: (cwd: string) => void, bin: string): number {
  const cwd = freshRepository("small", "checkpoint");
  setUp(cwd);
  // It waits for what `init` has left to the background.
  sh(cwd, [...TOOL, "hook", "upkeep", "backup"]);
  const steps = Array.from({ length: CALLS }, (_, at) =>
    at % 2 ? { shell: `echo ${at} >> Kconfig` } : { create: `new-${at}.txt`, content: `${at}\n` },
  );
  const [program, ...args] = agentCommand("claude", { prompt: "Work", steps });
  const start = performance.now();
  const { stdout } = spawnSync(program!, args, {
    cwd,
    env: { ...ENV, PATH: bin + delimiter + ENV.PATH },
    maxBuffer: 2 ** 30,
  });
  const time = performance.now() - start;
  const { requests } = JSON.parse(String(stdout)) as { requests: unknown[] };
  if (requests.length <= CALLS) throw new Error("the agent did not make every call");
  finish(cwd);
  return time;
}

export function agent(): Promise<string> {
  const bin = join(HOME, "agent-bin");
  rmSync(bin, { recursive: true, force: true });
  mkdirSync(bin);
  symlinkSync(TOOL[1]!, join(bin, "git-checkpoint"));
  const setUps = Object.values(SET_UPS);
  const rounds = Array.from({ length: TURNS }, () => setUps.map((setUp) => timeTurn(setUp, bin)));
  const times = setUps.map((_, at) => ms(median(rounds.map((round) => round[at]!))));
  return Promise.resolve(markdownTable(Object.keys(SET_UPS), [times]));
}
