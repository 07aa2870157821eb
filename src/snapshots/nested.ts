// Submodules and nested repositories. One that has changes gets a snapshot on a timeline of its own, and the
// outer snapshot records that snapshot's id. A clean one is only read.
import { dirname, join, resolve } from "node:path";
import { withRepo, type Repo } from "../git/repo.js";
import { Git } from "../git/run.js";
import type { Environment } from "../os/environment.js";
import { readIfPresent, statIfPresent } from "../os/files.js";
import { outsideExcludes } from "./capture/settings.js";
import type { Nested, Skipped } from "./format/details.js";
import { findById } from "./timeline/points.js";
import { stateOf, stateOfCommit, type State } from "./files/state.js";
import { findTimeline } from "./timeline/timeline.js";

/** Each costs a `git status` in every whole scan. Those beyond this many are named as not saved. */
const MOST_NESTED = 100;

/** In a preview, which cannot take a snapshot, this is the id of changes that none holds yet. */
export const NOT_SAVED = "not saved";

const ownEnvironment = (repo: Repo, path: string): Environment => ({
  GIT_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_COMMON_DIR: undefined,
  GIT_OBJECT_DIRECTORY: undefined,
  GIT_CEILING_DIRECTORIES: dirname(join(repo.root, path)),
});

export const isThere = (repo: Repo, path: string): boolean => isCovered(join(repo.root, path));

export function withNested<T>(repo: Repo, path: string, job: (inner: Repo) => Promise<T>): Promise<T> {
  const onWarning = (warning: string): void => repo.warn(`in ${path}: ${warning}`);
  const env = { ...repo.env, ...ownEnvironment(repo, path) };
  return withRepo({ cwd: join(repo.root, path), env, onProgress: repo.progress, onWarning }, job);
}

/**
 * Whether git may be run in it. A repository that came in an archive could name a filter, which is a command.
 * A linked worktree has hooks and a timeline of its own.
 */
function isCovered(folder: string): boolean {
  const dotGit = join(folder, ".git");
  const stats = statIfPresent(dotGit);
  if (!stats) return false;
  const gitDir = stats.isFile()
    ? resolve(folder, String(readIfPresent(dotGit)).replace(/^gitdir: |\s+$/g, ""))
    : dotGit;
  const settings = ["config", "config.worktree"].map((name) => readIfPresent(join(gitDir, name))).join("\n");
  return !statIfPresent(join(gitDir, "commondir")) && !/\[\s*(filter|include)/i.test(settings);
}

async function lookInto(repo: Repo, path: string, save: (inner: Repo) => Promise<string>): Promise<Nested[]> {
  const folder = join(repo.root, path);
  if (!isCovered(folder)) return [];
  const git = new Git(
    repo.git.binary,
    folder,
    { ...repo.git.env, ...ownEnvironment(repo, path) },
    repo.git.config,
  );
  const lines = await git.lines([
    "status",
    "--porcelain=v2",
    "--branch",
    "--no-ahead-behind",
    "--no-renames",
    "--untracked-files=normal",
    "--ignore-submodules=all",
  ]);
  const head = /^# branch\.oid (\w+)$/.exec(lines[0] ?? "")?.[1] ?? null;
  const mayHaveChanges =
    lines.some((line) => !line.startsWith("#")) || statIfPresent(join(folder, ".gitmodules"));
  return [{ path, head, id: mayHaveChanges ? await withNested(repo, path, save) : undefined }];
}

/** `save` resolves to the id of a snapshot that holds the files of that repository. */
export async function captureNested(
  repo: Repo,
  skipped: readonly Skipped[],
  save: (inner: Repo) => Promise<string>,
): Promise<Nested[]> {
  const paths = skipped
    .filter(({ reason }) => reason === "submodule" || reason === "nested-repository")
    .slice(0, MOST_NESTED);
  // One that fails has no entry, so it is named as not saved, and the rest is saved all the same.
  return (await Promise.all(paths.map(({ path }) => lookInto(repo, path, save).catch(() => [])))).flat();
}

/** The repositories that differ between two states. One that had changes and is gone counts as having lost them. */
export function changedNested(before: State, after: State): [before: Nested, after: Nested][] {
  return before.details.nested.flatMap((was): [Nested, Nested][] => {
    const is = after.details.nested.find(({ path }) => path === was.path) ?? { ...was, id: undefined };
    return is.id !== was.id || is.head !== was.head ? [[was, is]] : [];
  });
}

/** The files that an entry stands for. Nothing if that repository no longer has them. */
export async function nestedState(inner: Repo, { id, head }: Nested): Promise<State | undefined> {
  if (id === undefined) {
    if (head !== null && !(await inner.objects.commit(head))) return undefined;
    const state = await stateOfCommit(inner, head);
    state.details.excludes = outsideExcludes(inner);
    return state;
  }
  const record = await findById(inner, await findTimeline(inner), id);
  return record && stateOf(inner, record);
}
