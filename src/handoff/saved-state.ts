// Finds what the project looked like when notes were saved, to measure drift from.
import type { Repo } from "../git/repo.js";
import { statIfPresent } from "../os/files.js";
import { readNotes } from "../sessions/checkout.js";
import type { Source } from "../sessions/reading/notes-source.js";
import { firstKnown, stateWhenWritten, whenCommitted } from "../sessions/reading/project-changes.js";
import type { SessionFacts } from "../sessions/record.js";
import { handoffRef, journalOf, sessionRef, type Session } from "../sessions/session.js";
import { summarisedBy } from "../sessions/summarised.js";
import type { State } from "../snapshots/files/state.js";
import type { Recorder } from "../snapshots/recorder.js";
import { shellWord } from "../text/words.js";
import { parseHandoff } from "./record.js";

/** The project when the notes were saved. Another clone lacks that snapshot, but may have the work that was handed off. */
export async function stateWhenSaved(
  recorder: Recorder,
  session: Session,
  facts: SessionFacts | undefined,
): Promise<State | undefined> {
  const snapshot = await firstKnown(recorder, session, facts?.saved);
  if (snapshot) return snapshot;
  const committed = await firstKnown(recorder, session, facts?.head);
  const work = committed && (await recorder.repo.objects.commit(handoffRef(session.id)));
  return work && parseHandoff(work)?.head === committed.head ? { ...committed, tree: work.tree } : committed;
}

/** The branch that the notes were saved on. A handoff's are written for its own branch, so being there is no drift. */
async function branchOfNotes(
  repo: Repo,
  session: Session,
  facts: SessionFacts,
  working: State,
): Promise<string | null> {
  const work = await repo.objects.commit(handoffRef(session.id));
  return work && parseHandoff(work)?.branch === working.branch ? working.branch : (facts.branch ?? null);
}

export async function notesNow(preview: Recorder, session: Session, working: State): Promise<Source> {
  const { repo } = preview;
  const { book, record, fromRef } = await readNotes(repo, session);
  const facts = record?.facts;
  const path = book.pathOf(book.has("context") ? "context" : journalOf(session));
  const committed = facts?.savedAt ? undefined : await whenCommitted(repo, working, path);
  const written = committed ? committed.time : statIfPresent(`${repo.root}/${path}`)?.mtimeMs;
  const saved = await stateWhenSaved(preview, session, facts);
  const then = facts?.savedAt
    ? saved && { ...saved, branch: await branchOfNotes(repo, session, facts, working) }
    : committed
      ? committed.state
      : await stateWhenWritten(repo, working, written);
  const reviewed = book.has("review")
    ? ((await firstKnown(preview, session, facts?.reviewed)) ?? then)
    : undefined;
  const description = fromRef
    ? `${sessionRef(session.id)}, because the folder is missing; \`git checkpoint use ${shellWord(session.id)}\` writes it out`
    : session.folder;
  const savedAt = facts?.savedAt ?? (written === undefined ? undefined : new Date(written).toISOString());
  const isCommitOnly =
    then &&
    then.tree === (await repo.objects.treeOf(then.head)) &&
    !(await firstKnown(preview, session, facts?.saved));
  return {
    book,
    description,
    savedAt,
    savedIn: facts?.saved,
    summarised: facts?.savedAt ? summarisedBy(facts) : undefined,
    isCommitOnly,
    then,
    reviewed,
    folderIsHere: !fromRef,
  };
}
