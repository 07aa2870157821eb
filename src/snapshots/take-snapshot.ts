// Takes one snapshot of the files as they are. Saves, hooks, `run` and `watch` all come through here.
import type { WorkingTree } from "./capture/capture.js";
import { addNoteFolder } from "./capture/note-folders.js";
import { warnOfNewSkips } from "./files/skip-reasons.js";
import type { Details, Skipped } from "./format/details.js";
import type { SnapshotId } from "./format/ids.js";
import type { Label, SnapshotRecord } from "./format/snapshot.js";
import type { Recorder } from "./recorder.js";

/** On whose behalf a snapshot is taken. */
export interface Caller {
  session?: string | undefined;
  /** The folder of that session's notes, which is saved even if it is ignored. */
  noteFolder?: string | undefined;
  conversation?: string | undefined;
}

export interface SnapshotRequest {
  caller: Caller;
  label: Label & { id?: SnapshotId | undefined };
  /** Adds nothing if the latest snapshot is the same in this respect. Without it, one is always added. */
  unlessSame?: "everything" | "files" | undefined;
  /** The files, if they have been captured already. Default: a scan of the whole tree. */
  working?: WorkingTree | undefined;
  /** What to record besides the files. */
  details?: Partial<Details> | undefined;
}

export interface Taken {
  /** The new snapshot, or else the latest one. */
  snapshot: SnapshotRecord;
  created: boolean;
  working: WorkingTree;
}

export async function takeSnapshot(recorder: Recorder, request: SnapshotRequest): Promise<Taken> {
  const { repo } = recorder;
  const { session, noteFolder, conversation } = request.caller;
  if (noteFolder !== undefined) addNoteFolder(repo, noteFolder);
  const working = request.working ?? (await recorder.capture());
  await warnOfNewSkips(repo, working, await recorder.previous());
  const same = request.unlessSame && (await recorder.unchangedSince(working, request.unlessSame));
  if (same) return { snapshot: same, created: false, working };
  const described = { ...working, details: { ...working.details, ...request.details } };
  const snapshot = await recorder.publish(described, { session, conversation, ...request.label });
  return { snapshot, created: true, working };
}

export interface SaveResult {
  /** The new snapshot, or the latest one if nothing had changed. */
  id: string;
  commit: string;
  created: boolean;
  skipped: Skipped[];
  session: string | null;
}
