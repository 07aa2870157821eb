// `start` and `use`.
import { CheckpointError } from "../../errors.js";
import { enterSprint } from "../../gates/first-stage.js";
import { requireTrust } from "../../gates/trust/trust.js";
import type { Repo } from "../../git/repo.js";
import { makeFolder } from "../../os/files.js";
import { resolveSession } from "../../sessions/catalog.js";
import { checkOut, notebookOf } from "../../sessions/checkout.js";
import { select, worktreeSession } from "../../sessions/current.js";
import { newSession } from "../../sessions/layout.js";
import type { SessionFacts } from "../../sessions/record.js";
import { restate } from "../../sessions/saving/restate.js";
import { noteFolderOf } from "../../sessions/session.js";
import { captureWith, changeNotes, withNotesLock } from "../../sessions/saving/transaction.js";
import { toUpdate } from "../../sessions/saving/update.js";
import { writeGoal } from "../../sessions/notes/write-notes.js";
import {
  planWriteOut,
  pointIndexAt,
  savedFacts,
  warnOfStrayPosition,
  writeOut,
} from "../../sessions/saving/write-out.js";
import { addNoteFolder } from "../../snapshots/capture/note-folders.js";
import { shellWord } from "../../text/words.js";
import { action } from "../action.js";
import { argument, required, text } from "../fields.js";

export interface Selected {
  session: string | null;
  folder: string | null;
  /** The files that were written. */
  updated: string[];
}

function warnIfOverridden(repo: Repo): void {
  if (repo.env.GIT_CHECKPOINT_SESSION) repo.warn("GIT_CHECKPOINT_SESSION is set, and overrides this choice");
}

export const start = action(
  {
    name: required(argument("name", "A name for the session")),
    goal: text("What the session is for"),
  },
  (repo, input): Promise<Selected> => {
    const session = newSession(repo, input.name);
    const { conversation } = input;
    return withNotesLock(repo, async (recorder) => {
      const checkout = await checkOut(repo, session);
      if (checkout.record || checkout.onDisk.size > 0) {
        throw new CheckpointError(
          "session-exists",
          `session ${session.id} exists already`,
          `carry on with \`git checkpoint use ${shellWord(session.id)}\`, or pick another name`,
        );
      }
      const working = await captureWith(recorder, session);
      const book = await notebookOf(checkout);
      if (input.goal?.trim()) writeGoal(book, toUpdate({ goal: input.goal }));
      pointIndexAt(book, session);
      const hasOwnStage = await enterSprint(repo, book);
      const label = {
        kind: "start" as const,
        message: `Start ${session.id}`,
        session: session.id,
        conversation,
      };
      const facts = (id: string): Partial<SessionFacts> => ({ ...savedFacts(working)(id), baseline: id });
      const { updated } = await changeNotes(recorder, working, {
        checkout,
        files: book.changes(),
        label,
        facts,
      });
      warnOfStrayPosition(repo, book, hasOwnStage ? "stage" : undefined);
      makeFolder(`${repo.root}/${session.folder}`);
      select(repo, session, conversation, "worktree");
      warnIfOverridden(repo);
      return { session: session.id, folder: session.folder, updated };
    });
  },
);

/** Selects a session, opens it if it is closed, and writes its folder out if it is missing or behind. */
export const use = action(
  { session: argument("session", "The session to select; left out, none is") },
  async (repo, input): Promise<Selected> => {
    const session = input.session === undefined ? undefined : await resolveSession(repo, input.session);
    const { conversation } = input;
    return withNotesLock(repo, async (recorder) => {
      const leaving = worktreeSession(repo);
      const written = session ?? (leaving?.index === undefined ? undefined : leaving);
      const plan =
        written && (await planWriteOut(recorder, written, session ? "set" : "clear", conversation));
      if (plan) await requireTrust(repo, plan.checkout.session, "use");
      if (session && plan?.files.has(session.index ?? "") && (await enterSprint(repo, plan.book)))
        plan.files = plan.book.changes();
      const updated = await writeOut(recorder, plan);
      if (session) await restate(recorder, session, "use", { closed: undefined });
      if (session) addNoteFolder(repo, noteFolderOf(session));
      select(repo, session, conversation, "worktree");
      warnIfOverridden(repo);
      return { session: session?.id ?? null, folder: session?.folder ?? null, updated };
    });
  },
);
