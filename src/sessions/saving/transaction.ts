// Every change to notes goes the same way: snapshot, write the files, commit to the session's ref, snapshot again.
import { CheckpointError } from "../../errors.js";
import { userIdentity } from "../../git/identity.js";
import type { RefMove } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { notesLock, workFolder } from "../../git/side-paths.js";
import type { ObjectWriter } from "../../git/writer.js";
import { statIfPresent } from "../../os/files.js";
import { withLock } from "../../os/lock.js";
import { coveredBy, isWithin, pathsOf } from "../../os/paths.js";
import type { WorkingTree } from "../../snapshots/capture/capture.js";
import { addNoteFolder } from "../../snapshots/capture/note-folders.js";
import { newId } from "../../snapshots/format/ids.js";
import type { Label, SnapshotRecord } from "../../snapshots/format/snapshot.js";
import { withRecorder, type Recorder } from "../../snapshots/recorder.js";
import { mergedRangesAfter, readBookmark, writeBookmark, type Checkout } from "../checkout.js";
import { readNoteFile, sameFolder, type Folder } from "../folder.js";
import { stateWhenWritten } from "../reading/project-changes.js";
import { recordMessage, type SessionFacts } from "../record.js";
import { kindOfFile, noteFolderOf, sessionRef, SESSIONS_HOME, type Session } from "../session.js";
import { refuseOtherSpelling } from "../spelling.js";
import { excludeSessions } from "./exclude.js";
import { checkWritable, editsBetween, writeFiles, type FileEdit } from "./write-files.js";

/**
 * Runs `job` with the timeline lock and then the notes lock. Sessions need their own, because all worktrees share
 * them.
 */
export function withNotesLock<T>(repo: Repo, job: (recorder: Recorder) => Promise<T>): Promise<T> {
  const onWait = (): void => repo.progress("Waiting for another worktree");
  return withRecorder(repo, (recorder) => withLock(notesLock(repo), { onWait }, () => job(recorder)));
}

export async function captureWith(recorder: Recorder, ...sessions: Session[]): Promise<WorkingTree> {
  for (const session of sessions) {
    checkWritable(recorder.repo, session.folder);
    await refuseOtherSpelling(recorder.repo, session);
    addNoteFolder(recorder.repo, noteFolderOf(session));
  }
  return recorder.capture();
}

export interface NotesChange {
  checkout: Checkout;
  /** New bytes, by path from the top of the worktree: files of the folder, and the index. `undefined` removes one. */
  files: ReadonlyMap<string, Buffer | undefined>;
  label: Pick<Label, "name" | "session" | "conversation"> & {
    kind: "start" | "notes" | "review" | "handoff";
    message: string;
  };
  /** What to say on the session's ref, given the id of the snapshot that follows. Without it, no commit is added for `files`. */
  facts?: ((snapshot: string) => Partial<SessionFacts>) | undefined;
  /** The kind of that commit, if not the snapshot's. */
  kind?: string | undefined;
}

export interface NotesOutcome {
  before: SnapshotRecord;
  after: SnapshotRecord;
  working: WorkingTree;
  updated: string[];
}

export function factsOf({ record, session }: Checkout, head: string | null): SessionFacts {
  const fresh = { origin: newId() + newId(), baseline: head ?? undefined };
  return { ...(record?.facts ?? fresh), session: session.id, folder: session.folder };
}

export async function commitNotes(
  writer: ObjectWriter,
  checkout: Checkout,
  folder: Folder,
  parent: string | undefined,
  message: string,
): Promise<string> {
  const tree = await checkout.contents.store(writer, folder, checkout.recorded);
  return writer.addCommit({
    tree,
    parents: parent ? [parent] : [],
    author: userIdentity(writer.repo),
    message,
  });
}

function plannedFiles(repo: Repo, { checkout, files }: NotesChange): { folder: Folder; edits: FileEdit[] } {
  const { session, contents, onDisk, merged } = checkout;
  const folder = new Map(merged);
  const outside: FileEdit[] = [];
  for (const [path, bytes] of files) {
    const name = path.slice(session.folder.length + 1);
    const old = isWithin(path, session.folder) ? undefined : readNoteFile(repo, path);
    if (!bytes) folder.delete(name);
    else if (isWithin(path, session.folder)) folder.set(name, contents.add(bytes, folder.get(name)?.mode));
    else outside.push({ path, from: old && contents.add(old), to: contents.add(bytes) });
  }
  return { folder, edits: [...editsBetween(session.folder, onDisk, folder), ...outside] };
}

export function checkEdits(repo: Repo, working: WorkingTree, edits: readonly FileEdit[]): void {
  const skipped = new Set(pathsOf(working.details.skipped));
  for (const { path, from } of edits) {
    checkWritable(repo, path);
    if (from && coveredBy(path, skipped)) {
      const hint =
        "see why with `git checkpoint save --json`; checkpoint.exclude or a size limit may cover it";
      throw new CheckpointError("not-saved", `${path} cannot be snapshotted, so it is not overwritten`, hint);
    }
  }
}

const reviewIn = (folder: Folder): Folder =>
  new Map([...folder].filter(([path]) => kindOfFile(path) === "review"));

/**
 * The last known state of the project from before a review was written by hand, which may be long before the save
 * that finds it.
 */
async function beforeHandReview(
  repo: Repo,
  checkout: Checkout,
  working: WorkingTree,
): Promise<string | undefined> {
  const { record, session, onDisk } = checkout;
  const [name] = reviewIn(onDisk).keys();
  if (record || name === undefined) return record?.facts.saved;
  const written = statIfPresent(`${repo.root}/${session.folder}/${name}`)?.mtimeMs;
  return (await stateWhenWritten(repo, working, written))?.head ?? undefined;
}

/**
 * Writes a change to the notes and records it. Callers ask `requireTrust` first, because notes from others may be
 * held for review.
 */
export async function changeNotes(
  recorder: Recorder,
  working: WorkingTree,
  change: NotesChange,
): Promise<NotesOutcome> {
  const { repo, writer } = recorder;
  const { checkout, label } = change;
  const { session, record, recorded, merged } = checkout;
  const { folder, edits } = plannedFiles(repo, change);
  checkEdits(repo, working, edits);
  const before = await recorder.ensureSaved(working, {
    ...label,
    kind: "safety",
    name: undefined,
    message: `Before: ${label.message}`,
  });
  if (isWithin(session.folder, SESSIONS_HOME))
    await excludeSessions(repo, await repo.objects.treeOf(working.head));
  await writeFiles(checkout.contents, edits, workFolder(repo));

  const id = newId();
  const facts = factsOf(checkout, working.head);
  let tip = record?.commit.oid;
  // Edits by hand get a commit of their own, so that the next one holds exactly what this change did.
  if (!sameFolder(merged, recorded)) {
    if (!sameFolder(reviewIn(merged), reviewIn(recorded)))
      facts.reviewed = (await beforeHandReview(repo, checkout, working)) ?? id;
    tip = await commitNotes(
      writer,
      checkout,
      merged,
      tip,
      recordMessage("edit", "Record edits made by hand", facts),
    );
  }
  if (change.facts) {
    Object.assign(facts, change.facts(id));
    tip = await commitNotes(
      writer,
      checkout,
      folder,
      tip,
      recordMessage(change.kind ?? label.kind, label.message, facts),
    );
  }
  const moves: RefMove[] =
    tip === record?.commit.oid ? [] : [{ ref: sessionRef(session.id), from: record?.commit.oid, to: tip }];
  const result = await recorder.capture({ paths: pathsOf(edits), others: "unchanged" });
  const after = await recorder.publish(result, { ...label, id }, moves);

  const known = { ...readBookmark(repo, session).snapshots, [id]: after.commit };
  const snapshots = Object.fromEntries(
    Object.entries(known).filter(([snapshot]) =>
      [facts.baseline, facts.saved, facts.reviewed].includes(snapshot),
    ),
  );
  writeBookmark(repo, session, { matched: tip, snapshots, intakes: mergedRangesAfter(checkout) });
  return { before, after, working: result, updated: pathsOf(edits).sort() };
}
