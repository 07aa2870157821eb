import { CheckpointError } from "../../errors.js";
import type { Repo } from "../../git/repo.js";
import type { ObjectWriter } from "../../git/writer.js";
import type { Recorder } from "../../snapshots/recorder.js";

/** A ref that was fetched. */
export interface FetchedRef {
  remote: string;
  /** Its name here and on the remote, and the id that the name spells. */
  ref: string;
  id: string;
  theirs: string;
  ours: string | undefined;
}

/** How one kind of ref is pulled. The steps are in the order in which they run. */
export interface RefKind {
  namespace: string;
  /** Throws to refuse what is new. It writes nothing. */
  check(repo: Repo, arrival: FetchedRef): Promise<void>;
  /** Commits to the local ref whatever belongs there before it moves. */
  prepare?(recorder: Recorder, arrival: FetchedRef, conversation: string | undefined): Promise<void>;
  /** Joins two commits that have diverged, alike in every clone. */
  merge(writer: ObjectWriter, ours: string, theirs: string): Promise<string>;
  /** Brings the worktree up to date with the ref, whether that moved or not. */
  settle?(recorder: Recorder, arrival: FetchedRef, conversation: string | undefined): Promise<void>;
  /** The files of a commit that are held in two versions. */
  conflicts(repo: Repo, commit: string): Promise<string[]>;
}

export function otherOrigin({ id, remote }: FetchedRef, hint: string): CheckpointError {
  const message = `${id} on ${remote} was started separately from the ${id} here, so the two are not merged`;
  return new CheckpointError("different-origin", message, hint);
}
