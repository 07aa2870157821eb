import { CheckpointError } from "../../errors.js";
import { Mode, type CommitId } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import type { TreeEdits } from "../../git/trees.js";
import type { ObjectWriter } from "../../git/writer.js";
import {
  blobsOf,
  DETAILS_FILE,
  formatDetails,
  noDetails,
  parseDetails,
  type Details,
} from "../format/details.js";
import type { SnapshotRecord } from "../format/snapshot.js";
import { EMPTY_SET, type IgnoredSet } from "../ignored/store.js";

/** The working tree at one moment: a stored snapshot, an ordinary commit, or the files right now. */
export interface State {
  tree: string;
  details: Details;
  head: CommitId | null;
  branch: string | null;
  /** A commit says nothing of untracked files. */
  isCommit?: true;
  /** Set if a rule that was not recorded may have hidden files that are older than this. */
  unsureBeforeMs?: number | undefined;
  /** For the files right now, which a preview does not store: the ignored ones, and each nested repository by its path. */
  ignoredSet?: IgnoredSet | undefined;
  nestedStates?: ReadonlyMap<string, State>;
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
  "have lost their details and perhaps files, as after `git filter-repo`; `git checkpoint recover` brings them back from the backup";

export async function readDetails(repo: Repo, tree: string | undefined): Promise<Details> {
  if (await areDetailsLost(repo, tree)) {
    if (!warnedOfLoss.has(repo)) repo.warn(`some snapshots ${LOST_DETAILS}`);
    warnedOfLoss.add(repo);
    return noDetails();
  }
  const file = await repo.objects.fileAt(tree, DETAILS_FILE);
  return file ? parseDetails((await repo.objects.content(file.oid)).toString()) : noDetails();
}

export async function writeDetails(writer: ObjectWriter, details: Details): Promise<string | undefined> {
  const text = formatDetails(details);
  if (text === undefined) return undefined;
  const files: TreeEdits = new Map(
    [...blobsOf(details)].map((oid) => [`blobs/${oid}`, { mode: Mode.file, oid }]),
  );
  files.set(DETAILS_FILE, { mode: Mode.file, oid: writer.add("blob", Buffer.from(text)) });
  return writer.editTree(undefined, files);
}

export async function stateOf(repo: Repo, record: SnapshotRecord): Promise<State> {
  return {
    tree: record.tree,
    details: await readDetails(repo, record.details),
    head: record.head,
    branch: record.branch,
    unsureBeforeMs: record.unsureBeforeMs,
  };
}

/** Equal for two states that say the same about the files, outside their trees. */
export function fingerprint({ details }: State): string {
  const { ignored = EMPTY_SET, raw, aside, skipped, stamps, nested, ignoredRules } = details;
  return JSON.stringify([ignored, raw, aside, details.private, skipped, stamps, nested, ignoredRules]);
}

export async function stateOfCommit(repo: Repo, head: CommitId | null): Promise<State> {
  return { tree: await repo.objects.treeOf(head), details: noDetails(), head, branch: null, isCommit: true };
}
