import { CheckpointError } from "../../errors.js";
import { requireTrust } from "../../gates/trust/trust.js";
import { remotesOf } from "../../git/refs.js";
import { handoffRef } from "../../sessions/session.js";
import { readHandoff } from "../../handoff/work.js";
import { checkOut, notebookOf } from "../../sessions/checkout.js";
import { requireSession } from "../../sessions/current.js";
import { ownsIndex } from "../../sessions/notes/pointers.js";
import { writeNotes } from "../../sessions/notes/write-notes.js";
import { captureWith, changeNotes, withNotesLock } from "../../sessions/saving/transaction.js";
import { toUpdate } from "../../sessions/saving/update.js";
import { pointIndexAt } from "../../sessions/saving/write-out.js";
import { deleteHandoff, type Deletion } from "../../sync/delete-handoff.js";
import { chooseRemote } from "../../sync/remotes.js";
import { withRemoteLock } from "../../sync/transport.js";
import { action } from "../action.js";
import { flag, SESSION, text } from "../fields.js";

export interface CloseResult extends Partial<Deletion> {
  session: string;
  folder: string;
  /** False if it was closed already. */
  changed: boolean;
  /** The files that were written. */
  updated: string[];
}

/** Marks a session as finished. Its notes stay, and `use` opens it again. */
export const close = action(
  {
    session: SESSION,
    message: text("How it ended, for the history", { short: "m", paragraphs: true }),
    delete: flag(
      "Also delete its handoff's branch and refs, here and on the remote, unless they hold unmerged work",
    ),
  },
  async (repo, input): Promise<CloseResult> => {
    const session = await requireSession(repo, input);
    const named = { session: session.id, folder: session.folder };
    const handoff = input.delete ? await readHandoff(repo, handoffRef(session.id)) : undefined;
    if (input.delete && !handoff)
      throw new CheckpointError("no-handoff", `${session.id} has no handoff to delete`, "leave out --delete");
    const remote =
      handoff && (await remotesOf(repo)).length > 0 ? await chooseRemote(repo, undefined, "push") : undefined;
    const result = await withNotesLock(repo, async (recorder): Promise<CloseResult> => {
      await requireTrust(repo, session, "use");
      const checkout = await checkOut(repo, session);
      const closed = checkout.record?.facts.closed;
      const message = input.message?.trim();
      if (closed && !message) return { ...named, changed: false, updated: [] };
      const working = await captureWith(recorder, session);
      const book = await notebookOf(checkout);
      if (message)
        writeNotes(book, toUpdate({ title: "Closed", did: message }), {
          now: Date.now(),
          message,
          artifacts: [],
          amend: undefined,
          ownsIndex: ownsIndex(book),
          exists: () => true,
          warn: repo.warn,
        });
      if (book.open("index")?.front.get("current_sprint_slug") === session.id) pointIndexAt(book, undefined);
      const { updated } = await changeNotes(recorder, working, {
        checkout,
        files: book.changes(),
        label: {
          kind: "notes",
          message: `Close ${session.id}`,
          session: session.id,
          conversation: input.conversation,
        },
        kind: "close",
        facts: () => ({ closed: closed ?? new Date().toISOString() }),
      });
      return { ...named, changed: !closed, updated };
    });
    return handoff
      ? { ...result, ...(await withRemoteLock(repo, () => deleteHandoff(repo, session, handoff, remote))) }
      : result;
  },
);
