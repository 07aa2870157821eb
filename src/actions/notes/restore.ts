import { CheckpointError, usageError } from "../../errors.js";
import { statIfPresent } from "../../git/files.js";
import { isRegular } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { entryAt, fileAt, listTree } from "../../git/trees.js";
import { findSession, resolveSession } from "../../sessions/catalog.js";
import { readNotes } from "../../sessions/checkout.js";
import { currentSession, noCurrentSession } from "../../sessions/current.js";
import { sessionHomes } from "../../sessions/layout.js";
import { Notebook } from "../../sessions/notebook.js";
import { journalOf, kindOfFile, sessionAt, sessionRef, type Session } from "../../sessions/session.js";
import { asData, summarize, type Summary } from "../../sessions/summary.js";
import { findPoint, resolvePoint, type Point } from "../../snapshots/points.js";
import { withPreview, type Recorder } from "../../snapshots/recorder.js";
import type { State } from "../../snapshots/state.js";
import { shellWord } from "../../text/words.js";
import { conversationOf, inRepo } from "../context.js";
import { requireTrust } from "../gates/trust.js";
import { gateLines, waitingGates } from "../gates/view.js";
import { briefing } from "./briefing.js";
import { driftSince, verifyFindings, type Drift, type VerifiedFinding } from "./drift.js";
import { firstKnown, stateWhenSaved, stateWhenWritten } from "./moments.js";
import type { SessionOptions } from "./status.js";

export interface RestoreOptions extends SessionOptions {
  /** Reads the notes as a snapshot holds them. `session` may also be a snapshot. */
  at?: string | undefined;
  /** Adds the whole history, not only its latest entry. */
  history?: boolean | undefined;
  /** Reads another session although the current one has notes. */
  peek?: boolean | undefined;
  /** The most characters that `text` may have. */
  budget?: number | undefined;
}

export interface RestoreResult extends Summary {
  session: string;
  folder: string;
  savedAt: string | null;
  /** The snapshot that the notes were read from, with `at`. */
  at: string | null;
  findings: VerifiedFinding[];
  drift: Drift;
  /** What a new conversation reads. */
  text: string;
}

/** Notes, where they came from, and the project as it was when they, and their review, were written. */
interface Source {
  book: Notebook;
  description: string;
  savedAt: string | undefined;
  then: State | undefined;
  reviewed: State | undefined;
  folderIsHere: boolean;
}

async function notesAt(repo: Repo, session: Session, point: Point): Promise<Source> {
  const folder = await entryAt(repo.objects, point.tree, session.folder);
  const paths = [...(await listTree(repo.objects, folder?.oid)).keys()]
    .filter(kindOfFile)
    .map((name) => `${session.folder}/${name}`);
  const files = new Map<string, Buffer>();
  for (const path of [...paths, ...(session.index === undefined ? [] : [session.index])]) {
    const file = await fileAt(repo.objects, point.tree, path);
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

async function notesNow(preview: Recorder, session: Session, live: State): Promise<Source> {
  const { repo } = preview;
  await requireTrust(repo, session, "read");
  const { book, record, fromRef } = await readNotes(repo, session);
  const changedAt = (kind: "context" | "history" | "log" | "review"): number | undefined =>
    statIfPresent(`${repo.root}/${book.pathOf(kind)}`)?.mtimeMs;
  const written = changedAt("context") ?? changedAt(journalOf(session));
  const facts = record?.facts;
  const saved = await stateWhenSaved(preview, session, facts);
  const then = facts?.savedAt
    ? saved && { ...saved, branch: facts.branch ?? null }
    : await stateWhenWritten(repo, live, written);
  const reviewed = book.has("review")
    ? ((await firstKnown(preview, session, facts?.reviewed)) ?? then)
    : undefined;
  const description = fromRef
    ? `${sessionRef(session.id)}, because the folder is missing; \`git checkpoint use ${shellWord(session.id)}\` writes it out`
    : session.folder;
  const savedAt = facts?.savedAt ?? (written === undefined ? undefined : new Date(written).toISOString());
  return { book, description, savedAt, then, reviewed, folderIsHere: !fromRef };
}

async function sessionOfPoint(repo: Repo, point: Point): Promise<Session | undefined> {
  const id = point.snapshot?.session;
  return id ? ((await findSession(repo, id)) ?? sessionAt(`${sessionHomes(repo)[0]}/${id}`)) : undefined;
}

async function refuseToMix(repo: Repo, current: Session | undefined, asked: Session): Promise<void> {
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

/** `extra` are lines that belong near the top, such as a hook's. */
export async function restoreWith(
  preview: Recorder,
  options: RestoreOptions,
  live: State,
  extra: (drift: Drift, savedAt: string | undefined) => string[] = () => [],
): Promise<RestoreResult> {
  const { repo } = preview;
  const timeline = await preview.timeline();
  const named = options.session === undefined ? undefined : await findSession(repo, options.session);
  const mayBePoint = !named && options.session !== undefined && options.at === undefined;
  const point =
    options.at === undefined
      ? mayBePoint
        ? await findPoint(repo, timeline, options.session!)
        : undefined
      : await resolvePoint(repo, timeline, options.at);
  if (!named && options.session !== undefined && !(mayBePoint && point))
    await resolveSession(repo, options.session);
  const current = await currentSession(repo, { conversation: conversationOf(repo, options) });
  const session = named ?? (point && (await sessionOfPoint(repo, point))) ?? current;
  if (!session && point)
    throw new CheckpointError(
      "no-notes",
      `${point.id} belongs to no session`,
      `to get its files back, run \`git checkpoint rollback ${point.id}\``,
    );
  if (!session) throw await noCurrentSession(repo);
  if (named && !options.peek) await refuseToMix(repo, current, named);

  const source = await (point ? notesAt(repo, session, point) : notesNow(preview, session, live));
  const { book, savedAt } = source;
  const summary = summarize(book);
  const problem = book.open("index")?.front.problem();
  if (problem) repo.warn(problem);
  const drift = await driftSince(repo, book, source.then, live, source.folderIsHere);
  const findings = await verifyFindings(preview, summary.findings, source.reviewed, live);
  const text = briefing(
    {
      book,
      summary,
      findings,
      drift,
      savedAt,
      source: source.description,
      alerts: [...gateLines(await waitingGates(repo, session)), ...extra(drift, savedAt)],
    },
    options,
  );
  return {
    session: session.id,
    folder: session.folder,
    ...asData(summary),
    findings,
    savedAt: savedAt ?? null,
    at: point?.id ?? null,
    drift,
    text,
  };
}

/** The context needed to carry on. Writes nothing. */
export function restore(options: RestoreOptions = {}): Promise<RestoreResult> {
  return inRepo(options, (repo) => {
    const { budget = 1 } = options;
    if (!Number.isInteger(budget) || budget < 1)
      throw usageError("the budget must be a whole number of characters", "for example: --budget 4000");
    return withPreview(repo, async (preview) => restoreWith(preview, options, await preview.capture()));
  });
}
