// Whether each hook would really run in this worktree. Only our own command is ever started, as a probe.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse as parseToml } from "smol-toml";
import { attempt } from "../../errors.js";
import type { Repo } from "../../git/repo.js";
import { HOSTS, type HostName } from "../../hosts/index.js";
import { runInSh } from "../../os/processes.js";
import { isProgram } from "../../os/programs.js";
import { withTemporaryFolder } from "../../os/temporary.js";
import { isObject } from "../../text/schemas.js";
import { desiredHooks, hookCommand } from "../agents.js";
import { LeftAlone, readText } from "../desired.js";
import { findHook, findStaleCommands, findStaleMatcher } from "../edits/agent-settings.js";
import { valueAt } from "../edits/json.js";
import { isOnPath, permanentPath } from "../git/alias.js";
import { callsUs, configHookName, findRoutes, hasConfigHooks, type HookRoute } from "../git/git-hooks.js";
import { callLine, scriptPath } from "../git/hook-text.js";
import { userGit } from "../git/user-git.js";
import { effectiveHooksFile, hookedEvents } from "../hooks-file.js";
import { shownPath } from "../paths.js";
import { isSetUp, type Site } from "../site.js";
import { HOOK_TIME_LIMIT_MS } from "./hook-state.js";

const UNREACHED =
  "its command does not reach `git checkpoint`; check that node and git-checkpoint are on PATH";

/** Runs a hook's command in probe mode, where the program only writes down which hook was called. */
function reachesProgram(repo: Repo, command: string, expected: string): Promise<boolean> {
  return withTemporaryFolder(async (folder) => {
    const probe = join(folder, "probe");
    const env = { ...repo.env, PATH: permanentPath(repo), GIT_CHECKPOINT_PROBE: probe };
    await runInSh(command, { cwd: repo.root, env, timeout: HOOK_TIME_LIMIT_MS });
    return readText(probe) === `${expected}\n`;
  });
}

async function isInConfig(repo: Repo, event: string): Promise<boolean> {
  if (!hasConfigHooks(repo)) return false;
  const listed = await userGit(repo).lines(["hook", "list", event], { accept: [1] });
  return listed.includes(configHookName(event));
}

/** Why git would not start our hook, if it would not. */
async function routeFault(repo: Repo, route: HookRoute): Promise<string | undefined> {
  const { event, entry, file, manager } = route;
  if (!(await isInConfig(repo, event))) {
    if (hasConfigHooks(repo) && !callsUs(route))
      return `hook.${configHookName(event)} is missing from git's configuration, or is switched off there`;
    if (manager === "husky" && !isProgram(entry))
      return "husky is not installed in this worktree; run `npx husky`";
    if (!existsSync(file)) return `${shownPath(repo, file)} is missing`;
    if (!callsUs(route))
      return `${shownPath(repo, file)} ${readText(file)?.includes(scriptPath(event)) ? "is not executable" : "does not call it"}`;
    const variable = manager?.toUpperCase() ?? "";
    if (repo.env[variable] === "0") return `${variable}=0 switches it off`;
  }
  return undefined;
}

async function gitHookFault(repo: Repo, route: HookRoute): Promise<string | undefined> {
  const { event } = route;
  return (
    (await routeFault(repo, route)) ??
    ((await reachesProgram(repo, callLine(event), `git ${event}`)) ? undefined : UNREACHED)
  );
}

/** Whether git would run our hook for this event, by `init` or by `init --global`. It starts no hook to find out. */
export async function callsOurHook(repo: Repo, event: string): Promise<boolean> {
  // Git has the agent's PATH, which may lack the program.
  if (!isOnPath(repo) && !repo.config.get("alias.checkpoint")?.includes("git-checkpoint")) return false;
  if (!isSetUp(repo)) return isInConfig(repo, event);
  const route = (await findRoutes(repo)).find((found) => found.event === event)!;
  return existsSync(join(repo.commonDir, scriptPath(event))) && (await routeFault(repo, route)) === undefined;
}

/** For each git event, why its hook would not run, or nothing. */
export async function gitHookFaults(repo: Repo): Promise<[event: string, fault: string | undefined][]> {
  const routes = await findRoutes(repo);
  return Promise.all(routes.map(async (route) => [route.event, await gitHookFault(repo, route)]));
}

/** The events without which there are no notes, or no turns. */
function essentialEvents(host: HostName): string[] {
  const events = Object.entries(HOSTS[host].events);
  return ["start", "prompt", "turn"].map((wanted) => events.find(([, kind]) => kind === wanted)![0]);
}

/** For hooks that have no fault: the events whose hook `init` would add or correct. */
export function eventsToUpgrade(site: Site, host: HostName): string[] {
  if (HOSTS[host].hooks.plugin)
    return Object.keys(HOSTS[host].events).filter((event) => !hookedEvents(site, host).includes(event));
  const text = readText(effectiveHooksFile(site, host)) ?? "{}";
  return desiredHooks(site, host)
    .filter(
      (hook) =>
        !findHook(text, hook.list) ||
        findStaleMatcher(text, hook) ||
        findStaleCommands(text, hook).length > 0,
    )
    .map(({ event }) => event);
}

export async function agentHookFault(repo: Repo, site: Site, host: HostName): Promise<string | undefined> {
  const file = effectiveHooksFile(site, host);
  const hooksFile = shownPath(site, file);
  const events = essentialEvents(host);
  const text = readText(file);
  if (text === undefined) return `${hooksFile} is missing`;
  try {
    const hooked = HOSTS[host].hooks.plugin
      ? hookedEvents(site, host)
      : desiredHooks(site, host).flatMap(({ event, list }) => (findHook(text, list) ? event : []));
    const missing = events.filter((event) => !hooked.includes(event));
    if (missing.length > 0) return `${hooksFile} has no hook for ${missing.join(", ")}`;
  } catch (error) {
    if (error instanceof LeftAlone) return `${hooksFile}: ${error.message}`;
    throw error;
  }
  return (await reachesProgram(repo, hookCommand(site, host, events[0]!), `${host} ${events[0]}`))
    ? undefined
    : UNREACHED;
}

/** A file that cannot be read or parsed sets nothing. */
function settingIn(file: string, key: string[]): unknown {
  const inner = (table: unknown, name: string): unknown => (isObject(table) ? table[name] : undefined);
  return attempt(() =>
    file.endsWith(".toml")
      ? key.reduce(inner, parseToml(new TextDecoder().decode(readFileSync(file))))
      : valueAt(readText(file)!, key),
  );
}

/** Names the project's or the user's setting that keeps an agent from running any hook. */
export function hooksSwitchedOff(repo: Repo, host: HostName): string | undefined {
  const setting = HOSTS[host].hooks.disabledBy;
  if (!setting) return undefined;
  const { key, value } = setting;
  const file = setting.files(repo.root, repo.env).find((name) => settingIn(name, key) !== undefined);
  if (file === undefined || settingIn(file, key) !== value) return undefined;
  return `${key.join(".")} in ${shownPath(repo, file)} switches all hooks off`;
}
