// What the backup adds to a hook, and to the disk.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { markdownTable } from "../scripts/reference.js";
import { addLine, editOf, finish, hooksOf, payload, SHELL, sourcesIn } from "./calls.js";
import { editor, medians, ms, ratio, timeOnce, type Contender } from "./measure.js";
import { freshRepository, sh, TOOL, type TreeName } from "./setup.js";

const BUILT_SOURCES = 15_000;

function prepare(tree: TreeName, owner: string, hasBackup: boolean): string {
  const cwd = freshRepository(tree, owner);
  sh(cwd, ["git", "config", "checkpoint.backup", String(hasBackup)]);
  mkdirSync(join(cwd, ".git", "info"), { recursive: true });
  writeFileSync(join(cwd, ".git", "info", "exclude"), ".env\n");
  writeFileSync(join(cwd, ".env"), "KEY=1\n");
  sh(cwd, [...TOOL, "init"]);
  return cwd;
}

const promptIn = (cwd: string): Contender => ({
  cwd,
  command: [...TOOL, "hook", "claude", "UserPromptSubmit"],
  input: payload(cwd, { prompt: "Carry on" }),
});

function hooksIn(cwd: string): Record<string, Contender> {
  const [edit, file] = [editor(cwd), sourcesIn(cwd)[100]!];
  const [beforeShell, afterShell] = hooksOf(cwd, SHELL, edit);
  const stop = { cwd, command: [...TOOL, "hook", "claude", "Stop"], input: payload(cwd, {}) };
  const endTurn = (): void => {
    timeOnce(stop);
    edit();
  };
  return {
    prompt: { ...promptIn(cwd), before: endTurn },
    "before a shell call": beforeShell,
    "after a shell call": afterShell,
    "after an edit": hooksOf(cwd, editOf(file), () => addLine(file))[1],
  };
}

async function compare(label: string, pair: readonly string[]): Promise<string[][]> {
  // Files that are only moments old are looked at again by every hook.
  await sleep(2000);
  const [on, off] = pair.map(hooksIn) as [Record<string, Contender>, Record<string, Contender>];
  return Object.keys(on).map((hook) => {
    const [ours, bare] = medians([on[hook]!, off[hook]!]) as [number, number];
    return [label, hook, ms(bare), ms(ours), ratio(ours, bare)];
  });
}

/** An object file and a command file beside each source, as the kernel's build leaves them. */
function fakeBuild(cwd: string): string[] {
  const products = sourcesIn(cwd)
    .filter((path) => path.endsWith(".c"))
    .slice(0, BUILT_SOURCES)
    .flatMap((path) => [path.replace(/c$/, "o"), path.replace(/([^/]+)c$/, ".$1o.cmd")]);
  for (const path of products) writeFileSync(path, "");
  // Fails if they are not ignored, as in a copy of the tree that lacks its rules.
  sh(cwd, ["git", "check-ignore", "-q", products[0]!]);
  return products;
}

/** Throws unless the backup is whole and holds `.env`: one that gave up would look cheap. */
function backupOf(cwd: string): string {
  const { backup: state } = JSON.parse(sh(cwd, [...TOOL, "status", "--json"])) as {
    backup: { path: string; whole: boolean; ignored: number; failure: string | null };
  };
  if (!state.whole || state.failure !== null || state.ignored === 0)
    throw new Error(`the backup of ${cwd} failed: ${JSON.stringify(state)}`);
  return state.path;
}

/** `du` counts a file with several links once, under the first folder that has it. */
function diskRow(tree: TreeName, cwd: string): string[] {
  const sizes = sh(cwd, ["du", "-sk", ".git", ".", backupOf(cwd)]).match(/^\d+/gm)!;
  const [git, files, added] = sizes.map(Number) as [number, number, number];
  const shares = [git + files, git].map((size) => `${((100 * added) / size).toFixed(2)}%`);
  return [tree, `${Math.round((git + files) / 1024)} MiB`, `${added} KiB`, ...shares];
}

export async function backup(trees: readonly TreeName[]): Promise<string> {
  const times: string[][] = [];
  const disks: string[][] = [];
  for (const tree of trees) {
    // The peer's copy of the tree serves as the one without a backup.
    const pair = [prepare(tree, "checkpoint", true), prepare(tree, "jj", false)] as const;
    for (const cwd of pair) timeOnce(promptIn(cwd));
    disks.push(diskRow(tree, pair[0]));
    times.push(...(await compare(tree, pair)));
    if (tree === "kernel") {
      const products = pair.flatMap(fakeBuild);
      times.push(...(await compare("kernel, built", pair)));
      for (const path of products) rmSync(path);
    }
    const path = backupOf(pair[0]);
    for (const cwd of pair) {
      finish(cwd);
      sh(cwd, ["git", "config", "--unset", "checkpoint.backup"]);
    }
    rmSync(path, { recursive: true });
  }
  return [
    markdownTable(["Tree", "Hook", "No backup", "With the backup", "Ratio"], times),
    markdownTable(["Tree", "Project", "Added by the first backup", "Of the project", "Of `.git`"], disks),
  ].join("\n\n");
}
