// A new linked worktree that holds a point: its HEAD, its staging area and its uncommitted files.
import { resolve } from "node:path";
import { CheckpointError, usageError } from "../errors.js";
import { readHead } from "../git/refs.js";
import { throughLinks, withRepoIn, type Repo } from "../git/repo.js";
import { ObjectWriter } from "../git/writer.js";
import { namesIn, statIfPresent } from "../os/files.js";
import { nameOf } from "../os/paths.js";
import { some } from "../text/words.js";
import { capture } from "./capture/capture.js";
import { listIgnored } from "./capture/untracked.js";
import type { State } from "./files/state.js";
import { View } from "./files/view.js";
import type { Skipped } from "./format/details.js";
import type { SnapshotRecord } from "./format/snapshot.js";
import { isDependencyFolder } from "./ignored/names.js";
import { ignoredSetOf } from "./ignored/store.js";
import { withRecorder } from "./recorder.js";
import { applyFiles } from "./rollback/apply.js";
import { planFiles } from "./rollback/file-plan.js";
import { prepareWrites } from "./rollback/prepare.js";
import { applyIndex, planIndex } from "./rollback/staging.js";
import { filesToMatch } from "./rollback/target.js";

export interface NewWorktree {
  /** An absolute path. */
  folder: string;
  /** What the point does not hold, such as oversized files and the inside of submodules. */
  skipped: Skipped[];
}

/** A worktree needs a commit, so a point from before the first one gets an empty commit. */
export async function commitUnder(repo: Repo, { head }: State): Promise<string> {
  if (head !== null) return head;
  const writer = new ObjectWriter(repo);
  const tree = await writer.editTree(undefined, new Map());
  const commit = writer.addCommit({ tree, time: 0, message: "Empty\n" });
  await writer.flush();
  return commit;
}

/** Opens another worktree of the same repository. */
export function withLinked<T>(repo: Repo, folder: string, job: (linked: Repo) => Promise<T>): Promise<T> {
  return withRepoIn({ env: repo.env, onProgress: repo.progress, onWarning: repo.warn }, folder, job);
}

/** Puts a point's uncommitted work on top of a clean checkout of its HEAD. What it replaces is not saved. */
export function addUncommittedWork(linked: Repo, target: State): Promise<Skipped[]> {
  return withRecorder(linked, async ({ writer }) => {
    const basis = readHead(linked).then((head) => ({ head, tip: undefined, previous: undefined }));
    const working = await capture(writer, basis);
    await writer.flush();
    const ignored = await ignoredSetOf(linked, target);
    const wanted = await filesToMatch(linked, working, target, {
      covers: () => true,
      force: true,
      isAskedFor: (path) => !ignored?.files.has(path),
    });
    // Every file here came from a commit, so an ignore rule cannot be why the point lacks it.
    for (const [path, reason] of wanted.skipped) {
      if (reason === "ignored") wanted.files.set(path, undefined);
      if (reason === "ignored" || (await new View(linked, target).at(path)).isIgnored)
        wanted.skipped.delete(path);
    }
    const plan = await planFiles(wanted);
    const failure = await applyFiles(linked, plan, await prepareWrites(linked, plan));
    if (failure) throw new CheckpointError("worktree-failed", failure, "mend that and try again");
    await applyIndex(linked, working, await planIndex(linked, working, target, () => true));
    return plan.skipped;
  });
}

/** The absolute path of `typed`, which has to be a new or empty folder. */
export function freeFolder(repo: Repo, typed: string): string {
  if (typed === "") throw usageError("the worktree's folder is empty text", "name a new one, such as ../try");
  const folder = throughLinks(resolve(repo.cwd, typed));
  const stats = statIfPresent(folder);
  if (!stats || (stats.isDirectory() && namesIn(folder).length === 0)) return folder;
  const problem = stats.isDirectory() ? "is not empty" : "is not a folder";
  throw new CheckpointError("folder-in-use", `${folder} ${problem}`, "name a folder that is new or empty");
}

/** Names the installed dependencies and the environment files that are ignored here, and that a new worktree lacks. */
export async function warnOfIgnored(repo: Repo, folder: string): Promise<void> {
  const isNeeded = (path: string): boolean =>
    path.endsWith("/") ? isDependencyFolder(path.slice(0, -1)) : nameOf(path).startsWith(".env");
  const absent = (await listIgnored(repo)).filter(
    (path) => isNeeded(path) && !statIfPresent(`${folder}/${path}`),
  );
  absent.sort((a, b) => Number(b.endsWith("/")) - Number(a.endsWith("/")));
  if (absent.length > 0)
    repo.warn(
      `ignored files are not copied, so the new worktree lacks ${some(absent)}; install or copy what it needs`,
    );
}

/** The new timeline starts by naming its source, so that the copied lines keep their authors. */
function saveAsCopy(linked: Repo, target: string): Promise<unknown> {
  return withRecorder(linked, async (recorder) =>
    recorder.ensureSaved(await recorder.capture(), { kind: "init", message: `Copy of ${target}`, target }),
  );
}

/** Makes a worktree in `typed`, a path from `repo.cwd`, on a new branch or with a detached HEAD. If that fails, none is left. */
export async function addWorktreeAt(
  repo: Repo,
  typed: string,
  target: State & { snapshot?: SnapshotRecord | undefined },
  { branch, addMore }: { branch?: string | undefined; addMore?: (() => Promise<void>) | undefined } = {},
): Promise<NewWorktree> {
  const folder = freeFolder(repo, typed);
  repo.progress("Making the worktree");
  await repo.git.run(["worktree add --quiet --detach", folder, await commitUnder(repo, target)]);
  try {
    const skipped = await withLinked(repo, folder, (linked) => addUncommittedWork(linked, target));
    await addMore?.();
    await warnOfIgnored(repo, folder);
    if (branch !== undefined)
      await withLinked(repo, folder, ({ git }) => git.run(["switch --quiet --no-track --create", branch]));
    const source = target.snapshot?.id;
    if (source) await withLinked(repo, folder, (linked) => saveAsCopy(linked, source));
    return { folder, skipped };
  } catch (error) {
    await repo.git.run(["worktree remove --force", folder], { accept: [128] });
    throw error;
  }
}
