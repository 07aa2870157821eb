// Finds the linked worktrees that were deleted with uncommitted work. Their timelines outlive them.
import { join } from "node:path";
import type { Repo } from "../git/repo.js";
import { placeAt } from "../git/side-file.js";
import { statIfPresent } from "../os/files.js";
import { ID_LENGTH } from "../snapshots/format/ids.js";
import { WORKTREE_TIMELINE } from "../snapshots/format/snapshot.js";
import { backupFile } from "../snapshots/ignored/backup-folder.js";
import { openBackup } from "../snapshots/ignored/store.js";
import { allTimelines, timelineNameFile } from "../snapshots/timeline/timeline.js";
import { worktreesIn } from "../snapshots/timeline/worktrees.js";
import { shellWord } from "../text/words.js";
import { isGone, withNested, type Backup, type Project } from "./record.js";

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

/** The folder of each linked worktree that there has been, by its timeline. */
export const knownWorktrees = ({ removed = {}, worktrees }: Project): Map<string | undefined, string> =>
  new Map([
    ...Object.entries(removed),
    ...Object.values(worktrees).map(({ timeline, root }) => [timeline, root] as const),
  ]);

/** Newest first. `backup` is `found`, opened. */
export async function deletedWorktrees(found: Backup, backup: Repo): Promise<DeletedWorktree[]> {
  const { project } = found;
  const isLost = isGone(found);
  const known = knownWorktrees(project);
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
    const isRebuilt = Object.values(project.worktrees).some(({ timeline }) => timeline === ref);
    const canRecover = isFree && folder === known.get(ref) && (!isLost || isRebuilt);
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

/** What was deleted from a project that is still there, each with the command that brings it back. */
export async function deletedParts(
  repo: Repo,
): Promise<{ folder: string; command: string; snapshot?: string }[]> {
  const [own, ...nested] = withNested(repo.env, backupFile.read(repo)?.name ?? "");
  const backup = own && (await openBackup(repo));
  const worktrees = backup ? await deletedWorktrees(own, backup).catch(() => []) : [];
  const repositories = nested.filter(isGone).map(({ project }) => project.folder);
  return [
    ...worktrees.map(({ name, folder, command, snapshot }) => ({
      folder: folder ?? name,
      command,
      snapshot,
    })),
    ...repositories.map((folder) => ({ folder, command: `git checkpoint recover ${shellWord(folder)}` })),
  ];
}

export const describeDeleted = ({ folder, command }: { folder: string; command: string }): string =>
  `${folder} was deleted, and \`${command}\` brings it back`;
