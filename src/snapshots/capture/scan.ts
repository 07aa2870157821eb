// Finds the paths that may differ from HEAD, at about the cost of one `git status`.
import { readFileSync } from "node:fs";
import { worktreeTime } from "../../git/file-clock.js";
import { IndexFile } from "../../git/index-file.js";
import { Mode, type Entry } from "../../git/objects.js";
import type { Head } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { GitError } from "../../git/run.js";
import { isSettled, signatureOf } from "../../os/files.js";
import { coveredBy, foldersAbove, isWithin, isWithinAny, parentOf } from "../../os/paths.js";
import type { Skipped, Staged } from "../format/details.js";
import { crowdedFolders } from "./bulk.js";
import { Disk } from "./disk.js";
import {
  buildMirror,
  isCurrent,
  isIntact,
  stagedEntries,
  storedMirror,
  storeMirror,
  type Mirror,
} from "./mirror.js";
import { noteFolders } from "./note-folders.js";
import { isPrivate, matcherFor, type Settings } from "./settings.js";
import { Spellings } from "./spellings.js";
import { GIT_TICK_MS } from "./survey.js";
import { listIncluded, listUntracked, withChangedTypes } from "./untracked.js";
import { parseRawDiff, PRIVATE_INDEX } from "./user-index.js";

export interface Candidate {
  /** What the index holds for the path. */
  tracked?: Entry | undefined;
  /** The file has not been touched since the index recorded it. */
  untouched?: boolean;
  staged?: boolean;
}

export interface Scan {
  head: Head;
  mirror: Mirror;
  staged: Staged[];
  candidates: Map<string, Candidate>;
  skipped: Skipped[];
}

function watchedCandidates(
  repo: Repo,
  disk: Disk,
  mirror: Mirror,
  settings: Settings,
): Map<string, Candidate> {
  const candidates = new Map<string, Candidate>();
  const now = mirror.watched.length > 0 ? worktreeTime(repo) : 0;
  mirror.watched = mirror.watched.filter(({ path, mode, oid, signature }) => {
    const stats = disk.peek(path);
    const untouched = typeof stats === "object" && signatureOf(stats) === signature;
    if (untouched && !isPrivate(stats.mode, settings.umask)) return !isSettled(stats, now, GIT_TICK_MS);
    candidates.set(path, { tracked: { mode, oid }, untouched });
    return true;
  });
  return candidates;
}

/**
 * The nested repositories among untracked paths. Git's untracked cache does not notice a folder that has become
 * one, or has ceased to be one.
 */
function repositoriesAmong(disk: Disk, untracked: readonly string[]): string[] {
  return foldersAbove(untracked)
    .filter((folder) => disk.isRepository(folder))
    .sort();
}

/** The tracked files in folders that the disk now spells otherwise. Git still finds them, and reports no change. */
function inRespeltFolders(repo: Repo, { folders = [], tracked }: Mirror): string[] {
  const spellings = new Spellings(repo);
  const respelt = new Set(folders.filter((folder) => spellings.of(folder) !== folder));
  if (respelt.size === 0) return [];
  const index = new IndexFile(repo.hash, readFileSync(tracked.file));
  return index.paths.filter(
    (path, entry) => !index.isSkipWorktree(entry) && coveredBy(parentOf(path), respelt),
  );
}

/** Resolves to nothing if the mirror proves unfit for use. */
async function scanWith(
  repo: Repo,
  settings: Settings,
  mirror: Mirror,
  pendingHead: Promise<Head>,
): Promise<Scan | undefined> {
  const firstListing = mirror.listedAt === 0;
  const diffFiles = ["diff-files --raw -z --no-renames --ignore-submodules=all"];
  const pending = [
    repo.git.run(diffFiles, {
      env: { GIT_INDEX_FILE: mirror.tracked.file },
      config: [...PRIVATE_INDEX, "core.preloadIndex=true"],
    }),
    listUntracked(repo, mirror),
    listIncluded(repo, mirror, settings.includePatterns),
    pendingHead.then((head) => stagedEntries(repo, mirror, head.tree)),
    matcherFor(settings.includePatterns),
  ] as const;
  await Promise.allSettled(pending);
  const [{ stdout }, listed, included, staged, include] = await Promise.all(pending);
  const head = await pendingHead;
  const touched = parseRawDiff(stdout);
  const deleted = touched.filter(({ status }) => status === "D").map(({ path }) => path);
  const listing = await withChangedTypes(repo, listed, deleted);

  const notes = noteFolders(repo);
  const isTracked = async (folder: string): Promise<boolean> =>
    staged.some(({ path }) => isWithin(path, folder)) ||
    (await repo.objects.entryAt(head.tree, folder)) !== undefined;
  const isFew = listing.paths.length <= Math.min(settings.maxFolderFiles, settings.maxUntrackedFiles);
  const limited = isFew ? [] : listing.paths.filter((path) => !include(path) && !isWithinAny(path, notes));
  const crowded = await crowdedFolders(limited, settings, isTracked);
  const untracked =
    crowded.size > 0 ? listing.paths.filter((path) => !coveredBy(path, crowded)) : listing.paths;

  const disk = new Disk(repo.root);
  const repositories = repositoriesAmong(disk, untracked);
  if (
    !isIntact(mirror.tracked) ||
    (!firstListing && repositories.join("\0") !== mirror.repositories.join("\0"))
  )
    return undefined;
  mirror.repositories = repositories;

  const candidates = watchedCandidates(repo, disk, mirror, settings);
  for (const path of inRespeltFolders(repo, mirror)) candidates.set(path, {});
  for (const { path, status, before } of touched) {
    candidates.set(path, { tracked: status === "A" || status === "U" ? undefined : before });
  }
  for (const { path, mode, oid } of mirror.submodules) candidates.set(path, { tracked: { mode, oid } });
  for (const path of [...untracked, ...included]) candidates.set(path.replace(/\/$/, ""), {});
  for (const { path, mode, oid, stage, intentToAdd } of staged) {
    if (mode === undefined || oid === undefined) continue;
    const plain = !stage && !intentToAdd;
    const untouched = plain && (candidates.get(path)?.untouched ?? !candidates.has(path));
    candidates.set(path, {
      tracked: plain || mode === Mode.submodule ? { mode, oid } : undefined,
      untouched,
      staged: true,
    });
  }
  const skipped = [
    ...[...crowded].map((path) => ({ path, reason: "too-many-files" })),
    ...listing.unreadable.map((path) => ({ path, reason: "unreadable" })),
  ];
  return { head, mirror, staged, candidates, skipped };
}

/** Scans the whole tree. It starts before `head` resolves if a mirror is ready, but writes no new one until then. */
export async function scan(repo: Repo, settings: Settings, head: Promise<Head>): Promise<Scan> {
  let mirror = storedMirror(repo, settings);
  const stored = JSON.stringify(mirror);
  for (let attempt = 1; ; attempt++) {
    const cold = !mirror;
    try {
      if (!mirror || !isCurrent(repo, mirror)) {
        await head;
        mirror = await buildMirror(repo, settings, mirror);
      }
      const result = await scanWith(repo, settings, mirror, head);
      if (result && JSON.stringify(mirror) !== stored) storeMirror(repo, mirror);
      if (result) return result;
      if (attempt > 2) throw new Error("the snapshot cache keeps changing");
    } catch (error) {
      if (cold || !(error instanceof GitError)) throw error;
    }
    mirror = undefined;
  }
}
