// What the bytecode and the cache of git's folders and settings save each command.
import { cpSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { markdownTable } from "../scripts/reference.js";
import { editor, medians, ms, ratio, type Contender } from "./measure.js";
import { freshRepository, HOME, TOOL } from "./setup.js";

export async function startUp(): Promise<string> {
  const cwd = freshRepository("small", "checkpoint");
  const [node, tool] = TOOL as [string, string];
  const copy = join(HOME, "without-bytecode");
  cpSync(dirname(tool), copy, { recursive: true, filter: (path) => basename(path) !== "bytecode" });
  const before = editor(cwd);
  const save = (program: string, variable: string): Contender => ({
    cwd,
    command: ["env", variable, node, program, "save"],
    before,
  });
  const [usual, ...others] = medians([
    save(tool, "UNUSED=1"),
    save(join(copy, basename(tool)), `XDG_CACHE_HOME=${copy}`),
    // Any variable that can carry a git setting switches the cache off.
    save(tool, "GIT_CONFIG_COUNT=0"),
  ]) as [number, ...number[]];
  const rows = ["Bytecode", "The cache of git's folders and settings"].map((name, at) => [
    name,
    ms(usual),
    ms(others[at]!),
    ratio(others[at]!, usual),
  ]);
  return markdownTable(["A save without", "Usual time", "Time without", "Ratio"], rows);
}
