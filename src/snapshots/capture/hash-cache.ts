// Keeps the object ids of changed files from one capture to the next. A long list is stored in two parts, so that
// saving one edit costs the same however many other files differ from HEAD.
import * as v from "valibot";
import { worktreeTime } from "../../git/file-clock.js";
import { kept } from "../../git/kept.js";
import type { CommitId } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { CHECKSUMMED, sideFile, type ContentOf } from "../../git/side-file.js";
import { cacheEntries, StatCache, type CacheEntry } from "../../os/stat-cache.js";
import { isObject, isText, longList, objectIdSchema } from "../../text/schemas.js";
import { newId } from "../format/ids.js";
import type { Outcome } from "./hashing.js";

const MOST_RECENT = 500;

type Entries = ReadonlyMap<string, CacheEntry<Outcome>>;

const isOutcome = (value: unknown): value is Outcome =>
  isObject(value)
    ? isText(value.raw) && isText(value.blob)
    : value === "gone" || value === "unreadable" || value === "too-large";

export const hashesCache = sideFile({
  name: "cache/hashes",
  home: "worktree",
  holds: "a cache of the object ids of changed files",
  ifDamaged: "rebuild",
  schema: () =>
    v.object({
      /** This commit holds every object named here, which is why `git gc` cannot have taken them. */
      tip: objectIdSchema(),
      /** The id of the older part, which `files` add to and override. */
      older: v.optional(v.string()),
      files: cacheEntries(isOutcome),
      trees: longList(isText),
    }),
  encoding: CHECKSUMMED,
});

export const olderHashesCache = sideFile({
  name: "cache/older-hashes",
  home: "worktree",
  holds: "the older part of the cache of object ids",
  ifDamaged: "rebuild",
  schema: () => v.object({ id: v.string(), files: cacheEntries(isOutcome) }),
  encoding: CHECKSUMMED,
});

/** What a server last read. */
let inMemory: { id: string; files: Entries } | undefined;

function readOlder(repo: Repo, id: string): Entries | undefined {
  if (inMemory?.id === id) return inMemory.files;
  const older = olderHashesCache.read(repo);
  const files = older?.id === id ? new Map(older.files.map((entry) => [entry[0], entry])) : undefined;
  if (kept.shells) inMemory = files && { id, files };
  return files;
}

export class HashCache extends StatCache<Outcome> {
  /** The trees that the latest snapshot is known to hold. Only a cache that began with a whole scan has any. */
  readonly trees: readonly string[];

  private constructor(
    private readonly repo: Repo,
    private readonly stored: ContentOf<typeof hashesCache> | undefined,
    older: Entries | undefined,
    private readonly isWhole: boolean,
  ) {
    super(stored?.files ?? [], worktreeTime(repo), older);
    this.trees = stored?.trees ?? [];
  }

  /** What was cached for `tip`. A capture that is not of the whole tree goes without the older part. */
  static read(repo: Repo, tip: CommitId | undefined, isWhole: boolean): HashCache {
    const stored = hashesCache.read(repo);
    const older = isWhole && stored?.older && stored.tip === tip ? readOlder(repo, stored.older) : undefined;
    const isUsable = stored?.tip === tip && (!isWhole || !stored?.older || older !== undefined);
    return new HashCache(repo, isUsable ? stored : undefined, older, isWhole);
  }

  /** The entries that turn the older part into what a whole scan has found. */
  private beyondOlder(): CacheEntry<Outcome>[] {
    const differing: CacheEntry<Outcome>[] = [];
    this.used.forEach((entry, path) => this.older.get(path) === entry || differing.push(entry));
    this.older.forEach((_, path) => this.used.has(path) || differing.push([path, null, "gone"]));
    return differing;
  }

  /** Call once `tip` holds all that was captured, and these `trees`. */
  store(tip: CommitId, trees: readonly string[]): void {
    const { repo, stored, isWhole } = this;
    if (repo.scratch) return;
    const files = isWhole ? this.beyondOlder() : this.entries(true);
    const next = { tip, older: stored?.older, files, trees: trees.toSorted() };
    if (isWhole && files.length > MOST_RECENT) {
      Object.assign(next, { older: newId(), files: [] });
      olderHashesCache.write(repo, { id: next.older!, files: this.entries() });
    } else if (!next.older && stored === undefined) olderHashesCache.remove(repo);
    if (JSON.stringify(next) !== JSON.stringify(stored)) hashesCache.write(repo, next);
  }
}
