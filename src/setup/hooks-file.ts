// Where an agent's hooks are, and which of ours are there. The text is searched, so that no parser is loaded.
import { readFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { attempt } from "../errors.js";
import { HOSTS, type HostName } from "../hosts/index.js";
import type { Site } from "./site.js";

/** The argument by which a user-level hook is told from a project's. */
export const GLOBAL_MARK = "global";

/** The file from which the agent reads the site's hooks. */
export function effectiveHooksFile(site: Site, host: HostName): string {
  if (!site.git) return HOSTS[host].userFiles(site.root, site.env).hooks;
  const { file, readFromMainWorktree } = HOSTS[host].hooks;
  const usesMain =
    readFromMainWorktree && site.gitDir !== site.commonDir && basename(site.commonDir) === ".git";
  return join(usesMain ? dirname(site.commonDir) : site.root, file);
}

/** A file that cannot be read has no hooks. `doctor` says why. */
export function hookedEvents(site: Site, host: HostName): string[] {
  const text = attempt(() => readFileSync(effectiveHooksFile(site, host), "latin1")) ?? "";
  const command = new RegExp(`checkpoint hook ${host} (\\w+)${site.git ? "" : ` ${GLOBAL_MARK}`}`, "g");
  return [...text.matchAll(command)].map(([, event]) => event!);
}
