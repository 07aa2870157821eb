// Goes through a copy of the user's index once, and finds all that git's quick comparison would miss.
import { worktreeTime } from "../../git/file-clock.js";
import type { IndexFile } from "../../git/index-file.js";
import { isRegular, Mode } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { isSettled, signatureOf } from "../../os/files.js";
import { ancestorsOf, parentOf, pathsOf } from "../../os/paths.js";
import type { PathEntry, Staged } from "../format/details.js";
import { Disk } from "./disk.js";
import { isPrivate, matcherFor, type Settings } from "./settings.js";
import { Spellings } from "./spellings.js";
import type { UserIndex } from "./user-index.js";

/** Git compares whole seconds, so it is blind to a file for the rest of the second in which it changed. */
export const GIT_TICK_MS = 1100;

/** A clean file that every scan looks at itself: it is private, or was too new for git to notice a change. */
export interface Watched extends PathEntry {
  signature: string;
}

export interface Survey {
  watched: Watched[];
  submodules: PathEntry[];
  /** Conflicts and `git add -N`. */
  unusual: Staged[];
  /** Tracked paths that `checkpoint.exclude` matches. */
  excluded: string[];
  /** The outermost missing path of each file that a sparse checkout leaves out, and such files that exist. */
  sparseAbsent: string[];
  sparsePresent: string[];
  /** The tracked folders, where another spelling would lead to them too. */
  folders?: string[] | undefined;
}

/** What an earlier survey established, so that an entry which has not changed needs no second look. */
export interface EarlierSurvey {
  index: IndexFile;
  watched: readonly Watched[];
}

function earlierVerdicts(index: IndexFile, earlier: EarlierSurvey | undefined): (entry: number) => boolean {
  if (!earlier) return () => false;
  const watched = new Set(pathsOf(earlier.watched));
  let next = 0;
  return (entry) => {
    const path = index.paths[entry]!;
    while (next < earlier.index.count && earlier.index.paths[next]! < path) next++;
    return (
      earlier.index.paths[next] === path && index.agreesWith(entry, earlier.index, next) && !watched.has(path)
    );
  };
}

/**
 * Lists the entries that scans must check themselves, and edits `user.index` so that git reports each one whose
 * times cannot be trusted.
 */
export async function survey(
  repo: Repo,
  settings: Settings,
  user: UserIndex,
  earlier: EarlierSurvey | undefined,
): Promise<Survey> {
  const { index } = user;
  const found: Survey = {
    watched: [],
    submodules: [],
    unusual: [],
    excluded: [],
    sparseAbsent: [],
    sparsePresent: [],
  };
  const absent = new Set<string>();
  const disk = new Disk(repo.root);
  const exclude = await matcherFor(settings.excludePatterns);
  const isKnown = earlierVerdicts(index, earlier);
  const now = worktreeTime(repo);
  const spellings = settings.foldsNames ? new Spellings(repo) : undefined;
  const describe = (entry: number): PathEntry => ({
    path: index.paths[entry]!,
    mode: index.mode(entry),
    oid: index.oid(entry),
  });

  const isLeftOut = (entry: number, path: string): boolean => {
    if (settings.sparse && !disk.peek(path)) {
      absent.add(ancestorsOf(path).find((folder) => !disk.folder(folder)) ?? path);
      return true;
    }
    if (settings.sparse) found.sparsePresent.push(path);
    index.clearSkipWorktree(entry);
    return false;
  };

  const verify = (entry: number, path: string): void => {
    const stats = disk.peek(path);
    // A file that is as new as the index may have changed again within the same clock tick.
    if (
      typeof stats !== "object" ||
      !index.matches(entry, stats) ||
      (spellings && spellings.of(path) !== path) ||
      index.mtimeMs(entry) >= user.writtenAtMs - 0.001
    ) {
      index.markChanged(entry);
    } else if (
      !isSettled(stats, now, GIT_TICK_MS) ||
      (isRegular(stats.mode) && isPrivate(stats.mode, settings.umask))
    ) {
      found.watched.push({ ...describe(entry), signature: signatureOf(stats) });
    }
  };

  index.paths.forEach((path, entry) => {
    if (entry % 2000 === 0) repo.progress(`Looking at tracked files (${entry} of ${index.count})`);
    index.setAssumeUnchanged(entry, false);
    if (exclude(path)) found.excluded.push(path);
    if (index.isSkipWorktree(entry) && isLeftOut(entry, path)) return;
    if (index.stage(entry) > 0) found.unusual.push({ ...describe(entry), stage: index.stage(entry) });
    else if (index.isIntentToAdd(entry)) found.unusual.push({ ...describe(entry), intentToAdd: true });
    else if (index.mode(entry) === Mode.submodule) found.submodules.push(describe(entry));
    else if (!isKnown(entry)) verify(entry, path);
  });
  if (spellings)
    found.folders = [
      ...new Set([...new Set(index.paths.map(parentOf))].flatMap((folder) => ancestorsOf(`${folder}/`))),
    ].filter(Boolean);
  return { ...found, sparseAbsent: [...absent] };
}
