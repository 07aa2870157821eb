// Where `restore` reads notes from: a session's folder, its ref, or a snapshot.
import { CheckpointError } from "../../errors.js";
import { isRegular } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { parentOf } from "../../os/paths.js";
import type { State } from "../../snapshots/files/state.js";
import type { Point } from "../../snapshots/timeline/points.js";
import { shellWord } from "../../text/words.js";
import { findSession } from "../catalog.js";
import { readNotes } from "../checkout.js";
import { Markdown } from "../documents/markdown.js";
import { readNoteFile } from "../folder.js";
import type { NotesPoint } from "../imported-point.js";
import { sessionHomes, stateFolder } from "../layout.js";
import { Notebook } from "../notes/notebook.js";
import { journalOf, kindOfFile, sessionAt, type Session } from "../session.js";
import type { Summarised } from "../../turns/recent.js";

/** Notes, where they came from, and the project as it was when they, and their review, were written. */
export interface Source {
  book: Notebook;
  description: string;
  savedAt: string | undefined;
  /** The snapshot that was taken with them. It may be another clone's. */
  savedIn?: string | undefined;
  /** Missing for notes that were never saved, whose time then says it. */
  summarised?: Summarised | undefined;
  /** Set if only the commit is known, and not the uncommitted work on top of it. */
  isCommitOnly?: boolean | undefined;
  then?: State | undefined;
  reviewed?: State | undefined;
  folderIsHere: boolean;
}

export async function notesAt(repo: Repo, session: Session, point: Point): Promise<Source> {
  const folder = await repo.objects.entryAt(point.tree, session.folder);
  const paths = [...(await repo.objects.files(folder?.oid)).keys()]
    .filter(kindOfFile)
    .map((name) => `${session.folder}/${name}`);
  const files = new Map<string, Buffer>();
  for (const path of [...paths, ...(session.index === undefined ? [] : [session.index])]) {
    const file = await repo.objects.fileAt(point.tree, path);
    if (file && isRegular(file.mode)) files.set(path, await repo.objects.content(file.oid));
  }
  if (files.size === 0) {
    throw new CheckpointError(
      "no-notes",
      `${point.id} holds no notes of ${session.id}`,
      `to get its files back, run \`git checkpoint rollback ${point.id}\``,
    );
  }
  const description = `${session.folder} in snapshot ${point.id}. No file was changed; \`git checkpoint rollback ${point.id}\` would bring the files back`;
  return {
    book: new Notebook(session, files),
    description,
    savedAt: point.snapshot?.time,
    then: point,
    reviewed: point,
    folderIsHere: false,
  };
}

export async function sessionOfPoint(repo: Repo, point: Point): Promise<Session | undefined> {
  const id = point.snapshot?.session;
  return id ? ((await findSession(repo, id)) ?? sessionAt(`${sessionHomes(repo)[0]}/${id}`)) : undefined;
}

export async function refuseToMix(repo: Repo, current: Session | undefined, asked: Session): Promise<void> {
  if (!current || current.folder === asked.folder) return;
  const { book } = await readNotes(repo, current);
  if (!book.has("context") && !book.has(journalOf(current))) return;
  const hint = `add --peek to read it anyway, or switch with \`git checkpoint use ${shellWord(asked.id)}\``;
  throw new CheckpointError(
    "other-session",
    `the current session, ${current.id}, has notes of its own, and ${asked.id} would mix with them`,
    hint,
  );
}

/** `_index.md` without a sprint's folder: an imported copy of it, or the file itself while no sprint is current. */
export async function indexAlone(repo: Repo, point: NotesPoint | undefined): Promise<Source | undefined> {
  const state = stateFolder(repo);
  const path = point?.copy?.index ?? (state === undefined || point ? undefined : `${state}/_index.md`);
  if (path === undefined) return undefined;
  const bytes = point ? await repo.objects.content(`${point.tree}:${path}`) : readNoteFile(repo, path);
  if (!bytes) return undefined;
  const id = Markdown.fromBytes(path, bytes).front.get("current_sprint_slug") ?? "";
  // The index may still name a sprint that another clone has closed.
  if (id !== "" && !point) return undefined;
  return {
    book: new Notebook(
      { id, folder: `${parentOf(path)}/sprints/${id}`, index: path },
      new Map([[path, bytes]]),
    ),
    description: point?.copy
      ? `${point.copy.file}, as imported. No file was changed; \`git checkpoint rollback ${point.id.slice(0, 12)} --notes\` would bring it back`
      : path,
    savedAt: point?.copy?.time,

    folderIsHere: false,
  };
}
