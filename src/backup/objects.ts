// Gives the backup every object file of the repository, as a real copy: a program that overwrites a file in place
// would damage a hard link too. What would take a hook too long is linked at first, and links.ts sees to it later.
import { constants, copyFileSync, linkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { attempt } from "../errors.js";
import { gitFolderTime } from "../git/file-clock.js";
import type { Repo } from "../git/repo.js";
import {
  filesBelow,
  isAbsence,
  isSettled,
  makeFolder,
  namesIn,
  readIfPresent,
  removeAll,
  statIfPresent,
} from "../os/files.js";
import { renamePath } from "../os/held-files.js";

const OBJECT_FILE = /^([0-9a-f]{38,62}|[\w.-]+-[0-9a-f]{40,64}\.(pack|idx|promisor))$/;
const OBJECT_FOLDER = /^([0-9a-f]{2}|pack)$/;

/** The repository's own object folder, and those that it borrows from. */
export function objectStores(store: string, depth = 0): string[] {
  const borrowed =
    readIfPresent(join(store, "info", "alternates"))
      ?.toString()
      .split("\n")
      .filter((line) => /^[^#]/.test(line)) ?? [];
  return [
    store,
    ...(depth < 5 ? borrowed.flatMap((line) => objectStores(resolve(store, line.trim()), depth + 1)) : []),
  ];
}

/** Paths below an object folder. Loose objects come first: `git gc` makes a pack before it removes them. */
export function objectFiles(store: string, isWanted: (folder: string) => boolean = () => true): string[] {
  const folders = namesIn(store).filter((name) => OBJECT_FOLDER.test(name) && isWanted(name));
  // Git takes a pack to be there once its index is.
  const indexLast = (a: string, b: string): number => Number(a.endsWith(".idx")) - Number(b.endsWith(".idx"));
  return folders.flatMap((folder) =>
    namesIn(join(store, folder))
      .filter((name) => OBJECT_FILE.test(name))
      .sort(indexLast)
      .map((name) => `${folder}/${name}`),
  );
}

/** A pack or an LFS file above this size may stay a hard link, as long as a remote has what it holds. */
export const LARGE_BYTES = 16 * 2 ** 20;

/** By reflink where the file system has them. With `COPYFILE_FICLONE_FORCE`, in no other way. */
export function copyInto(from: string, to: string, mode: number = constants.COPYFILE_FICLONE): true {
  // Compaction and `git prune` clear what a crash leaves under this name.
  const draft = join(dirname(to), `tmp_obj_${process.pid}`);
  try {
    copyFileSync(from, draft, mode);
    renamePath(draft, to);
    return true;
  } finally {
    removeAll(draft);
  }
}

/** Copies files until `allowance` bytes are used up, and then links them where it can. */
export class Copier {
  /** Set once a file could neither be copied within the allowance nor linked. */
  isBehind = false;
  /** Set if a file went away, as during `git gc`. */
  hasMissed = false;
  hasLinked = false;

  constructor(public allowance: number) {}

  /** `mayShare` says that the file may stay a hard link if it is large. */
  copy(from: string, to: string, mayShare: boolean): void {
    if (this.isBehind || statIfPresent(to)) return;
    const size = statIfPresent(from)?.size;
    // An empty object file was left by a power cut.
    if (size === 0 && !from.endsWith(".promisor")) return;
    makeFolder(dirname(to));
    const cost = Math.max(4096, size ?? 0);
    const isTooMuch = cost > this.allowance || (mayShare && cost > LARGE_BYTES);
    try {
      if (
        isTooMuch &&
        (attempt(() => copyInto(from, to, constants.COPYFILE_FICLONE_FORCE)) ?? this.link(from, to))
      )
        return;
      this.isBehind = cost > this.allowance;
      if (this.isBehind) return;
      copyInto(from, to);
      this.allowance -= cost;
    } catch (error) {
      if (!isAbsence(error)) throw error;
      this.hasMissed = true;
    }
  }

  private link(from: string, to: string): boolean {
    const isLinked = attempt(() => (linkSync(from, to), true)) ?? false;
    this.hasLinked ||= isLinked;
    return isLinked;
  }
}

/** Lists only the folders whose time differs from `seen`, and resolves to their new times. */
export function copyObjects(
  repo: Repo,
  backup: string,
  copier: Copier,
  seen: Record<string, number>,
): Record<string, number> {
  const times: Record<string, number> = {};
  for (const [at, store] of objectStores(join(repo.commonDir, "objects")).entries()) {
    const now = gitFolderTime(repo);
    const hasChanged = (folder: string): boolean => {
      const stats = statIfPresent(`${store}/${folder}`);
      if (stats && isSettled(stats, now)) times[at + folder] = stats.ctimeMs;
      return stats?.ctimeMs !== seen[at + folder];
    };
    const held = new Map<string, Set<string>>();
    for (const file of objectFiles(store, hasChanged)) {
      const [folder, name] = file.split("/") as [string, string];
      if (!held.has(folder)) held.set(folder, new Set(namesIn(join(backup, "objects", folder))));
      if (!held.get(folder)!.has(name))
        copier.copy(join(store, file), join(backup, "objects", file), folder === "pack");
    }
  }
  if (!copier.hasMissed || copier.isBehind) return times;
  copier.hasMissed = false;
  return copyObjects(repo, backup, copier, seen);
}

export const lfsStoreOfBackup = (backup: string): string => join(backup, "lfs", "objects");

/** Between two stores of Git LFS, which never changes its files either. */
export function copyLfs(from: string, to: string, copier: Copier): void {
  for (const file of filesBelow(from)) copier.copy(join(from, file), join(to, file), true);
}
