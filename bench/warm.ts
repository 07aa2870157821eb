// The hooks of a call as Claude Code runs them, when its MCP server answers, and `save`, in a repository that is set up.
import { spawn, spawnSync, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { markdownTable } from "../scripts/reference.js";
import { addLine, editOf, finish, hookedRepository, hooksOf, MANY_CALLS, SHELL, sourcesIn } from "./calls.js";
import { editor, medians, ms, ratio, timeOnce, type Contender } from "./measure.js";
import { ENV, findJj, freshRepository, sh, TOOL, type TreeName } from "./setup.js";

export async function withServer<T>(
  cwd: string,
  job: (server: ChildProcess) => T,
  more: object = {},
): Promise<T> {
  const env = { ...ENV, CLAUDE_PROJECT_DIR: cwd, ...more };
  const server = spawn(TOOL[0]!, [TOOL[1]!, "mcp"], { cwd, env });
  await sleep(2000);
  try {
    return job(server);
  } finally {
    server.stdin.end();
    await once(server, "exit");
  }
}

/** The installed command line. `git checkpoint` is not on this PATH, so only the server can answer. */
function installedHook(cwd: string): (event: string) => string[] {
  sh(cwd, [...TOOL, "init", "--agent", "claude"]);
  return hooksIn(join(cwd, ".claude/settings.local.json"));
}

export function hooksIn(settings: string): (event: string) => string[] {
  const { hooks } = JSON.parse(readFileSync(settings, "utf8")) as {
    hooks: Record<string, [{ hooks: [{ command: string }] }]>;
  };
  return (event) => ["sh", "-c", `CLAUDE_PROJECT_DIR=$PWD; ${hooks[event]![0].hooks[0].command}`];
}

function checkServed({ command: [program, ...args], cwd, input }: Contender): void {
  const { stdout, stderr } = spawnSync(program!, args, { cwd, env: ENV, input, encoding: "utf8" });
  if (!stdout.startsWith("{")) throw new Error(`the server did not answer in ${cwd}: ${stderr}`);
}

const READING = { ...SHELL, tool_input: { command: "grep -rn TODO src | head" } };
/** A model takes longer than this between calls, so the server has done what it put off. */
const THINKING_MS = 100;

export const withThinking = (one: Contender): Contender => ({
  ...one,
  after: () => {
    one.after?.();
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, THINKING_MS);
  },
});

async function rowsFor(tree: TreeName, jj: string): Promise<string[][]> {
  const [cwd, theirs] = [await hookedRepository(tree, "checkpoint"), freshRepository(tree, "jj")];
  sh(theirs, [jj, "git", "init", "--git-repo", "."]);
  const commandFor = installedHook(cwd);
  const [file, theirFile] = [sourcesIn(cwd)[100]!, sourcesIn(theirs)[100]!];
  const snapshot = (work: () => void): Contender => ({
    cwd: theirs,
    command: [jj, "util", "snapshot"],
    before: work,
  });
  const row = (name: string, ours: Contender[], peer: Contender): string[] => {
    const [time, ...parts] = medians([peer, ...ours].map(withThinking));
    const sum = parts.reduce((a, b) => a + b);
    return [tree, name, parts.map(ms).join(" + "), ms(time!), ratio(sum, time!)];
  };
  const hooksRow = (name: string, call: object, ourWork: () => void, theirWork: () => void): string[] => {
    const hooks = hooksOf(cwd, call, ourWork, commandFor);
    checkServed(hooks[0]);
    checkServed(hooks[1]);
    return row(name, hooks, snapshot(theirWork));
  };
  const [editOurs, editTheirs] = [editor(cwd), editor(theirs)];
  const rows = await withServer(cwd, () => [
    hooksRow(
      "A shell call that only reads",
      READING,
      () => {},
      () => {},
    ),
    hooksRow(
      "An edit",
      editOf(file),
      () => addLine(file),
      () => addLine(theirFile),
    ),
    hooksRow("Any other shell call", SHELL, editOurs, editTheirs),
  ]);
  rows.push(row("`save`", [{ cwd, command: [...TOOL, "save"], before: editOurs }], snapshot(editTheirs)));
  finish(cwd);
  return rows;
}

export async function warm(trees: readonly TreeName[]): Promise<string> {
  const jj = findJj();
  const rows: string[][] = [];
  for (const tree of trees) rows.push(...(await rowsFor(tree, jj)));
  return markdownTable(["Tree", "Case", "Ours", "jj util snapshot", "Ratio"], rows);
}

export async function warmMemory(): Promise<string> {
  const cwd = await hookedRepository("small", "busy");
  sh(cwd, ["sh", "-c", "git config gc.auto 6700 && git config maintenance.auto true"]);
  const [commandFor, files] = [installedHook(cwd), sourcesIn(cwd)];
  const status = await withServer(cwd, ({ pid }) => {
    for (let done = 0; done < MANY_CALLS; done++) {
      const file = files[done % 50]!;
      const hooks = hooksOf(cwd, editOf(file), () => addLine(file), commandFor);
      if (done === MANY_CALLS - 1) hooks.forEach(checkServed);
      else timeOnce(hooks[1]);
    }
    return readFileSync(`/proc/${pid}/status`, "utf8");
  });
  finish(cwd);
  const megabytes = (field: string): string =>
    `${Math.round(Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)![1]) / 1024)} MB`;
  return markdownTable(
    [`The server after ${MANY_CALLS} calls`, "Its peak"],
    [[megabytes("VmRSS"), megabytes("VmHWM")]],
  );
}
