import { CheckpointError } from "../../errors.js";
import { gateLines, waitingGates } from "../../gates/status.js";
import { requireTrust } from "../../gates/trust/trust.js";
import { notesNow } from "../../handoff/saved-state.js";
import { findSession, resolveSession } from "../../sessions/catalog.js";
import { currentSession, noCurrentSession } from "../../sessions/current.js";
import { resolveNotesPoint, type NotesPoint } from "../../sessions/imported-point.js";
import { briefing } from "../../sessions/reading/briefing.js";
import {
  driftSince,
  verifyFindings,
  type Drift,
  type VerifiedFinding,
} from "../../sessions/reading/drift.js";
import { indexAlone, notesAt, refuseToMix, sessionOfPoint } from "../../sessions/reading/notes-source.js";
import { asData, NO_SUMMARY, summarize, type Summary } from "../../sessions/reading/summary.js";
import type { Session } from "../../sessions/session.js";
import { summarisedIn } from "../../sessions/summarised.js";
import type { State } from "../../snapshots/files/state.js";
import type { Recorder } from "../../snapshots/recorder.js";
import { findPoint } from "../../snapshots/timeline/points.js";
import { count } from "../../text/words.js";
import { describeTurns } from "../../turns/briefing.js";
import { History } from "../../turns/history.js";
import {
  COMMAND_DEPTH,
  NO_TURNS,
  recentTurns,
  type Recent,
  type RecentTurn,
  type Selection,
} from "../../turns/recent.js";
import { previewAction, type Input } from "../action.js";
import { amount, flag, SESSION, text } from "../fields.js";

const FIELDS = {
  session: SESSION,
  at: text("Read the notes as they were at this point", { value: "point" }),
  history: flag("Add the whole history, not only its latest entry"),
  peek: flag("Read another session although the current one has notes"),
  budget: amount(
    "Cut the text to this many characters, the least important parts first",
    { value: "chars" },
    1,
  ),
};

export type RestoreOptions = Input<typeof FIELDS>;

export interface RestoreResult extends Summary {
  /** Null if there is none, so that there are only turns, and any `.ai_state` index. */
  session: string | null;
  folder: string | null;
  savedAt: string | null;
  /** The snapshot that the notes were read from, with `at`. */
  at: string | null;
  findings: VerifiedFinding[];
  drift: Drift;
  /** The latest turns on this branch, oldest first; with notes, those since they were saved. */
  turns: RecentTurn[];
  /** What a new conversation reads. */
  text: string;
}

/** What goes with the notes. */
export interface Additions {
  turns(selection: Selection): Promise<Recent>;
  /** Tells of those turns, within a budget. */
  text(recent: Recent, budget: number, lead: string): string;
  /** Lines that belong near the top. */
  alerts?(drift: Drift, savedAt: string | undefined): string[];
  isTerse?: boolean;
}

const SINCE_NOTES =
  "## Turns Since the Notes\nOldest first. Where they differ from the notes above, they are the later word.";
const BESIDE_NOTES = "## Turns That the Notes Do Not Cover\nOldest first.";
const WITHOUT_NOTES =
  "No session notes are selected. These are the latest turns in this worktree and branch, oldest first.";
const NOT_FOR_FILES =
  "`git checkpoint sessions` lists the notes that this prints; to bring a file back, use `git checkpoint undo`, or `git checkpoint rollback <point> -- <path>`";
/** The most characters of turns, unless the whole history or a budget is asked for. */
const USUAL_BUDGET = 16_000;

/** The turns stand last, so a reader who stops at the next actions has to hear of them there. */
function outdatedBy({ turns }: Recent, savedAt = ""): string[] {
  const second = savedAt.slice(0, "2026-06-22T14:30:00".length);
  return turns.some(({ time }) => time >= second)
    ? ["Work went on after these notes, so later turns may have changed the plan."]
    : [];
}

function latestTurns(preview: Recorder, input: RestoreOptions, working: State): Additions {
  const pointer = "`git checkpoint show <turn>` prints one in full.";
  const most = input.budget ?? (input.history ? Infinity : USUAL_BUDGET);
  return {
    async turns(selection) {
      return recentTurns(await History.read(await preview.timeline(), { working }), selection, COMMAND_DEPTH);
    },
    text: (recent, budget, lead) =>
      describeTurns(recent, { lead, budget: Math.min(budget, most), pointer, reader: input.conversation }),
  };
}

/** A word is a session's whole name, or else a point, or else the start of a session's name. */
async function targetOf(
  preview: Recorder,
  { session, at }: RestoreOptions,
): Promise<{ named?: Session | undefined; point?: NotesPoint | undefined }> {
  const { repo } = preview;
  const isPoint =
    session !== undefined &&
    at === undefined &&
    !(await findSession(repo, session)) &&
    (await findPoint(await preview.timeline(), session));
  if (isPoint) return { point: await resolveNotesPoint(preview, session) };
  return {
    named: session === undefined ? undefined : await resolveSession(repo, session, NOT_FOR_FILES),
    point: at === undefined ? undefined : await resolveNotesPoint(preview, at),
  };
}

/** All that `restore` finds, and its text within any budget. */
export async function readSession(
  preview: Recorder,
  input: RestoreOptions,
  working: State,
  additions: Additions,
): Promise<{ found: Omit<RestoreResult, "text">; textWithin: (budget: number) => string }> {
  const { repo } = preview;
  const { named, point } = await targetOf(preview, input);
  const current = await currentSession(repo, { conversation: input.conversation });
  const chosen = named ?? (point && (await sessionOfPoint(repo, point))) ?? current;
  const alone = !chosen || point?.copy ? await indexAlone(repo, point) : undefined;
  const session = alone?.book.session ?? chosen;
  if (!session && point)
    throw new CheckpointError(
      "no-notes",
      `${point.id} belongs to no session`,
      `to get its files back, run \`git checkpoint rollback ${point.id}\``,
    );
  if (!session) {
    const recent = await additions.turns({ branch: working.branch });
    if (recent.turns.length === 0) throw await noCurrentSession(repo);
    const drift = { commits: null, branch: null, changed: [], missing: [] };
    return {
      found: {
        session: null,
        folder: null,
        ...NO_SUMMARY,
        findings: [],
        savedAt: null,
        at: null,
        drift,
        turns: recent.turns,
      },
      textWithin: (budget) => additions.text(recent, budget - 1, WITHOUT_NOTES),
    };
  }
  if (named && !input.peek) await refuseToMix(repo, current, named);

  if (!point && !alone) await requireTrust(repo, session, "read");
  const source =
    alone ?? (await (point ? notesAt(repo, session, point) : notesNow(preview, session, working)));
  const { book, savedAt } = source;
  const summary = summarize(book);
  const problem = book.open("index")?.front.problem();
  if (problem) repo.warn(problem);
  const drift = await driftSince(repo, book, source.then, working, source.folderIsHere);
  const findings = await verifyFindings(preview, summary.findings, source.reviewed, working);
  const saved = { snapshot: source.savedIn, time: savedAt };
  const summarised = source.summarised ?? saved;
  const notes = alone
    ? undefined
    : { session: session.id, saved, summarised, summarisedIn: (other: string) => summarisedIn(repo, other) };
  const recent = point ? NO_TURNS : await additions.turns({ branch: working.branch, notes });
  const facts = {
    book,
    summary,
    findings,
    drift,
    driftCommit: source.isCommitOnly ? source.then?.head : undefined,
    savedAt,
    source: source.description,
    alerts: [
      ...outdatedBy(recent, savedAt),
      ...gateLines(await waitingGates(repo, session.id ? session : undefined)),
      ...(additions.alerts?.(drift, savedAt) ?? []),
    ],
    turns: (length: number) =>
      additions.text(recent, length, summarised.time === savedAt ? SINCE_NOTES : BESIDE_NOTES),
  };
  return {
    found: {
      session: session.id || null,
      folder: session.id ? session.folder : null,
      ...asData(summary),
      findings,
      savedAt: savedAt ?? null,
      at: point?.id ?? null,
      drift,
      turns: recent.turns,
    },
    textWithin: (budget) => briefing(facts, { history: input.history, isTerse: additions.isTerse, budget }),
  };
}

export async function restoreWith(
  preview: Recorder,
  input: RestoreOptions,
  working: State,
): Promise<RestoreResult> {
  const { found, textWithin } = await readSession(
    preview,
    input,
    working,
    latestTurns(preview, input, working),
  );
  const budget = input.budget ?? Infinity;
  const tooSmall =
    found.session === null ? `${count(found.turns.length, "turn")} left out; give a larger budget.` : "";
  const text = textWithin(budget) || tooSmall.slice(0, budget - 1);
  return { ...found, text };
}

/** The context needed to carry on. Writes nothing. */
export const restore = previewAction(FIELDS, async (preview, input): Promise<RestoreResult> =>
  restoreWith(preview, input, await preview.capture()),
);
