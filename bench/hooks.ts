// An agent's hooks, against a plain save.
import { markdownTable } from "../scripts/reference.js";
import { editor, medians, ms, ratio, type Contender } from "./measure.js";
import { freshRepository, sh, TOOL, type TreeName } from "./setup.js";

function rowFor(tree: TreeName): string[] {
  const cwd = freshRepository(tree, "checkpoint");
  const before = editor(cwd);
  const hook = (...args: string[]): Contender => ({
    cwd,
    before,
    command: [...TOOL, "hook", ...args],
    input: JSON.stringify({ session_id: "bench", cwd, prompt: "Carry on" }),
  });
  sh(cwd, [...TOOL, "init"]);
  const [plain, ...hooks] = medians([
    { cwd, before, command: [...TOOL, "save"] },
    hook("claude", "UserPromptSubmit"),
    hook("claude", "Stop"),
    hook("git", "pre-commit"),
  ]);
  sh(cwd, [...TOOL, "uninstall"]);
  return [tree, ms(plain!), ...hooks.map((time) => ratio(time, plain!))];
}

export async function hooks(trees: readonly TreeName[]): Promise<string> {
  return markdownTable(
    ["Tree", "Plain save", "Prompt hook", "Turn hook", "pre-commit hook"],
    trees.map(rowFor),
  );
}
