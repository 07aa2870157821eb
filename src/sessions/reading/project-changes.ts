// Finds the project as it was when notes were written, and what has changed in it since.
import { isRegular, sameEntry } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import type { TreeChange } from "../../git/trees.js";
import { readIfPresent, statIfPresent } from "../../os/files.js";
import { escapesWorktree, isWithinAny } from "../../os/paths.js";
import { noteFolders } from "../../snapshots/capture/note-folders.js";
import { changesBetween } from "../../snapshots/files/diff.js";
import { findRenames, type ShownChange } from "../../snapshots/files/render.js";
import { stateOf, stateOfCommit, type State } from "../../snapshots/files/state.js";
import { shownChanges } from "../../snapshots/files/summary.js";
import { ID_LENGTH } from "../../snapshots/format/ids.js";
import { parseSnapshot } from "../../snapshots/format/snapshot.js";
import type { Recorder } from "../../snapshots/recorder.js";
import { findById } from "../../snapshots/timeline/points.js";
import { readBookmark } from "../checkout.js";
import { listedAsCreated, type Artifact } from "../notes/artifacts.js";
import type { Notebook } from "../notes/notebook.js";
import type { SessionRecord } from "../record.js";
import { noteFolderOf, type Session } from "../session.js";

/**
 * The project as it was when a note without a save was written by hand: the last commit from before the file
 * changed.
 */
export async function stateWhenWritten(
  repo: Repo,
  working: State,
  time: number | undefined,
): Promise<State | undefined> {
  if (time === undefined || working.head === null) return undefined;
  const [head] = await repo.git.lines([
    "rev-list -n1",
    `--min-age=${Math.floor(time / 1000)}`,
    working.head,
    "--",
  ]);
  return head === undefined ? undefined : { ...(await stateOfCommit(repo, head)), branch: working.branch };
}

/**
 * For a note that is as HEAD has it, the commit that last changed it: the file's own time is only that of a clone
 * or a checkout. That commit is not known where a shallow clone's history ends.
 */
export async function whenCommitted(
  repo: Repo,
  working: State,
  path: string,
): Promise<{ time: number | undefined; state: State | undefined } | undefined> {
  const committed = await repo.objects.fileAt(await repo.objects.treeOf(working.head), path);
  if (!committed || !sameEntry(committed, await repo.objects.fileAt(working.tree, path))) return undefined;
  const args = ["rev-list -n1", working.head!, "--", path];
  const [[line = ""], shallow] = [await repo.git.lines(args), readIfPresent(`${repo.commonDir}/shallow`)];
  const commit = await repo.objects.commit(line);
  if (!commit || shallow?.includes(commit.oid)) return { time: undefined, state: undefined };
  return {
    time: commit.time * 1000,
    state: { ...(await stateOfCommit(repo, commit.oid)), branch: working.branch },
  };
}

/** The first of these snapshot ids or commits that this repository has. */
export async function firstKnown(
  recorder: Recorder,
  session: Session,
  ...names: (string | undefined)[]
): Promise<State | undefined> {
  const { repo } = recorder;
  for (const name of names) {
    if (name?.length === ID_LENGTH) {
      const hinted = await repo.objects.commit(readBookmark(repo, session).snapshots?.[name] ?? "");
      const isWhole = hinted && (await repo.objects.read(hinted.tree));
      const record = (isWhole && parseSnapshot(hinted)) || (await findById(await recorder.timeline(), name));
      if (record) return stateOf(repo, record);
    } else if (name && /^[0-9a-f]+$/.test(name) && (await repo.objects.commit(name)))
      return stateOfCommit(repo, name);
  }
  return undefined;
}

export async function projectChanges(
  repo: Repo,
  from: State,
  to: State,
  session?: Session,
): Promise<ShownChange[]> {
  const notes = [...noteFolders(repo), ...(session ? [noteFolderOf(session)] : [])];
  return shownChanges(await changesBetween(repo, from, to, (path) => !isWithinAny(path, notes)));
}

export async function artifactsOf({ writer }: Recorder, changes: readonly TreeChange[]): Promise<Artifact[]> {
  const renames = await findRenames(writer, changes);
  const origins = new Map([...renames].map(([from, to]) => [to, from]));
  return changes.flatMap(({ path, before, after }): Artifact | [] => {
    if (origins.has(path)) return { tag: "Moved", path, from: origins.get(path) };
    return renames.has(path) ? [] : { tag: !before ? "Created" : after ? "Modified" : "Deleted", path };
  });
}

/**
 * Files that were created and deleted again, which no comparison with the baseline shows. An entry can also name
 * something that never was a file here, such as another worktree's, so only those that this one had count.
 */
export async function deletedAgain(recorder: Recorder, book: Notebook): Promise<Artifact[]> {
  const { repo } = recorder;
  const absent = listedAsCreated(book.open("context")).filter(
    (path) => !escapesWorktree(path) && path.length <= 250 && !statIfPresent(`${repo.root}/${path}`),
  );
  const deleted = new Set<string>();
  for (const id of absent.length > 0 ? Object.keys(readBookmark(repo, book.session).snapshots ?? {}) : []) {
    const then = await firstKnown(recorder, book.session, id);
    for (const path of absent) if (await repo.objects.entryAt(then?.tree, path)) deleted.add(path);
  }
  return [...deleted].map((path) => ({ tag: "Deleted", path }));
}

/**
 * Restores a missing `_index.md`, as after `git clean -xdf`. It comes from a snapshot, because a session's ref does
 * not hold it.
 */
export async function recoverIndex(
  recorder: Recorder,
  book: Notebook,
  record: SessionRecord | undefined,
): Promise<void> {
  const { repo } = recorder;
  const { session } = book;
  if (session.index === undefined || book.has("index") || !record) return;
  const { tip } = await recorder.timeline();
  const file =
    (tip && (await repo.objects.fileAt((await stateOf(repo, tip)).tree, session.index))) ??
    (await repo.objects.fileAt(
      (await firstKnown(recorder, session, record.facts.saved))?.tree,
      session.index,
    ));
  if (file && isRegular(file.mode)) book.recover("index", await repo.objects.content(file.oid));
}
