// Tells which ignored files were changed or deleted between two states, from the copies in the backup.
import { backupFolderOf } from "./backup-folder.js";
import { withBareRepo, type Repo } from "../../git/repo.js";
import { diffTrees, type TreeChange } from "../../git/trees.js";
import { some } from "../../text/words.js";
import type { State } from "../files/state.js";
import { isCompanion } from "./coverage.js";
import { IGNORED_REFS } from "./store.js";

export interface IgnoredChange {
  path: string;
  status: "modified" | "deleted";
}

/** Opens the backup once for a job that compares many states. Where there is none, the job runs without it. */
export function withBackupIfAny<T>(repo: Repo, job: (backup: Repo | undefined) => Promise<T>): Promise<T> {
  const folder = backupFolderOf(repo);
  return folder === undefined ? job(undefined) : withBareRepo(repo, folder, job);
}

async function compareSets(backup: Repo, ids: readonly string[]): Promise<TreeChange[]> {
  const [was, is] = await Promise.all(ids.map((id) => backup.objects.commit(IGNORED_REFS + id)));
  return was && is ? diffTrees(backup.objects, was.tree, is.tree) : [];
}

/** A new copy is left out: its file may have been there for long before the backup came to cover it. */
export async function ignoredChanges(
  backup: Repo | undefined,
  before: State,
  after: State,
): Promise<IgnoredChange[]> {
  const [was, is] = [before.details.ignored, after.details.ignored];
  if (!backup || was === undefined || is === undefined || was === is) return [];
  // A damaged backup must not keep anyone from reading the timeline, which is in the repository.
  return (await compareSets(backup, [was, is]).catch(() => []))
    .filter((change) => change.before && !isCompanion(change.path))
    .map((change) => ({ path: change.path, status: change.after ? "modified" : "deleted" }));
}

/** Such as `.env (deleted), app.db (modified)`. */
export const describeIgnored = (changes: readonly IgnoredChange[]): string =>
  some(
    changes.map(({ path, status }) => `${path} (${status})`),
    3,
  );
