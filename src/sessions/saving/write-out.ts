// Brings a session's folder, and the index that names it, up to date with its ref.
import type { Repo } from "../../git/repo.js";
import type { Recorder } from "../../snapshots/recorder.js";
import type { State } from "../../snapshots/files/state.js";
import { checkOut, notebookOf } from "../checkout.js";
import { sameFolder } from "../folder.js";
import { indexTemplate } from "../notes/index-file.js";
import type { Notebook } from "../notes/notebook.js";
import { followPointers } from "../notes/pointers.js";
import { describeIndexMismatch, followLog } from "../notes/position.js";
import { recoverIndex } from "../reading/project-changes.js";
import type { SessionFacts } from "../record.js";
import type { Session } from "../session.js";
import { captureWith, changeNotes, type NotesChange } from "./transaction.js";

/** Makes the session the current sprint in `_index.md`. Without a session, none is current. */
export function pointIndexAt(book: Notebook, session: Session | undefined): void {
  if (book.session.index !== undefined)
    book.ensure("index", indexTemplate).front.set("current_sprint_slug", session?.id ?? "");
}

/** What a session's ref says when notes are saved in this state. */
export function savedFacts({ head, branch }: State): (snapshot: string) => Partial<SessionFacts> {
  return (saved) => ({
    saved,
    savedAt: new Date().toISOString(),
    summarised: undefined,
    head: head ?? undefined,
    branch: branch ?? undefined,
  });
}

export function warnOfStrayPosition(repo: Repo, book: Notebook, except?: string): void {
  const stray = describeIndexMismatch(book, except);
  if (stray) repo.warn(stray);
}

/**
 * Plans the writes that bring a folder up to date with its ref. With `slug`, it also sets or clears the index's
 * current sprint. `follow` sets it, along with the stage, path and next action that its log gives.
 */
export async function planWriteOut(
  recorder: Recorder,
  session: Session,
  slug: "set" | "follow" | "clear" | "keep",
  conversation: string | undefined,
): Promise<WriteOut | undefined> {
  const checkout = await checkOut(recorder.repo, session);
  const book = await notebookOf(checkout);
  const selects = slug === "set" || slug === "follow";
  if (selects) await recoverIndex(recorder, book, checkout.record);
  const wasCurrent = selects && book.open("index")?.front.get("current_sprint_slug") === session.id;
  if (slug !== "keep") pointIndexAt(book, selects ? session : undefined);
  if (slug === "follow" && session.index !== undefined) followLog(book, book);
  else if (selects && !wasCurrent) followPointers(book, book);
  const files = book.changes();
  if (files.size === 0 && sameFolder(checkout.onDisk, checkout.merged)) return undefined;
  const label = {
    kind: "notes" as const,
    message: slug === "clear" ? "Use no session" : `Bring in ${session.id}`,
    session: session.id,
    conversation,
  };
  return { checkout, files, label, book };
}

export interface WriteOut extends NotesChange {
  book: Notebook;
}

/** Applies that plan, and resolves to the files that it wrote. */
export async function writeOut(recorder: Recorder, plan: WriteOut | undefined): Promise<string[]> {
  if (!plan) return [];
  const { updated } = await changeNotes(recorder, await captureWith(recorder, plan.checkout.session), plan);
  warnOfStrayPosition(recorder.repo, plan.book);
  return updated;
}
