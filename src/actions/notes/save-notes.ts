import { existsSync } from "node:fs";
import { isAbsolute, resolve, sep } from "node:path";
import { usageError } from "../../errors.js";
import { statIfPresent } from "../../git/files.js";
import { worktreePath, type Repo } from "../../git/repo.js";
import { findSession, isFolder, isSafeFolder, latestRecord } from "../../sessions/catalog.js";
import { checkOut, notebookOf } from "../../sessions/checkout.js";
import { currentSession, noCurrentSession, select } from "../../sessions/current.js";
import { NotesSchema, type Notes } from "../../sessions/input.js";
import { kebabCase, newSession, stateFolder } from "../../sessions/layout.js";
import { sessionAt, type Session } from "../../sessions/session.js";
import { summarize, type Summary } from "../../sessions/summary.js";
import { toUpdate, type Update } from "../../sessions/update.js";
import { writeNotes } from "../../sessions/write-notes.js";
import type { Recorder } from "../../snapshots/recorder.js";
import { warnOfNewSkips } from "../../snapshots/skip-reasons.js";
import { validate } from "../../text/validate.js";
import { firstLine, shorten } from "../../text/words.js";
import { conversationOf } from "../context.js";
import type { Verdict } from "../gates/check.js";
import { stageHold } from "../gates/stage-change.js";
import type { SaveOptions, SaveResult } from "../save.js";
import { checkLatestIsOwn, contextBeforeLatestSave, rememberSave } from "./amend.js";
import {
  artifactsOf,
  deletedAgain,
  firstKnown,
  projectChanges,
  recoverIndex,
  stateOfCommit,
} from "./moments.js";
import { pointIndexAt, savedFacts } from "./select.js";
import { captureWith, changeNotes, withNotesLock } from "./transaction.js";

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

async function sprintNamed(repo: Repo, slug: string): Promise<Session> {
  const state = stateFolder(repo);
  if (state === undefined)
    throw usageError(
      "--sprint is for the .ai_state layout, which this project does not use",
      "use --session instead",
    );
  const folder = `${state}/sprints/${slug}`;
  if (slug.includes("/") || !isSafeFolder(folder))
    throw usageError(`"${slug}" cannot be a sprint's name`, "give its slug, such as 2026-06-22-login");
  const known = await findSession(repo, slug);
  return known?.index === undefined ? sessionAt(folder) : known;
}

async function sessionForGoal(repo: Repo, goal: string): Promise<Session> {
  const name = [...kebabCase(goal).split("-").slice(0, 6).join("-")].slice(0, 40).join("") || "session";
  for (let attempt = 1; ; attempt++) {
    const session = newSession(repo, attempt === 1 ? name : `${name}-${attempt}`);
    if (!isFolder(repo, session.folder) && !(await latestRecord(repo, session.id))) return session;
  }
}

/** `chosen` means that this save makes it the current session. */
async function sessionToSave(
  repo: Repo,
  options: SaveOptions,
  notes: Notes,
): Promise<{ session: Session; chosen: boolean }> {
  if (notes.sprint !== undefined) {
    if (options.session !== undefined)
      throw usageError("--sprint and --session both name where to save", "give one of them");
    return { session: await sprintNamed(repo, notes.sprint), chosen: true };
  }
  const session = await currentSession(repo, {
    session: options.session,
    conversation: conversationOf(repo, options),
  });
  if (session) return { session, chosen: false };
  if (!notes.goal?.trim() || options.amend) throw await noCurrentSession(repo);
  return { session: await sessionForGoal(repo, notes.goal), chosen: true };
}

function headline(update: Update, options: SaveOptions): string {
  const text = options.message?.trim()
    ? options.message
    : shorten(firstLine(update.title ?? update.did[0] ?? update.state ?? update.goal ?? ""), 100);
  return text || (options.amend ? "Correct the notes" : "Save notes");
}

async function saveLocked(
  recorder: Recorder,
  options: SaveOptions,
  notes: Notes,
  update: Update,
): Promise<NotesResult> {
  const { repo } = recorder;
  const conversation = conversationOf(repo, options);
  const { session, chosen } = await sessionToSave(repo, options, notes);
  const [live, checkout] = await Promise.all([captureWith(recorder, session), checkOut(repo, session)]);
  if (options.amend) await checkLatestIsOwn(repo, checkout, conversation);
  await warnOfNewSkips(repo, live.details.skipped, (await recorder.timeline()).tip);
  const book = await notebookOf(checkout);
  await recoverIndex(recorder, book, checkout.record);
  const problem = book.open("index")?.front.problem();
  if (problem) repo.warn(problem);

  const facts = checkout.record?.facts;
  const baseline =
    (await firstKnown(recorder, session, facts?.baseline, facts?.head)) ??
    (await stateOfCommit(repo, live.head));

  if (chosen) pointIndexAt(book, session);
  const held = await stageHold(repo, book, update.stage);
  writeNotes(book, held ? { ...update, stage: undefined } : update, {
    now: Date.now(),
    message: options.message?.trim() || undefined,
    artifacts: [
      ...(await deletedAgain(recorder, book)),
      ...(await artifactsOf(recorder, await projectChanges(repo, baseline, live, session))),
    ],
    amend: options.amend
      ? { earlierContext: await contextBeforeLatestSave(repo, checkout, book) }
      : undefined,
    ownsIndex: [session.id, "", undefined].includes(book.open("index")?.front.get("current_sprint_slug")),
    exists: (path) => statIfPresent(`${repo.root}/${path}`) !== undefined,
    warn: repo.warn,
  });
  const summary = summarize(book);
  const label = {
    kind: "notes",
    message: headline(update, options),
    name: options.name,
    session: session.id,
    conversation,
  };
  const change = {
    checkout,
    files: book.changes(),
    label,
    kind: options.amend ? "amend" : undefined,
    facts: savedFacts(live),
  };
  const { before, after, updated } = await changeNotes(recorder, live, change);
  rememberSave(repo, session, after.id, conversation);
  if (chosen || options.session === undefined)
    select(repo, session, conversation, chosen ? "worktree" : "conversation");
  const { id, commit, time } = after;
  return {
    id,
    commit,
    created: true,
    skipped: live.details.skipped,
    session: session.id,
    before: before.id,
    updated,
    folder: session.folder,
    time,
    summary,
    held,
  };
}

/** Notes name files from the top of the worktree. Text that names no file from the current folder stays as typed. */
function fromTheTop(repo: Repo, update: Update): Update {
  const place = (typed: string): string => {
    const file = resolve(repo.cwd, typed);
    const isPlain = repo.cwd === repo.root && !isAbsolute(typed);
    return typed && !isPlain && file.startsWith(repo.root + sep) && existsSync(file)
      ? worktreePath(repo, typed)
      : typed;
  };
  const { file, pointer, replace } = update;
  return {
    ...update,
    file: file.map(place),
    pointer: pointer.map(([kind, typed]) => [kind, place(typed)]),
    replace: replace.file ? { ...replace, file: replace.file.map(place) } : replace,
  };
}

export function saveNotes(repo: Repo, options: SaveOptions): Promise<NotesResult> {
  const notes = validate(NotesSchema, options.notes ?? {}, { name: "the notes" });
  const update = fromTheTop(repo, toUpdate(notes));
  return withNotesLock(repo, (recorder) => saveLocked(recorder, options, notes, update));
}
