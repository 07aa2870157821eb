// One page of the files in a diff, with both versions of each.
import type { Repo } from "../../git/repo.js";
import { keyedByPath } from "../../os/paths.js";
import { Disk } from "../../snapshots/capture/disk.js";
import { versionsOf, type FileVersions } from "../../snapshots/files/content.js";
import { databaseOf } from "../../snapshots/files/databases.js";
import type { ShownChange } from "../../snapshots/files/render.js";
import {
  describeWithRenames,
  namesOf,
  shownChanges,
  unshownChanges,
  type ChangedFiles,
} from "../../snapshots/files/summary.js";
import { inRounds, netChanges, type Patch } from "../../snapshots/patch/patch.js";
import { idOnDisk } from "../../snapshots/rollback/file-plan.js";
import { amount, text, type Values } from "../fields.js";

export const FILE_PAGE_FIELDS = {
  filter: text("Text to find in a path, in any letter case"),
  page: amount("Counted from 0"),
};

/** One author's changes. */
export interface ChangeList {
  patch: Patch;
  /** Who made them, if not the author that was asked about. */
  by?: string;
}

export interface ShownFile extends FileVersions {
  by: string | null;
}

/** An ignored file that was deleted or changed, and that the backup has. */
export interface LostFile {
  path: string;
  /** A rollback of the path to this snapshot brings it back. */
  point: string;
}

/** `ignored`, `unsaved` and `lost` are of the author that was asked about. */
export interface FilePage extends Omit<ChangedFiles, "changes"> {
  lost: LostFile[];
  page: number;
  pages: number;
  /** A renamed file is compared with the content that it had under its old name. */
  files: ShownFile[];
  /** How many files the author changed, with a renamed one counted once. */
  count: number;
}

const PAGE_SIZE = 25;

export async function pageOfFiles(
  repo: Repo,
  lists: readonly ChangeList[],
  { filter = "", page: wanted = 0 }: Values<typeof FILE_PAGE_FIELDS>,
): Promise<FilePage> {
  const all: { change: ShownChange; old: ShownChange | undefined; by: string | null }[] = [];
  const rounds = lists.flatMap(({ patch, by = null }) =>
    inRounds(patch).map((round) => ({ changes: shownChanges(round), by })),
  );
  for (const { changes, by } of rounds) {
    const byPath = keyedByPath(changes);
    for (const { path, renamedFrom = "", renamedTo } of await describeWithRenames(repo, changes))
      if (renamedTo === undefined) all.push({ change: byPath.get(path)!, old: byPath.get(renamedFrom), by });
  }
  const matching = all.filter(({ change, old }) =>
    [change, old].some((side) => side?.path.toLowerCase().includes(filter.toLowerCase())),
  );
  const pages = Math.max(1, Math.ceil(matching.length / PAGE_SIZE));
  const page = Math.min(wanted, pages - 1);
  const files = await Promise.all(
    matching
      .slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE)
      .map(async ({ change, old, by }): Promise<ShownFile> => {
        const versions = await versionsOf(repo, { ...change, before: (old ?? change).before });
        return { ...versions, by, ...(old && { status: "added", renamedFrom: old.path }) };
      }),
  );
  const own = lists.flatMap(({ patch, by }) => (by === undefined ? patch : []));
  const unshown = unshownChanges(netChanges(own));
  const count =
    new Set(all.flatMap(({ change, by }) => (by === null ? change.path : []))).size + namesOf(unshown).length;
  // A file that was lost twice is offered as it was the first time.
  const copies: LostFile[] = [];
  const disk = new Disk(repo.root);
  for (const { path, before, since } of own) {
    if (before.is !== "saved" || !before.isIgnored || !since) continue;
    const stats = disk.peek(path);
    const isBack =
      typeof stats === "object" &&
      !stats.isDirectory() &&
      (await idOnDisk(repo, disk, path, stats)) === before.oid;
    copies.push({ path: databaseOf(path, () => false) ?? path, point: isBack ? "" : since });
  }
  const lost = [...keyedByPath(copies.toReversed()).values()].filter(({ point }) => point);
  const isMatch = ({ path }: { path: string }): boolean => path.toLowerCase().includes(filter.toLowerCase());
  return {
    page,
    pages,
    files,
    count,
    lost,
    ignored: unshown.ignored.filter(isMatch),
    unsaved: unshown.unsaved.filter(isMatch),
  };
}
