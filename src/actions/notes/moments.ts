// The moments that notes refer to, and what has changed in the project since.
import { isWithinAny } from "../../git/paths.js";
import type { Repo } from "../../git/repo.js";
import type { TreeChange } from "../../git/trees.js";
import type { Artifact } from "../../sessions/artifacts.js";
import { readBookmark } from "../../sessions/checkout.js";
import { noteFolderOf, type Session } from "../../sessions/session.js";
import { noteFolders } from "../../snapshots/capture/note-folders.js";
import { noDetails } from "../../snapshots/details.js";
import { ID_LENGTH, parseSnapshot } from "../../snapshots/format.js";
import { changesBetween } from "../../snapshots/history.js";
import { findRenames } from "../../snapshots/patch.js";
import { findById } from "../../snapshots/points.js";
import type { Recorder } from "../../snapshots/recorder.js";
import { stateOf, treeOfCommit, type State } from "../../snapshots/state.js";

export async function stateOfCommit(repo: Repo, head: string | null): Promise<State> {
  return { tree: await treeOfCommit(repo, head), details: noDetails(), head, branch: null };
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
      const record =
        (isWhole && parseSnapshot(hinted)) || (await findById(repo, await recorder.timeline(), name));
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
): Promise<TreeChange[]> {
  const notes = [...noteFolders(repo), ...(session ? [noteFolderOf(session)] : [])];
  return (await changesBetween(repo, from, to)).filter(({ path }) => !isWithinAny(path, notes));
}

export async function artifactsOf({ writer }: Recorder, changes: readonly TreeChange[]): Promise<Artifact[]> {
  const renames = await findRenames(writer, changes);
  const origins = new Map([...renames].map(([from, to]) => [to, from]));
  return changes.flatMap(({ path, before, after }): Artifact | [] => {
    if (origins.has(path)) return { tag: "Moved", path, from: origins.get(path) };
    return renames.has(path) ? [] : { tag: !before ? "Created" : after ? "Modified" : "Deleted", path };
  });
}
