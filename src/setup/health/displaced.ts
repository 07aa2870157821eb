// Which of the hooks that `init` installed are no longer in place. Starts none of them, and writes nothing.
import { join } from "node:path";
import type { Repo } from "../../git/repo.js";
import { HOSTS, type HostName } from "../../hosts/index.js";
import { callsUs, configHookName, findRoutes, hasConfigHooks, type HookRoute } from "../git/git-hooks.js";
import { isOptional, scriptPath } from "../git/hook-text.js";
import { effectiveHooksFile, hookedEvents } from "../hooks-file.js";
import { installFile } from "../install-file.js";
import { recordedPath, shownPath } from "../paths.js";
import { readRecord, type InstallRecord } from "../record.js";
import { initCommand, type Site } from "../site.js";

export interface Displaced {
  agents: HostName[];
  routes: HookRoute[];
  /** The answer stays the same until one of these files changes. */
  basis: string[];
}

const lists = (record: InstallRecord, path: string): boolean =>
  record.files.some((file) => file.path === path);

const isConfigured = (repo: Repo, event: string): boolean =>
  hasConfigHooks(repo) && repo.config.get(`hook.${configHookName(event)}.command`) !== undefined;

export async function findDisplaced(site: Site): Promise<Displaced> {
  const basis = [installFile.path(site)];
  const record = installFile.load(site).state === "valid" ? readRecord(site) : undefined;
  if (!record?.files.length) return { agents: [], routes: [], basis };
  // A variable can give an agent a second set of user settings, which was never set up.
  const agents = record.agents.filter(
    (host) => site.git ?? lists(record, recordedPath(site, effectiveHooksFile(site, host))),
  );
  const routes = site.git ? await findRoutes(site) : [];
  return {
    // If the user removed only some of an agent's hooks, they are not put back.
    agents: agents.filter((host) => hookedEvents(site, host).length === 0),
    routes: routes.filter(
      (route) =>
        site.git &&
        lists(record, scriptPath(route.event)) &&
        !isConfigured(site, route.event) &&
        !callsUs(route),
    ),
    basis: [
      ...new Set([
        ...basis,
        ...agents.map((host) => effectiveHooksFile(site, host)),
        ...(site.git ? [join(site.commonDir, "config")] : []),
        ...routes.flatMap(({ entry, file }) => [entry, file]),
      ]),
    ],
  };
}

/** A sentence for each agent, and one for git. */
export function describeDisplaced(site: Site, { agents, routes }: Displaced): string[] {
  const lost = routes.filter(({ event }) => !isOptional(event));
  const manager = lost.find((route) => route.manager)?.manager;
  const events = lost.map(({ event }) => event).join(", ");
  return [
    ...agents.map(
      (host) => `${shownPath(site, effectiveHooksFile(site, host))} lacks the hooks for ${HOSTS[host].title}`,
    ),
    ...(events
      ? [`git no longer runs the hooks for ${events}${manager ? `, since ${manager} took over` : ""}`]
      : []),
  ].map((fault) => `${fault}; \`${initCommand(site)}\` puts them back, or says how`);
}
