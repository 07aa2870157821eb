// On the usual volumes of macOS and Windows, `Button.tsx` and `button.tsx` are one file, and on macOS so are two
// Unicode forms of a name. Only a folder's listing tells how a file is really spelt.
import type { Stats } from "node:fs";
import { attempt } from "../../errors.js";
import { isRepository } from "../../git/places.js";
import type { Repo } from "../../git/repo.js";
import { namesIn, statIfPresent } from "../../os/files.js";
import { precompose, spellingKey } from "../../os/names.js";
import { joinPath, nameOf, parentOf } from "../../os/paths.js";
import { remembered } from "../../text/maps.js";
import { Disk } from "./disk.js";

/** Tries a name there in the other letter case. */
export function foldsCase({ root, gitDir }: Repo): boolean {
  const swapped = (name: string): string =>
    name === name.toUpperCase() ? name.toLowerCase() : name.toUpperCase();
  const name = isRepository({ gitDir })
    ? ".git"
    : namesIn(root).find((other) => /^[ -~]*[a-z][ -~]*$/i.test(other));
  const other = name === undefined ? undefined : statIfPresent(`${root}/${swapped(name)}`);
  return other !== undefined && other.ino === statIfPresent(`${root}/${name}`)?.ino;
}

/** Git then knows each file by the composed form of its name, however the volume lists it. */
export const precomposes = (repo: Repo): boolean => repo.config.flag("core.precomposeUnicode", false);

/** Whether two spellings can be one file in this worktree. */
export const foldsNames = (repo: Repo): boolean =>
  precomposes(repo) || repo.config.flag("core.ignoreCase", false) || foldsCase(repo);

interface Listing {
  names: Set<string>;
  byFolded?: Map<string, string>;
}

/** One look at the names in the working tree. It lists each folder at most once. */
export class Spellings {
  private readonly disk: Disk;
  private readonly isComposed: boolean;
  private readonly listings = new Map<string, Listing>();
  private readonly folders = new Map([["", ""]]);

  constructor(repo: Repo) {
    this.disk = new Disk(repo.root);
    this.isComposed = precomposes(repo);
  }

  /** `path`, with each name that leads to something on disk spelt as it is there. */
  of(path: string): string {
    const parent = parentOf(path);
    if (!this.folders.has(parent)) this.folders.set(parent, this.of(parent));
    const folder = this.folders.get(parent)!;
    return joinPath(folder, this.nameIn(folder, nameOf(path)));
  }

  /** Whether the disk spells `path` this way, if it has it. */
  agrees(path: string): boolean {
    const spelt = this.of(path);
    return spelt === path || (this.isComposed && spelt === precompose(path));
  }

  /** Like `Disk.stat`, but a file that is spelt otherwise counts as absent. */
  stat(path: string): Stats | undefined {
    return this.of(path) === path ? this.disk.stat(path) : undefined;
  }

  private nameIn(folder: string, name: string): string {
    const listing = this.listingOf(folder);
    const isReached = (other: string): boolean => typeof this.disk.peek(joinPath(folder, other)) === "object";
    let listed = name;
    if (!listing.names.has(name)) {
      listing.byFolded ??= new Map([...listing.names].map((other) => [spellingKey(other), other]));
      const similar = listing.byFolded.get(spellingKey(name));
      if (similar === undefined || !isReached(name)) return name;
      listed = similar;
    }
    const composed = this.isComposed ? precompose(listed) : listed;
    return listing.names.has(composed) || !isReached(composed) ? listed : composed;
  }

  private listingOf(folder: string): Listing {
    const list = (): string[] =>
      folder === "" || this.disk.folder(folder) ? namesIn(this.disk.file(folder)) : [];
    return remembered(this.listings, folder, () => ({ names: new Set(attempt(list)) }));
  }
}

export function speltAsOnDisk(repo: Repo, paths: readonly string[]): string[] {
  const spellings = foldsNames(repo) ? new Spellings(repo) : undefined;
  return paths.map((path) => spellings?.of(path) ?? path);
}
