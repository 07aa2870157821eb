// `save` and `rollback` against jj and `git stash create`.
import { setTimeout as sleep } from "node:timers/promises";
import { markdownTable } from "../scripts/reference.js";
import { editor, medians, ms, ratio, timeAndMemory, trackedFiles, type Contender } from "./measure.js";
import { findJj, freshRepository, sh, TOOL, type TreeName } from "./setup.js";

async function rowsFor(tree: TreeName, jj: string): Promise<string[][]> {
  const [ours, theirs, plain] = ["checkpoint", "jj", "stash"].map((owner) =>
    freshRepository(tree, owner),
  ) as [string, string, string];
  const [editOurs, editTheirs, editPlain] = [ours, theirs, plain].map(editor) as [
    () => void,
    () => void,
    () => void,
  ];
  sh(theirs, [jj, "git", "init", "--git-repo", "."]);
  await sleep(2000);
  sh(ours, [...TOOL, "save", "--name", "base"]);
  const label = `${tree} (${trackedFiles(ours).length})`;

  const row = (name: string, us: Contender, peer: Contender, stash?: Contender): string[] => {
    const [a, b, c] = medians(stash ? [us, peer, stash] : [us, peer]);
    return [label, name, ms(a!), ms(b!), ratio(a!, b!), c === undefined ? "" : ms(c), timeAndMemory(us)[1]];
  };
  const save = { cwd: ours, command: [...TOOL, "save"] };
  const snapshot = { cwd: theirs, command: [jj, "util", "snapshot"] };
  const stash = { cwd: plain, command: ["git", "stash", "create"] };
  const commit = (cwd: string, edit: () => void) => (): void => {
    edit();
    sh(cwd, ["git", "commit", "-qam", "Edit"]);
    edit();
  };
  return [
    row(
      "rollback",
      { cwd: ours, command: [...TOOL, "rollback", "base"], before: editOurs },
      { cwd: theirs, command: [jj, "restore"], before: editTheirs },
    ),
    row(
      "save",
      { ...save, before: editOurs },
      { ...snapshot, before: editTheirs },
      { ...stash, before: editPlain },
    ),
    row("save, no change", save, snapshot, stash),
    row(
      "save after a commit",
      { ...save, before: commit(ours, editOurs) },
      { ...snapshot, before: commit(theirs, editTheirs) },
    ),
  ];
}

export async function peers(trees: readonly TreeName[]): Promise<string> {
  const jj = findJj();
  const rows: string[][] = [];
  for (const tree of trees) rows.push(...(await rowsFor(tree, jj)));
  const headings = [
    "Tree (files)",
    "Case",
    "Ours",
    sh(".", [jj, "--version"]).replace(/-.*|\n/gs, ""),
    "Ratio",
    "git stash create",
    "Our memory",
  ];
  return markdownTable(headings, rows);
}
