import type { Repo } from "../git/repo.js";
import { realPath } from "../os/files.js";
import { agentFiles } from "./agents.js";
import { gitHookSetup } from "./git/git-hooks.js";
import { untracked } from "./health/put-back.js";
import { install, planInstall } from "./install.js";
import { inWorktree, shownPath } from "./paths.js";
import { readRecord, withSetupLock } from "./record.js";

/**
 * Gives a new linked worktree the personal files that `init` wrote elsewhere, and returns their paths within
 * it. Tracked files are not touched, so the worktree stays clean.
 */
export async function installInWorktree(repo: Repo): Promise<string[]> {
  if (!readRecord(repo)) return [];
  return withSetupLock(repo, async () => {
    const record = readRecord(repo);
    if (!record) return [];
    const files = [...(await gitHookSetup(repo)).files, ...agentFiles(repo, record)];
    const inside = files.filter(({ file }) => inWorktree(repo, realPath(file)));
    const personal = await untracked(repo, inside);
    if (personal.length === 0) return [];
    const paths = personal.map(({ file }) => shownPath(repo, realPath(file)));
    const plan = await planInstall(repo, record, { files: personal, settings: [], todo: [] });
    await install(repo, plan);
    for (const { message } of plan.todo) repo.warn(message);
    return plan.changes.map(({ target }) => target).filter((path) => paths.includes(path));
  });
}
