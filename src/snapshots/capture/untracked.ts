import { utimesSync } from "node:fs";
import { worktreeTime } from "../../git/file-clock.js";
import { savesOnlyNamed } from "../../git/places.js";
import type { Repo } from "../../git/repo.js";
import { emptyIndexFile } from "../../git/side-paths.js";
import { joinNul, splitNul } from "../../os/bytes.js";
import { signatureOf, statIfPresent } from "../../os/files.js";
import { asKeys } from "../../text/maps.js";
import { Disk } from "./disk.js";
import { describeCopy, dropUntrackedCache, type Mirror } from "./mirror.js";
import { Spellings } from "./spellings.js";
import { PRIVATE_INDEX } from "./user-index.js";

/** Storing the untracked cache rewrites a whole index. In between, git rereads the folders that changed. */
const STORE_EVERY_MS = 60_000;

export interface Listing {
  /** A nested repository ends in `/`. */
  paths: string[];
  unreadable: string[];
}

export async function listUntracked(repo: Repo, mirror: Mirror): Promise<Listing> {
  if (savesOnlyNamed(repo)) return { paths: [], unreadable: [] };
  const { file } = mirror.untracked;
  const startedAt = Date.now();
  const store = !repo.scratch && Math.abs(startedAt - mirror.listedAt) > STORE_EVERY_MS;
  const fileTime = store ? worktreeTime(repo) : 0;
  const { stdout, stderr } = await repo.git.run(
    ["status --porcelain=v1 -z --no-branch --no-renames --ignore-submodules=all --untracked-files=all"],
    {
      env: { GIT_INDEX_FILE: file, GIT_OPTIONAL_LOCKS: store ? "1" : "0" },
      config: [
        ...PRIVATE_INDEX,
        "core.untrackedCache=true",
        "status.showUntrackedFiles=all",
        "core.preloadIndex=false",
        "core.fsync=none",
      ],
    },
  );
  const unreadable = [...stderr.matchAll(/could not open directory '(.*?)\/': /gs)].map((match) => match[1]!);
  if (store) {
    // Git caches what it could not read as absent, and would not look again once it can be read.
    if (unreadable.length > 0 || stderr.includes(".gitignore': Permission denied"))
      dropUntrackedCache(repo, file);
    // Git distrusts a cached folder that is as new as the index. That has to count from when the scan began.
    const began = (fileTime - 50) / 1000;
    if (signatureOf(statIfPresent(file)) !== mirror.untracked.signature) utimesSync(file, began, began);
    Object.assign(mirror, { untracked: describeCopy(file), listedAt: startedAt });
  }
  return {
    paths: asKeys(splitNul(stdout).flatMap((row) => (row.startsWith("?? ") ? row.slice(3) : []))),
    unreadable,
  };
}

/**
 * Adds what git misses on a file system whose listings give no types, such as FUSE. There it takes a path's type
 * from the index, and so overlooks a file that has replaced a folder, and a folder that has replaced a `deleted` file.
 */
export async function withChangedTypes(
  repo: Repo,
  listing: Listing,
  deleted: readonly string[],
): Promise<Listing> {
  const [disk, spellings] = [new Disk(repo.root), new Spellings(repo)];
  const isFolder = (path: string): boolean | undefined => {
    const stats = disk.peek(path);
    return typeof stats === "object" ? stats.isDirectory() : undefined;
  };
  const files = listing.unreadable.filter((path) => isFolder(path) === false);
  const changed = [...files, ...deleted.filter(isFolder)].map((path) => spellings.of(path));
  if (changed.length === 0) return listing;
  const fields = await repo.git.fields(["ls-files -z --others --exclude-standard --", ...changed], {
    env: { GIT_INDEX_FILE: emptyIndexFile(repo) },
  });
  return {
    paths: [...new Set([...listing.paths, ...fields])],
    unreadable: listing.unreadable.filter((path) => !files.includes(path)),
  };
}

/** Those of `paths` that an ignore rule matches, tracked or not. */
export async function ignoredAmong(repo: Repo, paths: readonly string[]): Promise<Set<string>> {
  if (paths.length === 0 || savesOnlyNamed(repo)) return new Set(paths);
  // This command refuses literal pathspecs. The `./` keeps a leading colon from meaning anything.
  const { stdout } = await repo.git.run(["check-ignore --no-index -z --stdin"], {
    env: { GIT_LITERAL_PATHSPECS: "0", GIT_FLUSH: "0" },
    input: joinNul(paths.map((path) => `./${path}`)),
    accept: [1],
  });
  return new Set(splitNul(stdout).map((path) => path.slice(2)));
}

/** Ignored files that `checkpoint.include` asks for. */
export async function listIncluded(
  repo: Repo,
  mirror: Mirror,
  patterns: readonly string[],
): Promise<string[]> {
  if (patterns.length === 0 || savesOnlyNamed(repo)) return [];
  const args = ["ls-files -z --others --ignored", ...patterns.map((pattern) => `--exclude=${pattern}`)];
  return await repo.git.fields(args, { env: { GIT_INDEX_FILE: mirror.tracked.file }, config: PRIVATE_INDEX });
}

/** The ignored files, and the ignored folders with a `/` at the end. It walks the whole tree. */
export async function listIgnored(repo: Repo): Promise<string[]> {
  return await repo.git.fields(["ls-files -z --others --ignored --exclude-standard --directory"]);
}
