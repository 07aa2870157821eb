// `commit` against a save and a `git commit`, and `status --all` against `git status` in each worktree.

import { markdownTable } from "../scripts/reference.js";
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { hookedRepository, payload, SHELL } from "./calls.js";
import { editor, medians, ms, ratio } from "./measure.js";
import { ENV, HOME, sh, TOOL, type TreeName } from "./setup.js";

const WORKTREES = 10;

/** Hooks find the program on PATH. */
export const withTool = (...command: string[]): string[] => [
  "env",
  `PATH=${join(HOME, "bin")}:${ENV.PATH}`,
  ...command,
];

export function playTurn(cwd: string, work: () => void): void {
  const hook = (event: string, fields: object): string =>
    sh(cwd, [...TOOL, "hook", "claude", event], payload(cwd, fields));
  const call = { ...SHELL, duration_ms: 1 };
  hook("UserPromptSubmit", { prompt: `Carry on ${performance.now()}` });
  hook("PreToolUse", call);
  work();
  hook("PostToolUse", call);
  hook("Stop", { last_assistant_message: "Done." });
}

async function committing(tree: TreeName): Promise<string[]> {
  const [ours, theirs] = [await hookedRepository(tree, "checkpoint"), await hookedRepository(tree, "stash")];
  const [edit, editTheirs] = [editor(ours), editor(theirs)];
  await sleep(2000);
  const [commit, save, plain] = medians([
    { cwd: ours, before: () => playTurn(ours, edit), command: withTool(...TOOL, "commit", "--no-edit") },
    { cwd: theirs, before: editTheirs, command: [...TOOL, "save"] },
    {
      cwd: theirs,
      before: () => (playTurn(theirs, editTheirs), sh(theirs, ["git", "add", "-A"])),
      command: withTool("git", "commit", "-qm", "Work"),
    },
  ]) as [number, number, number];
  for (const cwd of [ours, theirs]) sh(cwd, [...TOOL, "uninstall"]);
  return [
    tree,
    "`commit` of one turn",
    ms(commit),
    "`save` and `git commit`",
    ms(save + plain),
    ratio(commit, save + plain),
  ];
}

async function allWorktrees(tree: TreeName): Promise<string[]> {
  const cwd = await hookedRepository(tree, "worktrees");
  const folders = Array.from({ length: WORKTREES - 1 }, (_, at) => `${cwd}-${at}`);
  const remove = (): void => {
    for (const folder of folders) rmSync(folder, { recursive: true, force: true });
    sh(cwd, ["git", "worktree", "prune"]);
  };
  remove();
  for (const folder of folders) sh(cwd, ["git", "worktree", "add", "-q", "--detach", folder]);
  for (const folder of [cwd, ...folders]) playTurn(folder, editor(folder));
  await sleep(2000);
  const [ours, theirs] = medians([
    { cwd, command: [...TOOL, "status", "--all"] },
    { cwd, command: ["sh", "-c", 'for folder; do git -C "$folder" status; done', "sh", cwd, ...folders] },
  ]) as [number, number];
  remove();
  return [
    tree,
    `\`status --all\`, ${WORKTREES} worktrees`,
    ms(ours),
    "`git status` of each",
    ms(theirs),
    ratio(ours, theirs),
  ];
}

export function linkTool(): void {
  rmSync(join(HOME, "bin"), { recursive: true, force: true });
  mkdirSync(join(HOME, "bin"));
  symlinkSync(TOOL[1]!, join(HOME, "bin", "git-checkpoint"));
}

export async function review(trees: readonly TreeName[]): Promise<string> {
  linkTool();
  const rows: string[][] = [];
  for (const tree of trees) rows.push(await committing(tree));
  // Ten copies of the kernel would take 15 GB.
  for (const tree of trees.filter((name) => name !== "kernel")) rows.push(await allWorktrees(tree));
  return markdownTable(["Tree", "Command", "Time", "Peer", "Peer's time", "Ratio"], rows);
}
