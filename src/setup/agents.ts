// Works out the hooks, MCP server and skills that `init` adds for each agent, from its description in hosts/.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Repo } from "../git/repo.js";
import type { UserFiles } from "../hosts/host.js";
import { HOST_NAMES, HOSTS, type HostName } from "../hosts/index.js";
import { filesBelow, namesIn, statIfPresent } from "../os/files.js";
import { packageFile } from "../os/package-files.js";
import { findProgram } from "../os/programs.js";
import { readText, type DesiredFile, type Todo } from "./desired.js";
import { withHooks, withServer, withTomlServer, type DesiredHook } from "./edits/agent-settings.js";
import { valueAt, withKey } from "./edits/json.js";
import { HOOK_ALIAS, HOOK_SCRIPT } from "./hook-script.js";
import { effectiveHooksFile, GLOBAL_MARK, ownHooksFile, replacingHooksFile } from "./hooks-file.js";
import { recordedPath } from "./paths.js";
import type { InstallRecord } from "./record.js";
import { isRelayed } from "./relay.js";
import type { Site } from "./site.js";

const hookArguments = (site: Site, host: HostName, event: string): string =>
  `${host} ${event}${site.git ? "" : ` ${GLOBAL_MARK}`}`;

/**
 * One command with no shell syntax around it, so that it is valid in PowerShell and takes a here-document that Cursor
 * appends. Git runs the alias in its own `sh`. That always ends with 0, because hosts take other codes for "block this".
 */
export function hookCommand(site: Site, host: HostName, event: string): string {
  const args = hookArguments(site, host, event);
  const agent = isRelayed(HOSTS[host].events[event]!) ? "pid$PPID" : "pid";
  const script = `set -- ${agent} ${args}; command . ~/${HOOK_SCRIPT} 2>/dev/null; git checkpoint hook ${args}; exit 0`;
  return `git -c "alias.${HOOK_ALIAS}=!${script}" ${HOOK_ALIAS}`;
}

export function desiredHooks(site: Site, host: HostName): DesiredHook[] {
  const { events, hooks } = HOSTS[host];
  return Object.entries(events).map(([event, kind]) => ({
    event,
    list: replacingHooksFile(site, host) ? [event] : ["hooks", event],
    entry: hooks.entry?.(hookCommand(site, host, event), event) ?? {},
    matcher: hooks.matcher(kind),
  }));
}

export function detectAgents({ root, env, git }: Site): HostName[] {
  const has = (name: string): boolean => existsSync(join(root, name));
  return HOST_NAMES.filter((name) => {
    const { files, variable, sharedFile } = HOSTS[name].detection;
    if (!git)
      return Boolean(
        env[variable] || existsSync(HOSTS[name].userFiles(root, env).folder) || findProgram(name, env),
      );
    if (files.some(has) || env[variable]) return true;
    return (
      sharedFile !== undefined && has(sharedFile.file) && findProgram(sharedFile.program, env) !== undefined
    );
  });
}

/** Asks the user to run `init` in the main worktree too, for each agent that reads its hooks from there. */
export function agentTodo(repo: Repo, agents: readonly HostName[]): Todo[] {
  return agents.flatMap((host) => {
    const file = effectiveHooksFile(repo, host);
    if (file === ownHooksFile(repo, host) || readText(file)?.includes(`hook ${host} `)) return [];
    const message = `${HOSTS[host].title} takes this worktree's hooks from ${file}; run \`git checkpoint init\` in that worktree too`;
    return { message, lines: [] };
  });
}

/** Where the agent's files go at this site. */
function filesOf(site: Site, host: HostName): Omit<UserFiles, "folder"> {
  const hooks = ownHooksFile(site, host);
  if (!site.git) return { ...HOSTS[host].userFiles(site.root, site.env), hooks };
  const { mcp, skills } = HOSTS[host];
  return {
    hooks,
    skills: join(site.root, skills.folder),
    ...(mcp?.file && { mcp: join(site.root, mcp.file) }),
  };
}

function settingsFiles(site: Site, host: HostName): DesiredFile[] {
  const { title, hooks, mcp, events } = HOSTS[host];
  const files = filesOf(site, host);
  const addHooks = (text: string): string =>
    Object.entries(hooks.requiredKeys ?? {}).reduce(
      (edited, [key, value]) =>
        valueAt(edited, [key]) === undefined ? withKey(edited, [key], value) : edited,
      withHooks(text, desiredHooks(site, host)),
    );
  const json = (file: string, what: string, add: (text: string) => string): DesiredFile => ({
    file,
    purpose: `${title} ${what}`,
    edit: "json",
    // An agent may later keep its sign-in among the user's settings.
    ...(site.git ? {} : { mode: 0o600 }),
    write: (current) => add(current?.trim() ? current : "{}\n"),
  });
  const { plugin } = hooks;
  const commands = Object.keys(events).map((event) => [event, hookCommand(site, host, event)] as const);
  const hooksFile: DesiredFile = plugin
    ? {
        file: files.hooks,
        purpose: `${title} plugin`,
        edit: "whole",
        write: () => plugin(Object.fromEntries(commands)),
      }
    : json(files.hooks, "hooks", addHooks);
  if (!mcp || !files.mcp) return [hooksFile];
  if (files.hooks === files.mcp)
    return [json(files.hooks, "hooks and MCP server", (text) => addHooks(withServer(text, mcp.server)))];
  const serverFile = json(files.mcp, "MCP server", (text) => withServer(text, mcp.server));
  return [
    hooksFile,
    files.mcp.endsWith(".toml")
      ? { ...serverFile, edit: "block", write: (current = "") => withTomlServer(current) }
      : serverFile,
  ];
}

/** A skill of the same name that we did not install is left alone. */
function skillFiles(site: Site, folder: string, record: InstallRecord): DesiredFile[] {
  return namesIn(packageFile("skills")).flatMap((name) => {
    const [source, target] = [packageFile("skills", name), join(folder, name)];
    if (statIfPresent(target) && !record.folders.includes(recordedPath(site, target))) return [];
    return filesBelow(source).map((path) => ({
      file: join(target, path),
      purpose: "skill",
      edit: "whole" as const,
      mode: statIfPresent(join(source, path))!.mode & 0o100 ? 0o755 : 0o644,
      write: () => readText(join(source, path))!,
    }));
  });
}

export function agentFiles(site: Site, record: InstallRecord): DesiredFile[] {
  const { agents } = record;
  const skills = agents.map((host) => ({ ...HOSTS[host].skills, folder: filesOf(site, host).skills }));
  // An agent that also reads the folder of another installed agent would list each skill twice.
  const needed = skills.filter(
    ({ otherFolders }) =>
      !skills.some(({ folder }) => otherFolders?.some((other) => join(site.root, other) === folder)),
  );
  const folders = new Set(needed.map(({ folder }) => folder));
  const settings = agents.flatMap((host) => settingsFiles(site, host));
  return [
    // Two agents can read their MCP servers from one file.
    ...settings.filter(({ file }, at) => settings.findIndex((other) => other.file === file) === at),
    ...[...folders].flatMap((folder) => skillFiles(site, folder, record)),
  ];
}
