// The mirror is two private copies of the user's index, made again whenever that changes. A snapshot's own
// changes never go into them, so a warm scan asks git the same question as a cold one.
//
//   tracked.index     for `git diff-files`: which tracked files have other times than the index recorded?
//   untracked.index   for `git status`: every entry is assumed unchanged, so git only lists untracked
//                     files, with the help of its untracked cache
import { closeSync, lstatSync, mkdirSync, openSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { IndexFile } from "../../git/index-file.js";
import type { Repo } from "../../git/repo.js";
import { CHECKSUMMED, sideFile } from "../../git/side-file.js";
import { cacheFolder } from "../../git/side-paths.js";
import { osPath } from "../../os/bytes.js";
import { signatureOf, statIfPresent } from "../../os/files.js";
import { renamePath } from "../../os/held-files.js";
import { byPath, nameOf, pathsOf } from "../../os/paths.js";
import { hasPath, isObject, isText, longList } from "../../text/schemas.js";
import type { PathEntry, Staged } from "../format/details.js";
import { Disk } from "./disk.js";
import type { Settings } from "./settings.js";
import { survey, type Survey } from "./survey.js";
import { parseRawDiff, PRIVATE_INDEX, readUserIndex, userIndexKey } from "./user-index.js";

const isEntry = (item: unknown): item is PathEntry =>
  isObject(item) && isText(item.path) && typeof item.mode === "number" && isText(item.oid);

const isWatched = (item: unknown): item is PathEntry & { signature: string } =>
  isEntry(item) && "signature" in item && isText(item.signature);

export const mirrorCache = sideFile({
  name: "cache/mirror",
  home: "worktree",
  holds: "a cache of what git's index says",
  ifDamaged: "rebuild",
  schema() {
    const indexCopy = v.object({ file: v.string(), signature: v.string() });
    return v.object({
      indexKey: v.string(),
      settingsKey: v.string(),
      tracked: indexCopy,
      untracked: indexCopy,
      listedAt: v.number(),
      repositories: longList(isText),
      staged: v.optional(v.object({ against: v.string(), entries: longList(hasPath) })),
      watched: longList(isWatched),
      submodules: longList(isEntry),
      unusual: longList(hasPath),
      excluded: longList(isText),
      sparseAbsent: longList(isText),
      sparsePresent: longList(isText),
      folders: v.optional(longList(isText)),
    });
  },
  encoding: CHECKSUMMED,
});

export interface Mirror extends Survey {
  indexKey: string;
  settingsKey: string;
  tracked: IndexCopy;
  untracked: IndexCopy;
  /** When git last stored its untracked cache; 0 if it has none yet. */
  listedAt: number;
  /** The folders that were repositories of their own then. */
  repositories: string[];
  staged?: { against: string; entries: Staged[] };
}

export interface IndexCopy {
  file: string;
  signature: string;
}

export const describeCopy = (file: string): IndexCopy => ({
  file,
  signature: signatureOf(statIfPresent(file)),
});
export const isIntact = (copy: IndexCopy): boolean => describeCopy(copy.file).signature === copy.signature;

const settingsKeyOf = (repo: Repo, { excludePatterns, umask, sparse, foldsNames }: Settings): string =>
  JSON.stringify([
    repo.root,
    repo.stateDir,
    excludePatterns,
    umask,
    sparse,
    foldsNames,
    repo.config.flag("core.ignoreCase", false),
  ]);

function writeCopy(file: string, index: IndexFile): IndexCopy {
  const descriptor = openSync(`${file}.tmp`, "w");
  try {
    for (const piece of index.serialize()) writeFileSync(descriptor, piece);
  } finally {
    closeSync(descriptor);
  }
  // With no timestamp on the index, git takes no entry for racily clean, and so reads no file. survey.ts deals with
  // such entries.
  utimesSync(`${file}.tmp`, 0, 0);
  renamePath(`${file}.tmp`, file);
  return describeCopy(file);
}

function forListing(index: IndexFile): IndexFile {
  index.paths.forEach((path, entry) => {
    // Git would otherwise key its cache on the staged ignore rules, not on those in the file.
    if (nameOf(path) === ".gitignore") index.markChanged(entry);
    else index.setAssumeUnchanged(entry, true);
  });
  return index;
}

/** Writes a copy again, without the untracked cache that git stored in it. */
export function dropUntrackedCache(repo: Repo, file: string): void {
  writeCopy(file, new IndexFile(repo.hash, readFileSync(file)));
}

/** The stored mirror, if it is undamaged. It may be out of date. */
export function storedMirror(repo: Repo, settings: Settings): Mirror | undefined {
  const mirror = mirrorCache.read(repo);
  return mirror?.settingsKey === settingsKeyOf(repo, settings) &&
    isIntact(mirror.tracked) &&
    isIntact(mirror.untracked)
    ? mirror
    : undefined;
}

export function isCurrent(repo: Repo, mirror: Mirror): boolean {
  const disk = new Disk(repo.root);
  return (
    mirror.indexKey === userIndexKey(repo) &&
    mirror.sparseAbsent.every((path) => !disk.peek(path)) &&
    mirror.sparsePresent.every((path) => disk.peek(path))
  );
}

export function storeMirror(repo: Repo, mirror: Mirror): void {
  if (!repo.scratch) mirrorCache.write(repo, mirror);
}

export async function buildMirror(repo: Repo, settings: Settings, old: Mirror | undefined): Promise<Mirror> {
  const folder = repo.scratch ?? cacheFolder(repo);
  mkdirSync(folder, { recursive: true });
  const user = await readUserIndex(repo, folder);
  const earlier = old && {
    index: new IndexFile(repo.hash, readFileSync(old.tracked.file)),
    watched: old.watched,
  };
  const found = await survey(repo, settings, user, earlier);
  const tracked = writeCopy(join(folder, "tracked.index"), user.index);
  // The list of untracked files depends only on which paths are tracked, and most commits add none.
  const samePaths =
    earlier?.index.count === user.index.count &&
    !settings.sparse &&
    JSON.stringify(old?.submodules.map(({ path }) => path)) === JSON.stringify(pathsOf(found.submodules)) &&
    user.index.paths.every((path, entry) => path === earlier.index.paths[entry]);
  const listing =
    old && samePaths
      ? { untracked: old.untracked, listedAt: old.listedAt, repositories: old.repositories }
      : {
          untracked: writeCopy(join(folder, "untracked.index"), forListing(user.index)),
          listedAt: 0,
          repositories: [],
        };
  return { ...found, ...listing, tracked, indexKey: user.key, settingsKey: settingsKeyOf(repo, settings) };
}

/** Where the index differs from the tree of HEAD. */
export async function stagedEntries(repo: Repo, mirror: Mirror, headTree: string): Promise<Staged[]> {
  if (mirror.staged?.against === headTree) return mirror.staged.entries;
  const args = ["diff-index --cached --raw -z --no-renames --ignore-submodules=none", headTree, "--"];
  const { stdout } = await repo.git.run(args, {
    env: { GIT_INDEX_FILE: mirror.tracked.file },
    config: PRIVATE_INDEX,
  });
  const unusual = new Set(pathsOf(mirror.unusual));
  const plain = parseRawDiff(stdout)
    .filter(({ path }) => !unusual.has(path))
    .map(({ path, status, after }): Staged => (status === "D" ? { path } : { path, ...after }));
  mirror.staged = { against: headTree, entries: [...plain, ...mirror.unusual].sort(byPath) };
  return mirror.staged.entries;
}

/** Records new times for files whose bytes proved equal to the index's, so that git stops reporting them. */
export function refreshMirror(repo: Repo, mirror: Mirror, signatures: ReadonlyMap<string, string>): void {
  const index = new IndexFile(repo.hash, readFileSync(mirror.tracked.file));
  const disk = new Disk(repo.root);
  index.paths.forEach((path, entry) => {
    if (!signatures.has(path)) return;
    const file = disk.file(path);
    const precise = lstatSync(osPath(file), { bigint: true, throwIfNoEntry: false });
    if (precise && signatureOf(statIfPresent(file)) === signatures.get(path))
      index.markUnchanged(entry, precise);
  });
  mirror.tracked = writeCopy(mirror.tracked.file, index);
  mirror.watched = mirror.watched.filter(({ path }) => !signatures.has(path));
  storeMirror(repo, mirror);
}
