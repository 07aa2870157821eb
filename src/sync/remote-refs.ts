// Where this clone records what a remote has. The user's own refs/remotes are not used for that.
import { escapeRefName } from "../git/ref-names.js";

export const BRANCH_REFS = "refs/heads/";

export const remoteRefs = (remote: string): string => `refs/checkpoint/remotes/${escapeRefName(remote)}/`;

/** The record of a ref, or of a namespace, given by its name on the remote. */
export const fetchedRef = (remote: string, ref: string): string =>
  remoteRefs(remote) + ref.replace(/^refs\/(checkpoint\/)?/, "");

export const fetchedBranchRef = (remote: string, branch: string): string =>
  fetchedRef(remote, BRANCH_REFS + branch);
