// Where an agent's hooks are, and which of ours are there. The text is searched, so that no parser is loaded.
import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { attempt } from "../errors.js";
import { HOSTS, type HostName } from "../hosts/index.js";
import type { Site } from "./site.js";

/** The argument by which a user-level hook is told from a project's. */
export const GLOBAL_MARK = "global";

const usualHooksFile = (site: Site, host: HostName): string =>
  site.git ? join(site.root, HOSTS[host].hooks.file) : HOSTS[host].userFiles(site.root, site.env).hooks;

/** The file that the agent reads in place of its usual one, if there is one. */
export const replacingHooksFile = (site: Site, host: HostName): string | undefined =>
  HOSTS[host].hooks.replacedBy
    ?.map((name) => join(dirname(usualHooksFile(site, host)), name))
    .find(existsSync);

/** The file to which `init` adds the site's hooks. */
export const ownHooksFile = (site: Site, host: HostName): string =>
  replacingHooksFile(site, host) ?? usualHooksFile(site, host);

/** The file from which the agent reads the site's hooks. */
export function effectiveHooksFile(site: Site, host: HostName): string {
  const { file, readFromMainWorktree } = HOSTS[host].hooks;
  return site.git &&
    readFromMainWorktree &&
    site.gitDir !== site.commonDir &&
    basename(site.commonDir) === ".git"
    ? join(dirname(site.commonDir), file)
    : ownHooksFile(site, host);
}

/** A file that cannot be read has no hooks. `doctor` says why. */
export function hookedEvents(site: Site, host: HostName): string[] {
  const text = attempt(() => readFileSync(effectiveHooksFile(site, host), "latin1")) ?? "";
  const command = new RegExp(`checkpoint hook ${host} (\\w+)${site.git ? "" : ` ${GLOBAL_MARK}`}`, "g");
  return [...text.matchAll(command)].map(([, event]) => event!);
}
