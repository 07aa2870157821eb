// User-level hooks run everywhere, and beside a project's own. This decides where one acts, and which one does.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import {
  enclosingRoots,
  findPlace,
  folderPlaceAt,
  foldersUpFrom,
  gitFolderOf,
  isRepository,
  type Location,
} from "../git/places.js";
import type { Repo, Surroundings } from "../git/repo.js";
import { placeAt } from "../git/side-file.js";
import type { Host } from "../hosts/host.js";
import type { HostName } from "../hosts/index.js";
import { realPath, statIfPresent } from "../os/files.js";
import { isBelow, type Environment } from "../os/platform.js";
import { hookedEvents } from "../setup/hooks-file.js";
import { globalSite, isSetUp } from "../setup/site.js";
import { conversationFile, type ConversationKey } from "../turns/conversation.js";

const rootsAround = (folder: string): string[] => enclosingRoots(realPath(resolve(folder)));

/** Answers without starting git. */
export const isNowhere = ({ cwd = ".", env = process.env }: Surroundings): boolean =>
  !env.GIT_DIR && rootsAround(cwd).length === 0 && !findPlace(realPath(resolve(cwd)), env);

/**
 * The worktree that covers a submodule or a nested repository, into which the agent has gone from its `project`.
 * A linked worktree, or a repository that had its own `init`, keeps its own turns.
 */
export function coveringRoot(cwd: string, project: string | undefined, env: Environment): string | undefined {
  if (!project || project === cwd || !globalSite(env)) return undefined;
  const roots = rootsAround(cwd);
  const outer = roots.indexOf(rootsAround(project)[0] ?? "");
  const standsAlone = (gitDir: string): boolean =>
    existsSync(join(gitDir, "commondir")) || isSetUp(placeAt(gitDir));
  return outer < 1 ? undefined : roots.find((root, at) => at === outer || standsAlone(gitFolderOf(root)));
}

/**
 * The top of the place where a conversation began, if the agent is now in another repository or folder. `candidates` are
 * folders that may be in it. Another worktree of the same repository keeps its own turns.
 */
export function startingRoot(
  cwd: string,
  candidates: readonly string[],
  key: ConversationKey,
  env: Environment,
): string | undefined {
  const folder = realPath(resolve(cwd));
  const here = findPlace(folder, env);
  const commonOf = ({ root, gitDir = gitFolderOf(root) }: Location): string =>
    gitDir.replace(/[/\\]worktrees[/\\][^/\\]+$/, "");
  const around = foldersUpFrom(here?.root ?? folder).flatMap((above) => folderPlaceAt(above, env) ?? []);
  const start = [
    ...candidates.flatMap((other) => findPlace(realPath(resolve(other)), env) ?? []),
    ...around.reverse(),
  ].find(({ root, gitDir = gitFolderOf(root) }) =>
    statIfPresent(conversationFile(key).path(placeAt(gitDir))),
  );
  if (!start || (here && commonOf(here) === commonOf(start))) return undefined;
  // A repository within a repository is for `coveringRoot` to judge, and a folder that has become one takes over.
  return here && ((isRepository(start) && isBelow(start.root, here.root)) || here.root === start.root)
    ? undefined
    : start.root;
}

export interface HookCall {
  /** The agent whose settings hold the hook. */
  called: Host;
  /** The agent that runs it. */
  sender: Host;
  event: string;
  isGlobal: boolean;
}

/** Whether another hook of ours gets the same event, and is the one that acts. */
export function isDoubled(repo: Repo, { called, sender, event, isGlobal }: HookCall): boolean {
  const user = globalSite(repo.env);
  const inUser = ({ name }: Host): string[] => (user ? hookedEvents(user, name as HostName) : []);
  const inProject = ({ name }: Host): string[] => (isSetUp(repo) ? hookedEvents(repo, name as HostName) : []);
  const isBorrowed = sender !== called;
  if (isBorrowed && [...inUser(sender), ...inProject(sender)].length > 0) return true;
  // The user's hooks also run from a subfolder, so they act, unless the agent may be skipping them.
  if (isBorrowed || called.hooks.needsApproval) return isGlobal && inProject(called).includes(event);
  return !isGlobal && inUser(called).includes(event);
}

/** False if the settings that hold this hook lack the one before a call. */
export function hasCallHooks(repo: Repo, host: Host, isGlobal: boolean): boolean {
  const site = isGlobal ? globalSite(repo.env) : repo;
  const hooked = site ? hookedEvents(site, host.name as HostName) : [];
  return hooked.length === 0 || hooked.some((event) => host.events[event] === "before-call");
}
