// Makes `git checkpoint` work where the program is not on PATH, as after a project-local install.
import { CheckpointError } from "../../errors.js";
import type { Repo } from "../../git/repo.js";
import { packageFile } from "../../os/package-files.js";
import { joinSearchPath, searchPathOf } from "../../os/platform.js";
import { isProgram } from "../../os/programs.js";
import { shellWord } from "../../text/words.js";
import type { DesiredSetting } from "../desired.js";
import type { InstallRecord } from "../record.js";

const KEY = "alias.checkpoint";

/** PATH without what npx and `npm run` add for the length of one command. */
export function permanentPath({ env }: Pick<Repo, "env">): string {
  const folders = searchPathOf(env);
  return joinSearchPath(folders.filter((folder) => !/node_modules[\\/]\.bin[\\/]?$/.test(folder)));
}

/**
 * Git starts an alias at the top of the worktree, so it has to go back to where the user is. In a linked
 * worktree or a submodule git also sets GIT_DIR, which would override `-C` and reach every command that `run`
 * starts. So that goes, unless the repository cannot be found without it.
 */
function aliasFor(program: string): string {
  const [forget, locate] = ["unset GIT_DIR GIT_WORK_TREE", "git rev-parse --absolute-git-dir"];
  const isFindable = `[ "$(${forget}; ${locate} 2>/dev/null)" = "$checkpoint_dir" ]`;
  const pin = 'export GIT_DIR="$checkpoint_dir" GIT_WORK_TREE="$PWD"';
  const settle = `[ -z "$GIT_DIR" ] || { checkpoint_dir=$(${locate}); ${isFindable} && ${forget} || ${pin}; }`;
  return `!f() { ${settle}; cd "./$GIT_PREFIX" && exec node ${shellWord(program)} "$@"; }; f`;
}

export const isOnPath = (site: Pick<Repo, "env">): boolean =>
  searchPathOf({ PATH: permanentPath(site) }).some((folder) => isProgram(`${folder}/git-checkpoint`));

export function aliasSettings(repo: Repo, record: InstallRecord): DesiredSetting[] {
  if (isOnPath(repo)) return [];
  const current = repo.config.get(KEY);
  if (current === undefined || current === record.config[KEY]) {
    const value = aliasFor(packageFile("dist", "cli", "git-checkpoint.cjs"));
    return [{ key: KEY, value, purpose: "git-checkpoint is not on PATH" }];
  }
  if (current.includes("git-checkpoint")) return [];
  throw new CheckpointError(
    "alias-taken",
    "`git checkpoint` is an alias of yours, which hooks would run in place of this tool",
    `rename ${KEY}, or put git-checkpoint on PATH, where it comes before any alias`,
  );
}
