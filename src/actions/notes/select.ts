// `start` and `use`.
import { CheckpointError } from "../../errors.js";
import { makeFolder } from "../../git/files.js";
import type { Repo } from "../../git/repo.js";
import { resolveSession } from "../../sessions/catalog.js";
import { checkOut, notebookOf } from "../../sessions/checkout.js";
import { select, worktreeSession } from "../../sessions/current.js";
import { sameFolder } from "../../sessions/folder.js";
import { indexTemplate } from "../../sessions/index-file.js";
import { newSession } from "../../sessions/layout.js";
import type { Notebook } from "../../sessions/notebook.js";
import { strayPosition } from "../../sessions/position.js";
import type { SessionFacts } from "../../sessions/record.js";
import { noteFolderOf, type Session } from "../../sessions/session.js";
import { toUpdate } from "../../sessions/update.js";
import { writeGoal } from "../../sessions/write-notes.js";
import { addNoteFolder } from "../../snapshots/capture/note-folders.js";
import type { Recorder } from "../../snapshots/recorder.js";
import type { State } from "../../snapshots/state.js";
import { shellWord } from "../../text/words.js";
import { conversationOf, inRepo, type Options } from "../context.js";
import { recoverIndex } from "./moments.js";
import { captureWith, changeNotes, withNotesLock } from "./transaction.js";

export interface Selected {
  session: string | null;
  folder: string | null;
  /** The files that were written. */
  updated: string[];
}

/** Without a session, clears the slug. */
export function pointIndexAt(book: Notebook, session: Session | undefined): void {
  if (book.session.index !== undefined)
    book.ensure("index", indexTemplate).front.set("current_sprint_slug", session?.id ?? "");
}

/** What a session's ref says when notes are saved in this state. */
export function savedFacts({ head, branch }: State): (snapshot: string) => Partial<SessionFacts> {
  return (saved) => ({
    saved,
    savedAt: new Date().toISOString(),
    head: head ?? undefined,
    branch: branch ?? undefined,
  });
}

function warnIfOverridden(repo: Repo): void {
  if (repo.env.GIT_CHECKPOINT_SESSION) repo.warn("GIT_CHECKPOINT_SESSION is set, and overrides this choice");
}

function warnOfStrayPosition(repo: Repo, book: Notebook): void {
  const stray = strayPosition(book);
  if (stray) repo.warn(stray);
}

export function start(
  name: string,
  options: Options & { goal?: string | undefined } = {},
): Promise<Selected> {
  return inRepo(options, (repo) => {
    const session = newSession(repo, name);
    const conversation = conversationOf(repo, options);
    return withNotesLock(repo, async (recorder) => {
      const checkout = await checkOut(repo, session);
      if (checkout.record || checkout.onDisk.size > 0) {
        throw new CheckpointError(
          "session-exists",
          `session ${session.id} exists already`,
          `carry on with \`git checkpoint use ${shellWord(session.id)}\`, or pick another name`,
        );
      }
      const live = await captureWith(recorder, session);
      const book = await notebookOf(checkout);
      if (options.goal?.trim()) writeGoal(book, toUpdate({ goal: options.goal }));
      pointIndexAt(book, session);
      const label = { kind: "start", message: `Start ${session.id}`, session: session.id, conversation };
      const facts = (id: string): Partial<SessionFacts> => ({ ...savedFacts(live)(id), baseline: id });
      const { updated } = await changeNotes(recorder, live, {
        checkout,
        files: book.changes(),
        label,
        facts,
      });
      warnOfStrayPosition(repo, book);
      makeFolder(`${repo.root}/${session.folder}`);
      select(repo, session, conversation, "worktree");
      warnIfOverridden(repo);
      return { session: session.id, folder: session.folder, updated };
    });
  });
}

/** Brings the folder up to date with its ref, and with `slug` sets or clears the index's current sprint. */
export async function writeOut(
  recorder: Recorder,
  session: Session,
  slug: "set" | "clear" | "keep",
  conversation: string | undefined,
): Promise<string[]> {
  const checkout = await checkOut(recorder.repo, session);
  const book = await notebookOf(checkout);
  if (slug === "set") await recoverIndex(recorder, book, checkout.record);
  if (slug !== "keep") pointIndexAt(book, slug === "set" ? session : undefined);
  const files = book.changes();
  if (files.size === 0 && sameFolder(checkout.onDisk, checkout.merged)) return [];
  const label = {
    kind: "notes",
    message: slug === "clear" ? "Use no session" : `Bring in ${session.id}`,
    session: session.id,
    conversation,
  };
  const { updated } = await changeNotes(recorder, await captureWith(recorder, session), {
    checkout,
    files,
    label,
  });
  warnOfStrayPosition(recorder.repo, book);
  return updated;
}

/** Selects a session, and writes its folder out if it is missing or behind. `null` selects none. */
export function use(name: string | null, options: Options = {}): Promise<Selected> {
  return inRepo(options, async (repo) => {
    const session = name === null ? undefined : await resolveSession(repo, name);
    const conversation = conversationOf(repo, options);
    return withNotesLock(repo, async (recorder) => {
      const leaving = worktreeSession(repo);
      const written = session ?? (leaving?.index === undefined ? undefined : leaving);
      const updated = written
        ? await writeOut(recorder, written, session ? "set" : "clear", conversation)
        : [];
      if (session) addNoteFolder(repo, noteFolderOf(session));
      select(repo, session, conversation, "worktree");
      warnIfOverridden(repo);
      return { session: session?.id ?? null, folder: session?.folder ?? null, updated };
    });
  });
}
