// Whether each hook would really run in this worktree. Only our own command is ever started, as a probe.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { statIfPresent } from "../git/files.js";
import type { Repo } from "../git/repo.js";
import { withTemporaryFolder } from "../git/scratch.js";
import { isProgram } from "../git/version.js";
import { AGENTS, hookCommand } from "./agents.js";
import { lastingPath } from "./alias.js";
import { findHook } from "./edits/agent-settings.js";
import { valueAt } from "./edits/json.js";
import { callsUs, configHookName, findRoutes, hasConfigHooks, type Route } from "./git-hooks.js";
import { HOOK_TIME_LIMIT_MS } from "./hook-state.js";
import { callLine } from "./hook-text.js";
import { HOSTS, type HostName } from "./hosts/index.js";
import { shownPath } from "./places.js";
import { userGit } from "./user-git.js";
import { LeftAlone, readText } from "./wish.js";

const UNREACHED =
  "its command does not reach `git checkpoint`; check that node and git-checkpoint are on PATH";

function reaches(repo: Repo, command: string, expected: string): Promise<boolean> {
  return withTemporaryFolder(async (folder) => {
    const probe = join(folder, "probe");
    const env = { ...repo.env, PATH: lastingPath(repo), GIT_CHECKPOINT_PROBE: probe };
    await new Promise((done) => {
      const { stdin } = execFile(
        "sh",
        ["-c", command],
        { cwd: repo.root, env, timeout: HOOK_TIME_LIMIT_MS },
        done,
      );
      stdin?.on("error", () => {}).end();
    });
    return readText(probe) === `${expected}\n`;
  });
}

async function isInConfig(repo: Repo, event: string): Promise<boolean> {
  if (!hasConfigHooks(repo)) return false;
  const listed = await userGit(repo).lines(["hook", "list", event], { accept: [1] });
  return listed.includes(configHookName(event));
}

async function whyDead(repo: Repo, route: Route): Promise<string | undefined> {
  const { event, entry, file, manager } = route;
  if (!(await isInConfig(repo, event))) {
    if (manager === "husky" && !isProgram(entry))
      return "husky is not installed in this worktree; run `npx husky`";
    if (!callsUs(route)) return `${shownPath(repo, file)} is missing, is not executable or does not call it`;
    const variable = manager?.toUpperCase() ?? "";
    if (repo.env[variable] === "0") return `${variable}=0 switches it off`;
  }
  return (await reaches(repo, callLine(event), `git ${event}`)) ? undefined : UNREACHED;
}

/** For each git event, why its hook would not run, or nothing. */
export async function gitHookFaults(repo: Repo): Promise<[event: string, fault: string | undefined][]> {
  const routes = await findRoutes(repo);
  return Promise.all(routes.map(async (route) => [route.event, await whyDead(repo, route)]));
}

export async function agentHookFault(repo: Repo, host: HostName): Promise<string | undefined> {
  const { hooksFile } = AGENTS[host];
  const events = Object.keys(HOSTS[host].events);
  if (!statIfPresent(join(repo.root, hooksFile))) return `${hooksFile} is missing`;
  const text = readText(join(repo.root, hooksFile)) ?? "";
  try {
    const missing = events.filter((event) => !findHook(text, event));
    if (missing.length > 0) return `${hooksFile} has no hook for ${missing.join(", ")}`;
    if (valueAt(text, ["disableAllHooks"]) === true || valueAt(text, ["hooksConfig", "enabled"]) === false)
      return `${hooksFile} switches all hooks off`;
  } catch (error) {
    if (error instanceof LeftAlone) return `${hooksFile}: ${error.message}`;
    throw error;
  }
  return (await reaches(repo, hookCommand(host, events[0]!), `${host} ${events[0]}`)) ? undefined : UNREACHED;
}
