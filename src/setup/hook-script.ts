// What lets a hook work whatever the agent's environment: a script at a fixed place in the home folder, with the paths
// of this machine. The agents' settings hold none, so they can be shared.
import { isAbsolute, join } from "node:path";
import { backupsFolder } from "../git/places.js";
import { makeFolder, namesIn, removeAll, replaceFile, statIfPresent } from "../os/files.js";
import { packageFile } from "../os/package-files.js";
import { FIXED_FOLDER, homeFolder, stateFolder, type Environment } from "../os/platform.js";
import { shellWord } from "../text/words.js";
import { readText } from "./desired.js";
import { isOnPath } from "./git/alias.js";
import { relaysFolder } from "./relay.js";

export const HOOK_ALIAS = "checkpoint-hook";
export const HOOK_SCRIPT = `${FIXED_FOLDER}/hook`;
const FILES = ["hook", "node", "state-folder"];

/** A hook's alias reads this into its own shell. Its arguments are `pid<the agent's process>` and those of `hook`. */
const scriptFor = (env: Environment): string => `\
# git-checkpoint: \`git checkpoint init\` writes this file, and the agents' hooks read it.
node=${shellWord(process.execPath)}
program=${shellWord(packageFile("dist", "cli", "git-checkpoint.cjs"))}
[ -x "$node" ] && [ -f "$program" ] || return 0

# Takes back what git does before it runs an alias.
[ ! -e .git ] || unset GIT_DIR GIT_WORK_TREE
cd "./$GIT_PREFIX"
GIT_CONFIG_PARAMETERS=\${GIT_CONFIG_PARAMETERS%\\'alias.${HOOK_ALIAS}*}
GIT_CONFIG_PARAMETERS=\${GIT_CONFIG_PARAMETERS% }
[ -n "$GIT_CONFIG_PARAMETERS" ] || unset GIT_CONFIG_PARAMETERS

run_hook() { "$node" "$program" hook "$@"; }
run_hook=run_hook
r=${shellWord(relaysFolder(env) ?? "/")}/\${1#pid}/relay
shift
[ ! -r "$r" ] || command . "$r"
run_hook "$@"
exit 0
`;

function fixedFile(env: Environment, name: string): string | undefined {
  const home = homeFolder(env);
  return home && join(home, FIXED_FOLDER, name);
}

/** Whether hooks will find a program and a Node without PATH. */
export function hasHookScript(env: Environment): boolean {
  const script = readText(fixedFile(env, "hook") ?? "") ?? "";
  const paths = [...script.matchAll(/^(?:node|program)='?(.*?)'?$/gm)].map(([, path]) =>
    path!.replaceAll("'\\''", "'"),
  );
  return paths.length === 2 && paths.every((path) => statIfPresent(path));
}

/** Call before anything else is written to the state folder: the user's own XDG_STATE_HOME counts from now on. */
export function claimStateFolder({ XDG_STATE_HOME: chosen }: Environment): void {
  if (chosen && isAbsolute(chosen)) makeFolder(join(chosen, "git-checkpoint"));
}

/** The copy of one project does not replace a script that works. */
export function writeHookScript(env: Environment): void {
  if (!fixedFile(env, "hook") || (!isOnPath({ env }) && hasHookScript(env))) return;
  const texts = [scriptFor(env), `${process.execPath}\n`, `${stateFolder(env)}\n`];
  for (const [at, name] of FILES.entries())
    if (readText(fixedFile(env, name)!) !== texts[at])
      replaceFile(fixedFile(env, name)!, texts[at]!, { mode: 0o600 });
}

/** The path of the state folder stays while backups are there. */
export function removeHookScript(env: Environment): void {
  const isNeeded = namesIn(backupsFolder(env) ?? "").length > 0;
  for (const name of isNeeded ? FILES.slice(0, 2) : FILES) removeAll(fixedFile(env, name) ?? "");
}
