import type { Repo } from "../git/repo.js";
import { placeAt } from "../git/side-file.js";
import { timelineLock } from "../git/side-paths.js";
import { withLock } from "../os/lock.js";
import { isSafeFolder } from "../sessions/catalog.js";
import { select, selectionFile } from "../sessions/current.js";
import { sessionAt } from "../sessions/session.js";

/** A linked worktree that has never chosen a session begins with that of the main one. */
export async function inheritSession(repo: Repo): Promise<void> {
  const isUndecided = (): boolean => selectionFile.read(repo)?.worktree === undefined;
  if (repo.gitDir === repo.commonDir || !isUndecided()) return;
  const folder = selectionFile.read(placeAt(repo.commonDir))?.worktree;
  if (!folder || !isSafeFolder(folder)) return;
  await withLock(timelineLock(repo), {}, () =>
    Promise.resolve(isUndecided() ? select(repo, sessionAt(folder), undefined, "worktree") : undefined),
  );
}
