// The backup keeps the old tip of a branch that was rewritten, and so whatever the rewrite was meant to remove.
import { listRefs } from "../git/refs.js";
import { withBareRepo, type Repo } from "../git/repo.js";
import { backupFolderOf } from "../snapshots/ignored/backup-folder.js";
import { commitsWith, type RemainingCopy } from "../snapshots/prune/remaining-copies.js";
import { parseReplaced, REPLACED_REFS } from "./refs.js";

/** Those of the user's old tips that have the path, in commits that no present branch or tag holds. */
export async function oldTipsWith(repo: Repo, path: string): Promise<RemainingCopy[]> {
  const folder = backupFolderOf(repo);
  if (folder === undefined) return [];
  return withBareRepo(repo, folder, async (backup) => {
    const found: RemainingCopy[] = [];
    for (const [name, tip] of await listRefs(backup, REPLACED_REFS)) {
      if (parseReplaced(name)?.ref.startsWith("refs/checkpoint") !== false) continue;
      if ((await commitsWith(backup, path, [tip, "--not", "--branches", "--tags"])).length > 0)
        found.push({ kind: "backup", name, backup: folder });
    }
    return found;
  });
}
