// What `status` says about the hooks.
import { basename, dirname } from "node:path";
import { findPlace, kindOf } from "../../git/places.js";
import type { Repo } from "../../git/repo.js";
import { placeAt } from "../../git/side-file.js";
import { HOST_NAMES, HOSTS, type HostName } from "../../hosts/index.js";
import { statIfPresent } from "../../os/files.js";
import { describeAge } from "../../text/time.js";
import { conversationFiles } from "../../turns/conversation.js";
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
  /** When the hooks of each agent that is set up last ran here, or null if they have not. */
  lastRan: Partial<Record<HostName, string | null>>;
}

/** Every prompt and every end of a turn writes its conversation's file. */
export function lastRuns(repo: Repo): Partial<Record<HostName, string>> {
  const around = findPlace(dirname(repo.root), repo.env)?.gitDir;
  const places = [repo, around && kindOf({ gitDir: around }) === "folder" ? placeAt(around) : []].flat();
  const files = places.flatMap((place) => conversationFiles.files(place).map((file) => file.path(place)));
  return Object.fromEntries(
    HOST_NAMES.flatMap((name) => {
      const times = files
        .filter((file) => basename(file).startsWith(`${name}-`))
        .map((file) => statIfPresent(file)?.mtimeMs ?? 0);
      return times.length > 0 ? [[name, new Date(times.reduce((a, b) => Math.max(a, b))).toISOString()]] : [];
    }),
  );
}

export const describeLastRun = (time: string | null | undefined): string =>
  time ? `last ran ${describeAge(time)}` : "has recorded nothing here yet";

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
  const runs = lastRuns(repo);
  const agents = HOST_NAMES.filter((name) => sites.some((site) => hookedEvents(site, name).length > 0));
  const lastRan = Object.fromEntries(agents.map((name) => [name, runs[name] ?? null]));
  return { scopes: sites.map((site) => (site.git ? "project" : "global")), globalAgents, displaced, lastRan };
}

export function hookStatusLines({ scopes, globalAgents, displaced, lastRan }: HookStatus): string[] {
  const global =
    globalAgents.length > 0
      ? "set up for every repository"
      : "`init --global` has set up no agent; name yours with `git checkpoint init --global --agent <name>`";
  const runs = Object.entries(lastRan).map(([name, time]) => `${name} ${describeLastRun(time)}`);
  return [
    ...(scopes.includes("global") ? [global] : []),
    ...(runs.length > 0 ? [runs.join(", ")] : []),
    ...displaced,
  ].map((line) => `Hooks: ${line}`);
}

/** The agents that have some of our hooks in this worktree, but not all that `init` installs. */
export function outdatedHooks(repo: Repo): HostName[] {
  return HOST_NAMES.filter((host) => {
    const hooked = hookedEvents(repo, host);
    return hooked.length > 0 && Object.keys(HOSTS[host].events).some((event) => !hooked.includes(event));
  });
}
