// Puts back displaced hooks without being asked, so it keeps to files that are ours to write.
import { realPath } from "../../os/files.js";
import { agentFiles } from "../agents.js";
import type { DesiredFile } from "../desired.js";
import { gitHookSetup } from "../git/git-hooks.js";
import { effectiveHooksFile } from "../hooks-file.js";
import { install, planInstall } from "../install.js";
import { inWorktree, isInside, recordedPath, shownPath } from "../paths.js";
import { readRecord, withSetupLock } from "../record.js";
import type { Site } from "../site.js";
import type { Displaced } from "./displaced.js";

/** Leaves out the files that git tracks, since an edit to one would end up in a commit. */
export async function untracked(site: Site, files: readonly DesiredFile[]): Promise<DesiredFile[]> {
  const pathOf = ({ file }: DesiredFile): string => shownPath(site, realPath(file));
  const paths = files.filter(({ file }) => inWorktree(site, realPath(file))).map(pathOf);
  if (!site.git || paths.length === 0) return [...files];
  const tracked = (await site.git.run(["ls-files -z --", ...paths])).stdout.toString().split("\0");
  return files.filter((file) => !tracked.includes(pathOf(file)));
}

/** Resolves to the settings and hook files that it wrote. */
export function putBack(site: Site, { agents, routes }: Displaced): Promise<string[]> {
  return withSetupLock(site, async () => {
    const record = readRecord(site);
    if (!record) return [];
    const forGit = site.git && routes.length > 0 ? (await gitHookSetup(site)).files : [];
    // A hook manager's files in the worktree are the user's, unless `init` has written to them before.
    const isOurs = ({ file }: DesiredFile): boolean =>
      routes.some((route) => route.file === file) &&
      (isInside(site.commonDir, file) ||
        record.excluded.includes(shownPath(site, file)) ||
        record.files.some(({ path }) => path === recordedPath(site, file)));
    const forAgents = new Set(agentFiles(site, { ...record, agents }).map(({ file }) => file));
    const files = await untracked(site, [
      ...forGit.filter(isOurs),
      ...agentFiles(site, record).filter(({ file }) => forAgents.has(file)),
    ]);
    const plan = await planInstall(site, record, { files, settings: [], todo: [] });
    if (plan.changes.length > 0) await install(site, plan);
    const hookFiles = [
      ...routes.map(({ file }) => file),
      ...agents.map((host) => effectiveHooksFile(site, host)),
    ].map((file) => shownPath(site, realPath(file)));
    return plan.changes.map(({ target }) => target).filter((target) => hookFiles.includes(target));
  });
}
