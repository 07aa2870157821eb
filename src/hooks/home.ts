// Chooses the place that records an event: where the agent's conversation is at home.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { lostAt } from "../backup/record.js";
import { enclosingRoots, findPlace } from "../git/places.js";
import { realPath } from "../os/files.js";
import { isBelow, type Environment } from "../os/platform.js";
import type { ConversationKey } from "../turns/conversation.js";
import { coveringRoot, startingRoot } from "./scope.js";

export interface Whereabouts {
  /** The folders in the payload. */
  named: readonly string[];
  /** The agent's project, by its variable. */
  project: string | undefined;
  /** Where the hook runs. */
  own: string | undefined;
  env: Environment;
}

export interface Homes {
  /** Where the agent is working. */
  cwd: string;
  /** The folders to try, until one has hooks that are on. */
  candidates: string[];
  /** The folders that get a timeline if they are in no place yet. */
  starts: string[];
}

/**
 * Chooses among the folders in a payload. Each project of a workspace runs its own hooks, so the hook's `own` folders
 * come first.
 */
function workingFolder(
  named: readonly string[],
  own: readonly string[],
  env: Environment,
): string | undefined {
  const folders = named.filter((folder) => existsSync(`${folder}/.`));
  // An agent whose folder is gone is not at work wherever the hook happens to run.
  if (named.length > 0 && folders.length === 0 && lostAt(env, realPath(named[0]!))) return named[0];
  const here = own.map(realPath);
  return folders.find((folder) => here.includes(realPath(folder))) ?? folders[0] ?? own.at(-1);
}

export function homesOf(
  { named, project, own, env }: Whereabouts,
  key: ConversationKey,
  isCall: boolean,
): Homes {
  const cwd = workingFolder(named, [own ?? [], project ?? []].flat(), env) ?? ".";
  const outer = env.GIT_DIR
    ? undefined
    : (startingRoot(cwd, [project ?? [], own ?? []].flat(), key, env) ??
      coveringRoot(cwd, project ?? own, env));
  // An agent that has gone into a submodule, or out of the repository, is still at work on its project.
  const candidates = [
    outer ?? [],
    cwd,
    isCall ? enclosingRoots(resolve(cwd)).slice(1) : [],
    project ?? [],
    isCall && existsSync(cwd) ? (own ?? []) : [],
  ].flat();
  // A hook's own folder may be the agent's settings folder, so only one that the agent names gets a timeline.
  const isFromAgent = named.includes(cwd) || cwd === project;
  const start = project && isBelow(project, cwd) && !findPlace(realPath(cwd), env) ? project : cwd;
  const starts = [outer ?? (isFromAgent ? start : []), named.length > 1 ? named : []].flat();
  return {
    cwd,
    candidates: [...new Set(candidates)],
    starts: starts.filter((folder) => existsSync(`${folder}/.`)),
  };
}
