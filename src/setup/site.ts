// Where hooks are installed: in one repository, or in the user's own settings for all of them.
import { isAbsolute } from "node:path";
import { attempt } from "../errors.js";
import type { Repo } from "../git/repo.js";
import { placeAt, type Place } from "../git/side-file.js";
import { realPath, statIfPresent } from "../os/files.js";
import { profileFolder, stateFolder, type Environment } from "../os/platform.js";
import { installFile } from "./install-file.js";

/** The home folder stands for the worktree, and the state folder for the git folder. */
export interface UserSite extends Place {
  readonly root: string;
  readonly env: Environment;
  readonly git?: undefined;
}

/** Only a repository has `git`. */
export type Site = Repo | UserSite;

export function userSite(env: Environment): UserSite | undefined {
  const [home, state] = [profileFolder(env), stateFolder(env)];
  return home && state && isAbsolute(home)
    ? { ...placeAt(realPath(state)), root: realPath(home), env }
    : undefined;
}

export const isSetUp = (place: Place): boolean => statIfPresent(installFile.path(place)) !== undefined;

/** The user's site, if `init --global` was run. A sandbox may deny access to the home folder. */
export function globalSite(env: Environment): UserSite | undefined {
  const site = attempt(() => userSite(env));
  return site && attempt(() => isSetUp(site)) ? site : undefined;
}

/** Those that were set up, of the two that bear on a repository. */
export const sitesOf = (repo: Repo): Site[] => [isSetUp(repo) ? repo : [], globalSite(repo.env) ?? []].flat();

/** The command that installs at a site. */
export const initCommand = (site: Site): string => `git checkpoint init${site.git ? "" : " --global"}`;
