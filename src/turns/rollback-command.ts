import type { Repo } from "../git/repo.js";
import { shellWord } from "../text/words.js";

const LONGEST_PATHS = 2000;

/** A command that works from `cwd`. Its paths start at the top of the worktree. */
export function rollbackCommand(
  repo: Repo,
  cwd: string,
  id: string,
  paths: readonly string[],
  flags: readonly string[] = [],
): string {
  const limit =
    paths.join(" ").length > LONGEST_PATHS || /\p{Cc}/u.test(paths.join(""))
      ? ["--code", "--ignored", "--recurse-submodules"]
      : ["--", ...paths];
  return [
    "git",
    "checkpoint",
    "rollback",
    id,
    ...flags,
    ...(cwd === repo.root ? [] : ["-C", repo.root]),
    ...limit,
  ]
    .map(shellWord)
    .join(" ");
}
