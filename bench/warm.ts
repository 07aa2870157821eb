// The hooks of a call as Claude Code runs them, when its MCP server answers.
import { spawn, spawnSync, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { markdownTable } from "../scripts/reference.js";
import { addLine, editOf, finish, hookedRepository, hooksOf, MANY_CALLS, SHELL, sourcesIn } from "./calls.js";
import { editor, medians, ms, ratio, timeOnce, type Contender } from "./measure.js";
import { ENV, findJj, freshRepository, sh, TOOL, type TreeName } from "./setup.js";

async function withServer<T>(cwd: string, job: (server: ChildProcess) => T): Promise<T> {
  const env = { ...ENV, CLAUDE_PROJECT_DIR: cwd };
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
  const { hooks } = JSON.parse(readFileSync(join(cwd, ".claude/settings.local.json"), "utf8")) as {
    hooks: Record<string, [{ hooks: [{ command: string }] }]>;
  };
  return (event) => ["sh", "-c", `CLAUDE_PROJECT_DIR=$PWD; ${hooks[event]![0].hooks[0].command}`];
}

function checkServed({ command: [program, ...args], cwd, input }: Contender): void {
  const { stdout, stderr } = spawnSync(program!, args, { cwd, env: ENV, input, encoding: "utf8" });
  if (!stdout.startsWith("{")) throw new Error(`the server did not answer in ${cwd}: ${stderr}`);
}

async function rowsFor(tree: TreeName, jj: string): Promise<string[][]> {
  const [cwd, theirs] = [await hookedRepository(tree, "checkpoint"), freshRepository(tree, "jj")];
  sh(theirs, [jj, "git", "init", "--git-repo", "."]);
  const commandFor = installedHook(cwd);
  const [file, theirFile] = [sourcesIn(cwd)[100]!, sourcesIn(theirs)[100]!];
  const row = (name: string, call: object, ourWork: () => void, theirWork: () => void): string[] => {
    const hooks = hooksOf(cwd, call, ourWork, commandFor);
    const snapshot = { cwd: theirs, command: [jj, "util", "snapshot"], before: theirWork };
    const [before, after, peer] = medians([...hooks, snapshot]) as [number, number, number];
    hooks.forEach(checkServed);
    return [tree, name, ms(peer), ...[before, after].flatMap((time) => [ms(time), ratio(time, peer)])];
  };
  const rows = await withServer(cwd, () => [
    row(
      "edit",
      editOf(file),
      () => addLine(file),
      () => addLine(theirFile),
    ),
    row("shell", SHELL, editor(cwd), editor(theirs)),
  ]);
  finish(cwd);
  return rows;
}

export async function warm(trees: readonly TreeName[]): Promise<string> {
  const jj = findJj();
  const rows: string[][] = [];
  for (const tree of trees) rows.push(...(await rowsFor(tree, jj)));
  return markdownTable(
    ["Tree", "Call", "jj util snapshot", "Hook before", "Ratio", "Hook after", "Ratio"],
    rows,
  );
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
