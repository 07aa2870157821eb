import { CheckpointError } from "../../errors.js";
import { emptyTree } from "../../git/hash.js";
import { Mode, type Entry } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { diffTrees, editTree, fileAt, type TreeEdits } from "../../git/trees.js";
import type { ObjectWriter } from "../../git/writer.js";
import {
  blobsOf,
  DETAILS_FILE,
  formatDetails,
  noDetails,
  parseDetails,
  type Details,
  type PathEntry,
} from "../format/details.js";
import type { SnapshotRecord } from "../format/snapshot.js";

/** The working tree at one moment: a stored snapshot, an ordinary commit, or the files right now. */
export interface State {
  tree: string;
  details: Details;
  head: string | null;
  branch: string | null;
  /** Set for the files right now. A snapshot's are read from the backup. */
  ignoredFiles?: ReadonlyMap<string, PathEntry & { permissions: number }> | undefined;
}

const warnedOfLoss = new WeakSet<Repo>();

/** Whether a snapshot's details are gone, as after a tool has rewritten the history of every ref. */
export async function areDetailsLost(repo: Repo, tree: string | undefined): Promise<boolean> {
  return (
    tree !== undefined &&
    (await repo.objects.tree(tree).then(
      () => false,
      (error: unknown) => {
        if (error instanceof CheckpointError && error.code === "missing-object") return true;
        throw error;
      },
    ))
  );
}

export const LOST_DETAILS =
  "have lost their details (prompts, staged state, permissions), as after `git filter-repo`; their files are still there";

export async function readDetails(repo: Repo, tree: string | undefined): Promise<Details> {
  if (await areDetailsLost(repo, tree)) {
    if (!warnedOfLoss.has(repo)) repo.warn(`some snapshots ${LOST_DETAILS}`);
    warnedOfLoss.add(repo);
    return noDetails();
  }
  const file = await fileAt(repo.objects, tree, DETAILS_FILE);
  return file ? parseDetails((await repo.objects.content(file.oid)).toString()) : noDetails();
}

export async function writeDetails(writer: ObjectWriter, details: Details): Promise<string | undefined> {
  const text = formatDetails(details);
  if (text === undefined) return undefined;
  const files: TreeEdits = new Map(
    [...blobsOf(details)].map((oid) => [`blobs/${oid}`, { mode: Mode.file, oid }]),
  );
  files.set(DETAILS_FILE, { mode: Mode.file, oid: writer.add("blob", Buffer.from(text)) });
  return editTree(writer, undefined, files);
}

export async function stateOf(repo: Repo, record: SnapshotRecord): Promise<State> {
  return {
    tree: record.tree,
    details: await readDetails(repo, record.details),
    head: record.head,
    branch: record.branch,
  };
}

export async function treeOfCommit(repo: Repo, commit: string | null): Promise<string> {
  return (commit === null ? undefined : (await repo.objects.commit(commit))?.tree) ?? emptyTree(repo.hash);
}

/** The files whose bytes are stored exactly. Every other file is clean, and returns as a checkout writes it. */
export async function exactFiles(repo: Repo, state: State): Promise<Map<string, Entry>> {
  const exact = new Map<string, Entry>();
  for (const { path, before, after } of await diffTrees(
    repo.objects,
    await treeOfCommit(repo, state.head),
    state.tree,
  )) {
    if (after && after.oid !== before?.oid && after.mode !== Mode.submodule) exact.set(path, after);
  }
  for (const { path, oid } of state.details.raw) {
    exact.set(path, { mode: (await fileAt(repo.objects, state.tree, path))?.mode ?? Mode.file, oid });
  }
  for (const { path, mode, oid } of [...state.details.aside, ...state.details.touched]) {
    if (mode !== undefined && oid !== undefined) exact.set(path, { mode, oid });
  }
  return exact;
}

/** Equal for two states that say the same about the files, outside their trees. */
export function fingerprint({ details }: State, keep: (path: string) => boolean = () => true): string {
  const lists = [details.raw, details.aside, details.private, details.skipped, details.nested];
  return JSON.stringify([details.ignored, lists.map((list) => list.filter((entry) => keep(entry.path)))]);
}

export async function stateOfCommit(repo: Repo, head: string | null): Promise<State> {
  return { tree: await treeOfCommit(repo, head), details: noDetails(), head, branch: null };
}
