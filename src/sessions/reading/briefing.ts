// The text of `restore`. It leads with the goal and next actions, and ends with the status summary and any later turns.
import { nameOf } from "../../os/paths.js";
import { describeAge } from "../../text/time.js";
import { inert, inertLine } from "../../text/words.js";
import { CONTENTS, headingKey } from "../documents/contents.js";
import { saysNothing } from "../documents/escape.js";
import { TITLES, TURNS_TITLE } from "../notes/context-file.js";
import { entriesOf } from "../notes/history-file.js";
import { stateEntries, stateProse } from "../notes/index-file.js";
import { datedEntries } from "../notes/log-file.js";
import type { Notebook } from "../notes/notebook.js";
import { ownsIndex, pointersOf } from "../notes/pointers.js";
import { journalOf } from "../session.js";
import { fit, type Part } from "./budget.js";
import { describeDrift, type Drift, type VerifiedFinding } from "./drift.js";
import { withoutEmptyHeadings, withoutRepeats } from "./repeats.js";
import { conflictLines, findingLine, FINDINGS_TITLE, SUMMARY_SECTIONS, type Summary } from "./summary.js";

export interface Briefing {
  book: Notebook;
  summary: Summary;
  findings: VerifiedFinding[];
  drift: Drift;
  /** Set if the drift could only be measured from a commit. */
  driftCommit: string | null | undefined;
  savedAt: string | undefined;
  source: string;
  alerts: string[];
  /** The turns that the notes do not know of, within so many characters. */
  turns(length: number): string;
}

export interface Style {
  history?: boolean | undefined;
  budget?: number | undefined;
  /** For a hook: says nothing twice, and does not name the files that were read or the sections that are missing. */
  isTerse?: boolean | undefined;
}

const Rank = { lead: 0, alerts: 1, important: 2, background: 3, history: 4, repeated: 5 };

const section = (title: string, body: string, rank: number): Part => ({ text: `## ${title}\n${body}`, rank });
const list = (lines: readonly string[]): string => lines.map((line) => `- ${inertLine(line)}`).join("\n");

function background({ book }: Briefing): Part[] {
  const context = book.open("context");
  const elsewhere = [CONTENTS, ...SUMMARY_SECTIONS.map(([, title]) => title)].map(headingKey);
  const binding = [TITLES.decision, TITLES.constraint, TURNS_TITLE].map(headingKey);
  return (context?.sections() ?? []).flatMap((own) => {
    const [key, body] = [headingKey(own.title), context!.slice(context!.bodyOf(own)).join("\n")];
    return saysNothing(body) || elsewhere.includes(key)
      ? []
      : section(own.title, body, binding.includes(key) ? Rank.important : Rank.background);
  });
}

/** What `_index.md` leads to, and what it says besides the part that the summary has. */
function index({ book, summary }: Briefing): Part[] {
  const file = book.open("index");
  if (!file) return [];
  const pointers = pointersOf(book).map(({ key, path }) => `${key}: ${path}`);
  const entries = stateEntries(file).join("\n");
  const state = [stateProse(file), summary.state?.includes(entries) ? "" : entries]
    .filter(Boolean)
    .join("\n\n");
  return [
    ...(pointers.length > 0 ? [section("Pointers", list(pointers), Rank.important)] : []),
    ...(state && ownsIndex(book) ? [section("From the Index", state, Rank.important)] : []),
  ];
}

/** A handoff's entry has every part, and "None." in those that do not apply. */
const EMPTY_PART = /^### .*\n+None\.(\n+(?=### )|\n*(?![^]))/gm;

/** The history as parts of the briefing. Latest first, so that a budget cuts the oldest. */
function history({ book }: Briefing, whole: boolean): Part[] {
  const kind = journalOf(book.session);
  const journal = book.open(kind);
  const dated = kind === "log" ? datedEntries(journal) : entriesOf(journal).reverse();
  const entries = whole ? [...new Set([...dated, ...entriesOf(journal)])] : dated.slice(0, 1);
  const text = entries.map((entry) =>
    `### ${entry.title}\n${journal!.slice(journal!.bodyOf(entry)).join("\n").replace(EMPTY_PART, "").replace(/^###/gm, "####")}`.trimEnd(),
  );
  return text.length === 0
    ? []
    : [section(whole ? "History, Latest First" : "Latest Entry", text.join("\n\n"), Rank.history)];
}

/** What the history records as rejected, beyond the entries that are `shown`. */
function rejected({ book }: Briefing, shown: readonly Part[]): Part[] {
  const lines = book.open(journalOf(book.session))?.lines.all ?? [];
  const approaches = lines
    .flatMap((line) => /\[Rejected\] *(.+)/.exec(line)?.[1] ?? [])
    .filter((approach) => !shown.some(({ text }) => text.includes(approach)));
  const latestFirst = journalOf(book.session) === "log" ? approaches : approaches.reverse();
  return approaches.length === 0
    ? []
    : [section("Rejected Earlier", list([...new Set(latestFirst)]), Rank.important)];
}

function tersely(parts: readonly Part[]): Part[] {
  const said = parts
    .filter(({ rank }) => rank < Rank.history)
    .map(({ text }) => text)
    .join("\n");
  return parts
    .filter(({ rank }) => rank !== Rank.repeated)
    .map((part) => (part.rank === Rank.history ? { ...part, text: withoutRepeats(part.text, said) } : part))
    .map((part) => ({ ...part, text: withoutEmptyHeadings(part.text) }))
    .filter(({ text }) => text);
}

export function briefing(facts: Briefing, options: Style): string {
  const { book, summary, findings, savedAt } = facts;
  const { isTerse, budget = Infinity } = options;
  const entries = history(facts, options.history ?? false);
  const hasState = book.has("context") || book.session.index !== undefined;
  const lacking = SUMMARY_SECTIONS.flatMap(([field, title]) => (summary[field] === null ? title : []));
  const filled = SUMMARY_SECTIONS.flatMap(([field, title]) => {
    const body = summary[field] ?? "";
    return saysNothing(body) ? [] : { field, title, body };
  });
  const source = [
    book.session.id === ""
      ? "The index names no current sprint."
      : `Session ${book.session.id}${summary.stage ? `, at stage ${summary.stage}` : ""}, ${savedAt ? `saved ${describeAge(savedAt)}` : "never saved"}.`,
    `Read from ${facts.source}.`,
    ...(isTerse || book.pathsRead.length === 0
      ? []
      : [`Files read: ${book.pathsRead.map(nameOf).join(", ")}.`]),
    ...(hasState ? [] : ["There is no current state, because the session has no CONTEXT.md."]),
    ...(!isTerse && book.has("context") && lacking.length > 0
      ? [`CONTEXT.md is missing these sections: ${lacking.join(", ")}.`]
      : []),
  ];
  const alerts = [...facts.alerts, ...conflictLines(summary)];
  const verified = findings.map(
    (finding) =>
      `${findingLine(finding)}\n  - Restore Verification: ${finding.verification}. ${inertLine(finding.why)}`,
  );
  const parts = [
    ...(summary.goal ? [{ text: `Goal: ${summary.goal}`, rank: Rank.lead }] : []),
    ...(summary.next ? [{ text: `Next:\n${summary.next}`, rank: Rank.lead }] : []),
    ...(alerts.length > 0 ? [section("Attention", list(alerts), Rank.alerts)] : []),
    section("Source", list(source), Rank.important),
    section("Drift Since the Notes", list(describeDrift(facts.drift, facts.driftCommit)), Rank.important),
    ...index(facts),
    ...background(facts),
    ...rejected(facts, entries),
    ...entries,
    ...filled.map(({ field, title, body }) =>
      section(title, body, field === "goal" || field === "next" ? Rank.repeated : Rank.important),
    ),
    ...(verified.length > 0 ? [section(FINDINGS_TITLE, verified.join("\n"), Rank.important)] : []),
  ];
  const pointer = "[Cut to fit. `git checkpoint restore` prints all of it.]";
  const notes = (isTerse ? tersely(parts) : parts).map(({ text, rank }) => ({ text: inert(text), rank }));
  const turns = { text: facts.turns(budget), rank: Rank.important, within: facts.turns };
  return fit(turns.text ? [...notes, turns] : notes, budget, pointer);
}
