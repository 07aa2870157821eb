// What `init --global` needs besides the agents' files: a place for its record, and git's own hooks.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { CheckpointError } from "../errors.js";
import { Git } from "../git/run.js";
import { checkVersion, findGit } from "../git/version.js";
import { configFolder, type Environment } from "../os/platform.js";
import type { DesiredSetup } from "./desired.js";
import { withBlock } from "./edits/block.js";
import { isOnPath } from "./git/alias.js";
import { configHookName, hasConfigHooks } from "./git/git-hooks.js";
import { GIT_EVENTS, globalCallLine, WORKTREE_EVENT } from "./git/hook-text.js";
import { userSite, type UserSite } from "./site.js";

export const WITHOUT_GIT_HOOKS =
  "Git before 2.54 cannot add a hook to every repository, so commits, merges and rebases take no snapshot, and gates do not hold a commit or a push. Run `git checkpoint init` in a repository that needs those.";

export function requireUserSite(env: Environment): UserSite {
  const site = userSite(env);
  if (site) return site;
  throw new CheckpointError(
    "no-home",
    "the home folder is not known",
    "set HOME, or USERPROFILE on Windows, to its absolute path",
  );
}

export async function hasGlobalGitHooks({ root, env }: UserSite): Promise<boolean> {
  return hasConfigHooks({ gitVersion: await checkVersion(new Git(findGit(env), root, env)) });
}

/** The file that `git config --global` writes to. */
function globalConfigFile({ root, env }: UserSite): string {
  const [usual, other] = [join(root, ".gitconfig"), join(configFolder(env), "git", "config")];
  return env.GIT_CONFIG_GLOBAL || (!existsSync(usual) && existsSync(other) ? other : usual);
}

/** The names are those of a project's hooks, whose commands therefore take the place of these. */
const hookSection = (event: string): string[] => [
  `[hook "${configHookName(event)}"]`,
  `\tcommand = ${JSON.stringify(`f() { ${globalCallLine(event)}; }; f`)}`,
  `\tevent = ${event}`,
];

export async function globalGitSetup(site: UserSite): Promise<DesiredSetup> {
  if (!isOnPath(site))
    throw new CheckpointError(
      "not-on-path",
      "git-checkpoint is not on PATH, so hooks in other repositories would not find it",
      "install it with `npm install -g`, or run `git checkpoint init` in one repository",
    );
  const lines = GIT_EVENTS.filter((event) => event !== WORKTREE_EVENT).flatMap(hookSection);
  const write = (current = ""): string => withBlock(current, lines, "end");
  const config = { file: globalConfigFile(site), purpose: "git hooks", edit: "block" as const, write };
  return { files: (await hasGlobalGitHooks(site)) ? [config] : [], settings: [], todo: [] };
}
