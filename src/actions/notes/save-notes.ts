import { enterSprint } from "../../gates/first-stage.js";
import { stageHold } from "../../gates/stage-change.js";
import type { Verdict } from "../../gates/status.js";
import { requireTrust } from "../../gates/trust/trust.js";
import type { Repo } from "../../git/repo.js";
import { statIfPresent } from "../../os/files.js";
import { checkOut, notebookOf, type Checkout } from "../../sessions/checkout.js";
import { select } from "../../sessions/current.js";
import { comparisonKey, oneLine } from "../../sessions/documents/escape.js";
import { ownsIndex } from "../../sessions/notes/pointers.js";
import { writeNotes } from "../../sessions/notes/write-notes.js";
import {
  artifactsOf,
  deletedAgain,
  firstKnown,
  projectChanges,
  recoverIndex,
} from "../../sessions/reading/project-changes.js";
import { summarize, type Summary } from "../../sessions/reading/summary.js";
import {
  checkLatestIsOwn,
  contextBeforeLatestSave,
  hasSavedTo,
  rememberSave,
} from "../../sessions/saving/amend.js";
import type { Notes } from "../../sessions/saving/input.js";
import { sessionToSave } from "../../sessions/saving/save-target.js";
import { captureWith, changeNotes, withNotesLock } from "../../sessions/saving/transaction.js";
import { fromTheTop, headline, summarises, toUpdate, type Update } from "../../sessions/saving/update.js";
import { pointIndexAt, savedFacts } from "../../sessions/saving/write-out.js";
import { sameSummary } from "../../sessions/summarised.js";
import { warnOfNewSkips } from "../../snapshots/files/skip-reasons.js";
import { stateOfCommit } from "../../snapshots/files/state.js";
import type { Recorder } from "../../snapshots/recorder.js";
import type { SaveResult } from "../../snapshots/take-snapshot.js";
import { firstLine, shellWord, shorten } from "../../text/words.js";
import type { Options } from "../../turns/conversation.js";

interface SaveOptions extends Options {
  message?: string | undefined;
  name?: string | undefined;
  session?: string | undefined;
  amend?: boolean | undefined;
}

export interface NotesResult extends SaveResult {
  /** The id of the snapshot from before the notes were written. */
  before: string;
  /** The files that were written. */
  updated: string[];
  folder: string;
  time: string;
  /** The notes as they stand now, for the user to confirm. */
  summary: Summary;
  /** Set if the stage did not change, because a gate or preflight holds it. The other notes were saved. */
  held: Verdict | null;
}

/** Whether these next actions came with the merge, so that the folder here has never had them. */
async function isNewHere(checkout: Checkout, next: string): Promise<boolean> {
  const { base, record, onDisk } = checkout;
  if (onDisk.size === 0 || base?.commit.oid === record?.commit.oid) return false;
  return summarize(await notebookOf({ ...checkout, merged: onDisk })).next !== next;
}

async function saveLocked(
  recorder: Recorder,
  input: SaveOptions,
  notes: Notes,
  update: Update,
): Promise<NotesResult> {
  const { repo } = recorder;
  const { conversation } = input;
  const { session, chosen } = await sessionToSave(repo, input, notes);
  await requireTrust(repo, session, "use");
  const [working, checkout] = await Promise.all([captureWith(recorder, session), checkOut(repo, session)]);
  if (input.amend) await checkLatestIsOwn(repo, checkout, conversation);
  await warnOfNewSkips(repo, working, await recorder.previous());
  const book = await notebookOf(checkout);
  await recoverIndex(recorder, book, checkout.record);
  const problem = book.open("index")?.front.problem();
  if (problem) repo.warn(problem);

  const facts = checkout.record?.facts;
  if (facts?.closed && !chosen)
    repo.warn(`${session.id} stays closed; \`git checkpoint use ${shellWord(session.id)}\` opens it again`);
  const baseline =
    (await firstKnown(recorder, session, facts?.baseline, facts?.head)) ??
    (await stateOfCommit(repo, working.head));

  if (chosen && book.open("index")?.front.get("current_sprint_slug") !== session.id) {
    pointIndexAt(book, session);
    await enterSprint(repo, book, update.stage);
  }
  const { goal: earlierGoal, next: earlierNext } = summarize(book);
  const held = await stageHold(repo, book, update.stage);
  writeNotes(book, held ? { ...update, stage: undefined } : update, {
    now: Date.now(),
    message: input.message?.trim() || undefined,
    artifacts: [
      ...(await deletedAgain(recorder, book)),
      ...(await artifactsOf(recorder, await projectChanges(repo, baseline, working, session))),
    ],
    amend: input.amend ? { earlierContext: await contextBeforeLatestSave(repo, checkout, book) } : undefined,
    ownsIndex: ownsIndex(book),
    exists: (path) => statIfPresent(`${repo.root}/${path}`) !== undefined,
    warn: repo.warn,
  });
  const summary = summarize(book);
  const label = {
    kind: "notes" as const,
    message: headline(update, input),
    name: input.name,
    session: session.id,
    conversation,
  };
  const change = {
    checkout,
    files: book.changes(),
    label,
    kind: input.amend ? "amend" : undefined,
    facts: (id: string) => ({
      ...savedFacts(working)(id),
      ...(!summarises(update) && sameSummary(facts)),
      ...(chosen && { closed: undefined }),
    }),
  };
  const { before, after, updated } = await changeNotes(recorder, working, change);
  const isDeliberate =
    input.amend || input.session !== undefined || chosen || hasSavedTo(repo, session, conversation);
  if (
    update.goal &&
    earlierGoal &&
    comparisonKey(earlierGoal) !== comparisonKey(summary.goal ?? "") &&
    !isDeliberate
  )
    repo.warn(
      `this replaced the goal of ${session.id}, which was "${shorten(firstLine(earlierGoal), 80)}"\nif this is a new task, take that back with \`git checkpoint rollback ${before.id} --notes\`, and give it a session of its own with \`git checkpoint start <name> --goal <text>\``,
    );
  if (earlierNext && earlierNext !== summary.next && (await isNewHere(checkout, earlierNext)))
    repo.warn(
      `this replaced next actions that were saved elsewhere meanwhile, and are now in the history: "${shorten(oneLine(earlierNext), 160)}"`,
    );
  rememberSave(repo, session, after.id, conversation);
  if (chosen || input.session === undefined)
    select(repo, session, conversation, chosen ? "worktree" : "conversation");
  const { id, commit, time } = after;
  return {
    id,
    commit,
    created: true,
    skipped: working.details.skipped,
    session: session.id,
    before: before.id,
    updated,
    folder: session.folder,
    time,
    summary,
    held,
  };
}

export function saveNotes(repo: Repo, notes: Notes, input: SaveOptions): Promise<NotesResult> {
  const update = fromTheTop(repo, toUpdate(notes));
  return withNotesLock(repo, (recorder) => saveLocked(recorder, input, notes, update));
}
