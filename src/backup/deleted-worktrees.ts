// Finds the linked worktrees that were deleted with uncommitted work. Their timelines outlive them.
import { join } from "node:path";
import type { Repo } from "../git/repo.js";
import { placeAt } from "../git/side-file.js";
import { statIfPresent } from "../os/files.js";
import { ID_LENGTH } from "../snapshots/format/ids.js";
import { WORKTREE_TIMELINE } from "../snapshots/format/snapshot.js";
import { allTimelines, timelineNameFile } from "../snapshots/timeline/timeline.js";
import { worktreesIn } from "../snapshots/timeline/worktrees.js";
import { shellWord } from "../text/words.js";
import { isGone, type Backup } from "./record.js";

export interface DeletedWorktree {
  /** Git's name for it, which is usually that of its folder. */
  name: string;
  /** Null once neither git nor the backup records it. */
  folder: string | null;
  /** Its last snapshot, and when that was taken. */
  snapshot: string;
  time: string;
  /** What brings it back. It has `<dir>` where a folder has to be chosen. */
  command: string;
}

/** `recover` and `doctor --fix` name timelines like these, which no worktree ever had. */
const SALVAGED = /^(recovered|rescued)-/;

/** Newest first. `backup` is `found`, opened. */
export async function deletedWorktrees(found: Backup, backup: Repo): Promise<DeletedWorktree[]> {
  const { project } = found;
  const isLost = isGone(found);
  const known = new Map(Object.values(project.worktrees).map(({ timeline, root }) => [timeline, root]));
  const registered = new Map(
    (isLost ? [] : worktreesIn(project.commonDir)).map(({ gitDir, root }) => [
      timelineNameFile.read(placeAt(gitDir)),
      root,
    ]),
  );
  const deleted: DeletedWorktree[] = [];
  for (const { ref, tip } of await allTimelines(backup)) {
    const label = ref.slice(WORKTREE_TIMELINE.length);
    if (!tip || !ref.startsWith(WORKTREE_TIMELINE) || SALVAGED.test(label)) continue;
    const folder = registered.get(ref) ?? known.get(ref);
    const ownFolder = isLost || registered.has(ref) ? folder : undefined;
    if (ownFolder !== undefined && statIfPresent(join(ownFolder, ".git"))) continue;
    if (tip.tree === (await backup.objects.treeOf(tip.head))) continue;
    const isFree = folder !== undefined && !statIfPresent(folder);
    const canRecover = isFree && ownFolder === known.get(ref);
    const place = isFree && !registered.has(ref) ? shellWord(folder) : "<dir>";
    deleted.push({
      name: label.slice(0, -ID_LENGTH - 1),
      folder: folder ?? null,
      snapshot: tip.id,
      time: tip.time,
      command: canRecover
        ? `git checkpoint recover ${shellWord(folder)}`
        : `${isLost ? `git checkpoint recover ${shellWord(project.folder)} && ` : ""}git checkpoint -C ${shellWord(project.folder)} worktree ${place} ${tip.id}`,
    });
  }
  return deleted.sort((a, b) => Date.parse(b.time) - Date.parse(a.time));
}
