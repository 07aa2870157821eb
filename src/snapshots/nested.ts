// Opens submodules and nested repositories, and finds the files that an outer snapshot has recorded for them.
import { dirname, join } from "node:path";
import { gitFolderOf } from "../git/places.js";
import { openRepo, type Repo } from "../git/repo.js";
import { withObjectsIn } from "../git/scratch.js";
import { readIfPresent, statIfPresent } from "../os/files.js";
import type { Environment } from "../os/platform.js";
import { remembered } from "../text/maps.js";
import { outsideExcludes } from "./capture/settings.js";
import { readDetails, stateOf, type State } from "./files/state.js";
import { noDetails, type Nested } from "./format/details.js";
import { newId } from "./format/ids.js";
import { findById } from "./timeline/points.js";
import { findTimeline } from "./timeline/timeline.js";

export const nestedEnvironment = (repo: Repo, path: string): Environment => ({
  GIT_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_COMMON_DIR: undefined,
  GIT_OBJECT_DIRECTORY: undefined,
  GIT_CEILING_DIRECTORIES: dirname(join(repo.root, path)),
});

export const isNestedRepository = (repo: Repo, path: string): boolean => isCovered(join(repo.root, path));

/** Nothing if the repository is not there. In a preview, it is opened for one too. */
export async function openNested(repo: Repo, path: string): Promise<Repo | undefined> {
  if (!isNestedRepository(repo, path)) return undefined;
  return remembered(repo.related, join(repo.root, path), async () => {
    const onWarning = (warning: string): void => repo.warn(`in ${path}: ${warning}`);
    const env = { ...repo.env, ...nestedEnvironment(repo, path) };
    const inner = await openRepo({ cwd: join(repo.root, path), env, onProgress: repo.progress, onWarning });
    return repo.scratch ? withObjectsIn(inner, join(repo.scratch, "nested", newId())) : inner;
  });
}

/** The repositories in the latest snapshot that have snapshots of their own, by folder. */
export async function nestedWithSnapshots(repo: Repo): Promise<Map<string, Repo>> {
  const found = new Map<string, Repo>();
  for (const { path } of (await readDetails(repo, (await findTimeline(repo)).tip?.details)).nested) {
    const inner = await openNested(repo, path);
    if (inner && (await findTimeline(inner)).tip) found.set(path, inner);
  }
  return found;
}

/**
 * Whether git may be run in it. A repository that came in an archive could name a filter, which is a command.
 * A linked worktree has hooks and a timeline of its own.
 */
function isCovered(folder: string): boolean {
  if (!statIfPresent(join(folder, ".git"))) return false;
  const gitDir = gitFolderOf(folder);
  const settings = ["config", "config.worktree"].map((name) => readIfPresent(join(gitDir, name))).join("\n");
  return (
    statIfPresent(join(gitDir, "HEAD")) !== undefined &&
    !statIfPresent(join(gitDir, "commondir")) &&
    !/\[\s*(filter|include)/i.test(settings)
  );
}

/** The files that an entry stands for. Nothing if that repository no longer has them. */
export async function nestedState(inner: Repo, { id, head }: Nested): Promise<State | undefined> {
  if (id === undefined) {
    if (head !== null && !(await inner.objects.commit(head))) return undefined;
    // It had no untracked files, so unlike a commit it does say which were absent.
    const details = { ...noDetails(), excludes: outsideExcludes(inner) };
    return { tree: await inner.objects.treeOf(head), details, head, branch: null };
  }
  const record = await findById(await findTimeline(inner), id);
  return record && stateOf(inner, record);
}
