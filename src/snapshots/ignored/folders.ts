// Finds the ignored files. They are what a folder holds beyond the captured tree, so a folder is read again only when
// it or its part of the tree has changed, and git is asked only about names that are new.
import { readdirSync, type Stats } from "node:fs";
import * as v from "valibot";
import { attempt } from "../../errors.js";
import { worktreeTime } from "../../git/file-clock.js";
import { kept } from "../../git/kept.js";
import { Mode } from "../../git/objects.js";
import { savesOnlyNamed } from "../../git/places.js";
import { asGitSpells, type Repo } from "../../git/repo.js";
import { CHECKSUMMED, sideFile, type ContentOf } from "../../git/side-file.js";
import { fromBytes, osPath } from "../../os/bytes.js";
import { signatureOf, statIfPresent } from "../../os/files.js";
import { foldersAbove, joinPath, nameOf, pathsOf } from "../../os/paths.js";
import { cacheEntries, StatCache, type CacheEntry } from "../../os/stat-cache.js";
import { isObject, objectIdSchema } from "../../text/schemas.js";
import { ignoredAmong } from "../capture/untracked.js";
import type { State } from "../files/state.js";
import { isBuilt, isMadeFolder, isPrecious, MARKS_OF_TOOLS } from "./names.js";
import { SEARCHED_ENTRIES, SMALL_FOLDER_FILES } from "./small-folder.js";

/** The names in one folder. Build products are left out. */
interface Listing {
  /** The subfolders that are read in turn. */
  folders: string[];
  /** Its ignored files, and its ignored folders with a `/` at the end. */
  ignored?: string[];
  /** Those of `folders` that the tree lacks, and that no rule ignores. */
  unsaved?: string[];
  /** Inside an ignored folder: how many entries it has. */
  size?: number;
}

export const foldersCache = sideFile({
  name: "cache/folders",
  home: "worktree",
  holds: "a cache of what each folder holds beyond the snapshot",
  ifDamaged: "rebuild",
  schema: () =>
    v.object({
      tree: objectIdSchema(),
      /** What was skipped then, and the rules that are in no tree. */
      basis: v.string(),
      folders: cacheEntries((value): value is Listing => isObject(value) && Array.isArray(value.folders)),
    }),
  encoding: CHECKSUMMED,
});

const INSIDE_IGNORED = " ignored";

/** An older cache is as right as a newer one, and only slower. So a server stores its own this rarely. */
const STORE_EVERY_MS = 60_000;

/** What a server has in memory. Reading the file again would take a tenth of a large tree's scan. */
let latest: { stateDir: string; value: Stored; storedAt: number } | undefined;

type Stored = Omit<ContentOf<typeof foldersCache>, "folders"> & {
  folders: ReadonlyMap<string, CacheEntry<Listing>>;
};

function readCache(repo: Repo): Stored | undefined {
  const stored = foldersCache.read(repo);
  return stored && { ...stored, folders: new Map(stored.folders.map((entry) => [entry[0], entry])) };
}

function statOfFolder({ root }: Repo, folder: string): Stats | undefined {
  const stats = attempt(() => statIfPresent(`${root}/${folder}`));
  return stats?.isDirectory() ? stats : undefined;
}

function addUnsaved(listing: Listing, name: string): void {
  listing.folders.push(name);
  (listing.unsaved ??= []).push(name);
}

export class Folders {
  /** Set if a folder lacks a file that the tree has, or has one that should be in the tree. */
  disagreeWithTree = false;
  private hasChanged = false;
  private readonly skipped: ReadonlySet<string>;

  private constructor(
    private readonly repo: Repo,
    private readonly state: State,
    private readonly basis: string,
    private readonly cache: StatCache<Listing>,
    /** Whether the cache has a folder as it still is, listed on this basis. */
    private readonly isAsCached: (folder: string, basis: string) => boolean,
  ) {
    this.skipped = new Set(pathsOf(state.details.skipped));
  }

  /** Call while git scans the files, and the function that this returns once they are captured. */
  static prepare(repo: Repo): (state: State) => Promise<Folders> {
    const stored = latest?.stateDir === repo.stateDir ? latest.value : readCache(repo);
    const now = worktreeTime(repo);
    // Nothing is kept of a folder that is unchanged. In a large tree, collecting that garbage would cost more than all the rest.
    const changed = new Set<string>();
    for (const [folder, signature] of stored?.folders.values() ?? [])
      if (signature?.replace(INSIDE_IGNORED, "") !== signatureOf(statOfFolder(repo, folder)))
        changed.add(folder);
    return async (state) => {
      const basis = JSON.stringify([
        state.details.skipped,
        state.details.excludes,
        repo.config.flag("core.ignoreCase", false),
      ]);
      const changes =
        stored?.basis === basis
          ? await repo.objects.diff(stored.tree, state.tree).catch(() => undefined)
          : undefined;
      const isUsable = changes?.every(({ path }) => nameOf(path) !== ".gitignore");
      const entries = isUsable ? stored!.folders : undefined;
      const cameOrWent = changes?.flatMap(({ path, before, after }) => (before && after ? [] : path)) ?? [];
      const outdated = new Set(cameOrWent.length > 0 ? ["", ...foldersAbove(cameOrWent)] : []);
      const isAsCached = (folder: string, kind: string): boolean =>
        !changed.has(folder) &&
        !outdated.has(folder) &&
        entries?.get(folder)?.[1]?.endsWith(INSIDE_IGNORED) === (kind === INSIDE_IGNORED);
      const folders = new Folders(repo, state, basis, new StatCache([], now, entries), isAsCached);
      folders.hasChanged = !isUsable || cameOrWent.length > 0;
      return folders;
    };
  }

  save(): void {
    const { repo, state, basis, cache } = this;
    const known = latest?.stateDir === repo.stateDir ? latest : undefined;
    if (repo.scratch || !(this.hasChanged || (kept.shells && !known))) return;
    const value = { tree: state.tree, basis, folders: cache.used };
    const isDue = Math.abs(Date.now() - (known?.storedAt ?? 0)) > STORE_EVERY_MS;
    if (isDue) attempt(() => foldersCache.write(repo, { ...value, folders: cache.entries() }));
    if (kept.shells)
      latest = { stateDir: repo.stateDir, value, storedAt: isDue ? Date.now() : known!.storedAt };
  }

  private cached(folder: string, basis: string): Listing | undefined {
    return this.isAsCached(folder, basis) ? this.cache.trust(folder) : undefined;
  }

  private read(folder: string): [name: string, isFolder: boolean][] {
    this.hasChanged = true;
    const options = { withFileTypes: true, encoding: "buffer" } as const;
    return (attempt(() => readdirSync(osPath(`${this.repo.root}/${folder}`), options)) ?? [])
      .filter((entry) => entry.isFile() || entry.isDirectory() || entry.isSymbolicLink())
      .map((entry) => [asGitSpells(this.repo, fromBytes(entry.name)), entry.isDirectory()]);
  }

  /** Sorts a folder's names by what the tree has. Those that it lacks, and that git has not called ignored, are `unsure`. */
  private async compare(folder: string): Promise<{ listing: Listing; unsure: string[] }> {
    const { objects } = this.repo;
    const entry = await objects.entryAt(this.state.tree, folder);
    const tree = await objects.tree(entry?.mode === Mode.tree ? entry.oid : undefined);
    const earlier = this.cache.outdated(folder);
    const [saved, known, knownUnsaved] = [
      new Set(tree.names()),
      new Set(earlier?.ignored),
      new Set(earlier?.unsaved),
    ];
    const listing: Listing = { folders: [] };
    const unsure: string[] = [];
    for (const [name, isFolder] of this.read(folder)) {
      const [isSaved, listed] = [saved.delete(name), isFolder ? `${name}/` : name];
      if (name === ".git" || this.skipped.has(joinPath(folder, name))) continue;
      if (isSaved) {
        if (isFolder) listing.folders.push(name);
      } else if (known.has(listed)) (listing.ignored ??= []).push(listed);
      else if (isFolder && knownUnsaved.has(name)) addUnsaved(listing, name);
      else if (isFolder || !isBuilt(name, false)) unsure.push(listed);
    }
    if (saved.size > 0) this.disagreeWithTree = true;
    return { listing, unsure };
  }

  /** The ignored files, and the ignored folders with a `/` at the end, but none that is inside such a folder. */
  async ignored(): Promise<string[]> {
    const found: string[] = [];
    for (let queue = savesOnlyNamed(this.repo) ? [] : [""]; queue.length > 0;) {
      const unsure = new Map<string, { name: string; listing: Listing; folder: string }>();
      const follow = (folder: string, { folders, ignored = [] }: Listing, next: string[]): void => {
        for (const name of folders) next.push(joinPath(folder, name));
        for (const name of ignored) found.push(joinPath(folder, name));
      };
      while (queue.length > 0) {
        const [next, changed] = [[], []] as [string[], [string, Stats][]];
        for (const folder of queue) {
          const listing = this.cached(folder, "");
          const stats = listing ? undefined : statOfFolder(this.repo, folder);
          if (listing) follow(folder, listing, next);
          else if (stats) changed.push([folder, stats]);
        }
        await Promise.all(
          changed.map(async ([folder, stats]) => {
            const compared = await this.compare(folder);
            this.cache.set(folder, stats, compared.listing);
            follow(folder, compared.listing, next);
            for (const name of compared.unsure)
              unsure.set(joinPath(folder, name.replace(/\/$/, "")), {
                name,
                folder,
                listing: compared.listing,
              });
          }),
        );
        queue = next;
      }
      const ignored = await ignoredAmong(this.repo, [...unsure.keys()]);
      for (const [path, { name, folder, listing }] of unsure) {
        if (ignored.has(path)) {
          (listing.ignored ??= []).push(name);
          found.push(joinPath(folder, name));
        } else if (name.endsWith("/")) {
          addUnsaved(listing, nameOf(path));
          queue.push(path);
        } else this.cache.distrust(folder);
      }
    }
    return found;
  }

  /** The files of an ignored folder that are worth saving, and what was passed over. A large folder is not searched to its end. */
  inside(top: string): { files: string[]; made: string[]; isAll: boolean } {
    const [files, made, folders] = [[], [], [top]] as [string[], string[], string[]];
    let [seen, count] = [0, 0];
    for (const folder of folders) {
      const listing = this.cached(folder, INSIDE_IGNORED) ?? this.listIgnored(folder);
      if (!listing) continue;
      if (listing.size === undefined) made.push(folder);
      for (const name of listing.ignored ?? []) files.push(`${folder}/${name}`);
      for (const name of listing.folders) (isMadeFolder(name) ? made : folders).push(`${folder}/${name}`);
      count += (listing.size ?? 0) - listing.folders.length;
      if ((seen += listing.size ?? 0) > SEARCHED_ENTRIES) break;
    }
    const isAll = seen <= SEARCHED_ENTRIES && count <= SMALL_FOLDER_FILES;
    return isAll ? { files, made, isAll } : { files: files.filter(isPrecious), made: [], isAll };
  }

  /** A repository, a virtual environment or a cache gets an empty listing without a size. */
  private listIgnored(folder: string): Listing | undefined {
    const stats = statOfFolder(this.repo, folder);
    if (!stats) return undefined;
    const entries = this.read(folder);
    const names = (isFolder: boolean): string[] =>
      entries.flatMap((entry) => (entry[1] === isFolder ? entry[0] : []));
    const files = names(false).filter((name) => !isBuilt(name, false));
    const listing = entries.some(([name]) => name === ".git" || MARKS_OF_TOOLS.includes(name))
      ? { folders: [] }
      : {
          folders: names(true).slice(0, SEARCHED_ENTRIES),
          ignored: files.length > SMALL_FOLDER_FILES ? files.filter(isPrecious) : files,
          size: entries.length,
        };
    this.cache.set(folder, stats, listing, INSIDE_IGNORED);
    return listing;
  }
}
