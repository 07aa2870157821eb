// What `status` says about the hooks.
import type { Repo } from "../../git/repo.js";
import { HOST_NAMES, HOSTS, type HostName } from "../../hosts/index.js";
import { hookedEvents } from "../hooks-file.js";
import { sitesOf } from "../site.js";
import { hooksAreOn } from "./hook-state.js";

export interface HookStatus {
  /** Which kinds of `init` act here. */
  scopes: ("project" | "global")[];
  /** The agents that have hooks in every repository. */
  globalAgents: HostName[];
  /** A sentence for each set of hooks that is no longer in place. */
  displaced: string[];
}

export async function hookStatus(repo: Repo): Promise<HookStatus> {
  const sites = hooksAreOn(repo) ? sitesOf(repo) : [];
  const displaced: string[] = [];
  for (const site of sites) {
    const { describeDisplaced, findDisplaced } = await import("./displaced.js");
    displaced.push(...describeDisplaced(site, await findDisplaced(site)));
  }
  const globalAgents = HOST_NAMES.filter((name) =>
    sites.some((site) => !site.git && hookedEvents(site, name).length > 0),
  );
  return { scopes: sites.map((site) => (site.git ? "project" : "global")), globalAgents, displaced };
}

export function hookStatusLines({ scopes, globalAgents, displaced }: HookStatus): string[] {
  const global =
    globalAgents.length > 0
      ? "set up for every repository"
      : "no agent is set up for every repository; name yours with `git checkpoint init --global --agent <name>`";
  return [...(scopes.includes("global") ? [global] : []), ...displaced].map((line) => `Hooks: ${line}`);
}

/** The agents that have some of our hooks in this worktree, but not all that `init` installs. */
export function outdatedHooks(repo: Repo): HostName[] {
  return HOST_NAMES.filter((host) => {
    const hooked = hookedEvents(repo, host);
    return hooked.length > 0 && Object.keys(HOSTS[host].events).some((event) => !hooked.includes(event));
  });
}
