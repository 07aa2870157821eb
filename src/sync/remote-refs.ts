// Where this clone records what a remote has. The user's own refs/remotes are not used for that.
import { escapeRefName } from "../git/ref-names.js";
import type { RefMove } from "../git/refs.js";

export const BRANCH_REFS = "refs/heads/";

export const remoteRefs = (remote: string): string => `refs/checkpoint/remotes/${escapeRefName(remote)}/`;

/** The record of a ref, or of a namespace, given by its name on the remote. */
export const fetchedRef = (remote: string, ref: string): string =>
  remoteRefs(remote) + ref.replace(/^refs\/(checkpoint\/)?/, "");

export const fetchedBranchRef = (remote: string, branch: string): string =>
  fetchedRef(remote, BRANCH_REFS + branch);

/** Where the record of a session's ref goes once the remote has deleted it. */
export const deletedRef = (record: string): string =>
  record.replace(/^(refs\/checkpoint\/remotes\/[^/]+\/)sessions\//, "$1deleted/");

/** The moves that forget these records. That a session was deleted is remembered. */
export const forgetting = (recorded: ReadonlyMap<string, string>, refs: readonly string[]): RefMove[] =>
  refs.flatMap((ref) => [
    { ref, from: recorded.get(ref), to: undefined },
    ...(deletedRef(ref) === ref
      ? []
      : [{ ref: deletedRef(ref), from: recorded.get(deletedRef(ref)), to: recorded.get(ref) }]),
  ]);

/** The name that a branch, or a remote-tracking one, has on the remote. */
export const branchOnRemote = (ref: string): string => ref.replace(/^refs\/remotes\/[^/]+\//, BRANCH_REFS);
