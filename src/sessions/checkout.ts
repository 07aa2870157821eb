// A session as this worktree has it: the folder on disk, brought together with what its ref holds.
import { CheckpointError } from "../errors.js";
import { escapeRefName } from "../git/ref-names.js";
import type { Repo } from "../git/repo.js";
import type { ContentOf, SideFile } from "../git/side-file.js";
import { namesIn } from "../os/files.js";
import { bookmarkFiles } from "./bookmarks.js";
import { isFolder, latestRecord, readRecord } from "./catalog.js";
import { Contents, readFolder, readNoteFile, sameFolder, withModesOf, type Folder } from "./folder.js";
import { Notebook } from "./notes/notebook.js";
import type { SessionRecord } from "./record.js";
import { findLaterVersion, findVersion, withMergedRanges, type MergedRange } from "./saving/rewind.js";
import { kindOfFile, type Session } from "./session.js";

/** What one worktree remembers about a session. */
export type Bookmark = ContentOf<ReturnType<typeof bookmarkFiles.file>>;

const bookmarkFile = (id: string): SideFile<Bookmark> => bookmarkFiles.file(escapeRefName(id));

export const readBookmark = (repo: Repo, session: Session): Bookmark =>
  bookmarkFile(session.id).read(repo) ?? {};

/** What is not given stays. */
export function writeBookmark(repo: Repo, session: Session, bookmark: Bookmark): void {
  bookmarkFile(session.id).write(repo, { ...readBookmark(repo, session), ...bookmark });
}

export interface Checkout {
  session: Session;
  contents: Contents;
  /** The latest commit of the session's ref, and its files. */
  record: SessionRecord | undefined;
  recorded: Folder;
  onDisk: Folder;
  /** What the folder holds once both are merged. */
  merged: Folder;
  /** The commit that the folder's own edits were made on. */
  base: SessionRecord | undefined;
}

/** For the bookmark, once the folder holds what was merged. */
export function mergedRangesAfter({ contents, session, base, record }: Checkout): MergedRange[] {
  const intakes = readBookmark(contents.repo, session).intakes ?? [];
  if (!base || !record || base.commit.oid === record.commit.oid) return intakes;
  return [...intakes, [base.commit.oid, record.commit.oid]];
}

async function recordOf(repo: Repo, session: Session): Promise<SessionRecord | undefined> {
  const record = await latestRecord(repo, session.id);
  if (!record || record.facts.folder === session.folder || !isFolder(repo, record.facts.folder))
    return record;
  throw new CheckpointError(
    "session-clash",
    `${session.folder} has the same name as the session in ${record.facts.folder}`,
    "rename one of the two folders",
  );
}

export async function checkOut(
  repo: Repo,
  session: Session,
  contents = new Contents(repo),
): Promise<Checkout> {
  const record = await recordOf(repo, session);
  const recorded = await repo.objects.files(record?.commit.tree);
  const onDisk = withModesOf(recorded, readFolder(contents, session.folder));
  const found = { session, contents, record, recorded, onDisk, base: record };
  // An empty folder counts as missing, as after `git clean`, and not as a deletion of every note.
  if (onDisk.size === 0) return { ...found, merged: new Map(recorded) };
  if (!record || sameFolder(onDisk, recorded)) return { ...found, merged: new Map(onDisk) };
  const { matched, intakes = [] } = readBookmark(repo, session);
  const known = matched === undefined ? undefined : await readRecord(repo, matched);
  // Without a bookmark, as when `git checkout` brought the folder, its base is found by content.
  const base =
    known?.facts.origin === record.facts.origin
      ? ((await findLaterVersion(repo, known.commit.oid, record.commit.oid, onDisk)) ?? known)
      : await findVersion(repo, record.commit.oid, onDisk);
  const own = base ? await withMergedRanges(contents, onDisk, base, intakes) : onDisk;
  if (base?.commit.oid === record.commit.oid) return { ...found, merged: new Map(own) };
  const { mergeFolders } = await import("./merge/folders.js");
  return {
    ...found,
    base,
    merged: await mergeFolders(contents, await repo.objects.files(base?.commit.tree), own, recorded),
  };
}

function withIndex(repo: Repo, session: Session, files: Map<string, Buffer>): Notebook {
  const index = session.index === undefined ? undefined : readNoteFile(repo, session.index);
  return new Notebook(session, index ? files.set(session.index!, index) : files);
}

export async function notebookOf({ session, contents, merged }: Checkout): Promise<Notebook> {
  const files = new Map<string, Buffer>();
  for (const [path, entry] of merged)
    if (kindOfFile(path)) files.set(`${session.folder}/${path}`, await contents.read(entry));
  return withIndex(contents.repo, session, files);
}

export interface Reading {
  book: Notebook;
  record: SessionRecord | undefined;
  /** The folder is missing, so the notes come from the ref alone. */
  fromRef: boolean;
}

/** The notes as a save would find them. Reads no artifact unless it has to merge, and writes nothing. */
export async function readNotes(repo: Repo, session: Session): Promise<Reading> {
  const record = await recordOf(repo, session);
  const paths = namesIn(`${repo.root}/${session.folder}`)
    .filter(kindOfFile)
    .map((name) => `${session.folder}/${name}`);
  if (record && (paths.length === 0 || readBookmark(repo, session).matched !== record.commit.oid)) {
    const checkout = await checkOut(repo, session);
    return {
      book: await notebookOf(checkout),
      record,
      fromRef: checkout.onDisk.size === 0 && checkout.recorded.size > 0,
    };
  }
  return {
    book: withIndex(repo, session, new Map(paths.map((path) => [path, readNoteFile(repo, path)!]))),
    record,
    fromRef: false,
  };
}

/** For a folder that has been put back as it was. The commit that it matches is then found by content. */
export function forgetBookmark(repo: Repo, id: string): void {
  bookmarkFile(id).remove(repo);
}
