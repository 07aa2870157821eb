// The status summary, from either layout. A missing section is reported as missing, never inferred.
import { conflictKey, TITLES } from "../notes/context-file.js";
import { comparisonKey, itemLines, saysNothing, unescapeText } from "../documents/escape.js";
import type { Markdown } from "../documents/markdown.js";
import { stateEntries } from "../notes/index-file.js";
import { datedEntries, readEntry } from "../notes/log-file.js";
import { OTHER_VERSION } from "../merge/blocks.js";
import type { Notebook } from "../notes/notebook.js";
import { ownsIndex } from "../notes/pointers.js";
import { openFindings, type Finding } from "../notes/review-file.js";

/** Each text is the Markdown of its section, or null if the section is missing. */
export interface Summary {
  stage: string | null;
  path: string | null;
  /** The index's `next_action`, in the `.ai_state` layout. */
  nextAction: string | null;
  goal: string | null;
  state: string | null;
  risks: string | null;
  questions: string | null;
  todo: string | null;
  next: string | null;
  /** The open findings of the latest review. */
  findings: Finding[];
  /** The fields that hold two versions, because two people saved them at once. */
  conflicts: string[];
}

export const SUMMARY_SECTIONS = [
  ["goal", TITLES.goal],
  ["state", TITLES.state],
  ["risks", TITLES.risk],
  ["questions", TITLES.question],
  ["todo", TITLES.todo],
  ["next", TITLES.next],
] as const;

export const NO_SUMMARY: Summary = {
  stage: null,
  path: null,
  nextAction: null,
  goal: null,
  state: null,
  risks: null,
  questions: null,
  todo: null,
  next: null,
  findings: [],
  conflicts: [],
};

/** Reads a log entry's `stage=impl, next_action=verify`. */
export function positionInLog(state = ""): Record<"stage" | "path" | "nextAction", string | undefined> {
  const [before = "", ...action] = state.split("next_action=");
  const word = (key: string): string | undefined =>
    new RegExp(`\\b${key}=([^,，;]+)`).exec(before)?.[1]?.trim();
  return {
    stage: word("stage"),
    path: word("path"),
    nextAction: action.join("next_action=").trim() || undefined,
  };
}

const bullets = (values: readonly (string | undefined)[]): string =>
  values.flatMap((value) => (value ? itemLines("-", value) : [])).join("\n");

function fromSprint(book: Notebook, context: Summary): Summary {
  const index = book.open("index");
  const log = book.open("log");
  const latest = readEntry(log, datedEntries(log)[0]);
  const routed = ownsIndex(book) ? index : undefined;
  const { stage, path, nextAction } = routed
    ? {
        stage: routed.front.get("stage"),
        path: routed.front.get("path"),
        nextAction: routed.front.get("next_action"),
      }
    : positionInLog(latest.state);
  const position = [
    stage && `Stage: ${JSON.stringify(stage).slice(1, -1)}.`,
    path && `Path: ${JSON.stringify(path).slice(1, -1)}.`,
  ]
    .filter(Boolean)
    .join(" ");
  const state = [position, (routed && stateEntries(routed).join("\n")) || bullets([latest.did])]
    .filter(Boolean)
    .join("\n\n");
  const steps = [nextAction, context.next ? undefined : latest.next].filter(
    (step) => step && !saysNothing(step) && !comparisonKey(context.next ?? "").includes(comparisonKey(step)),
  );
  const blocker =
    latest.blocker === undefined
      ? null
      : saysNothing(latest.blocker)
        ? ""
        : bullets([`Blocker: ${latest.blocker}`]);
  const unlisted =
    blocker && !comparisonKey(context.risks ?? "").includes(comparisonKey(`Blocker: ${latest.blocker}`));
  return {
    ...context,
    stage: stage || null,
    path: path || null,
    nextAction: nextAction || null,
    state: context.state || state || context.state,
    next: [bullets([...new Set(steps)]), context.next].filter(Boolean).join("\n") || context.next,
    risks: [context.risks, unlisted && blocker].filter(Boolean).join("\n") || (blocker ?? context.risks),
  };
}

const withTwoVersions = (note: Markdown | undefined): string[] =>
  note?.sections().flatMap((section) => (note.slice(section).includes(OTHER_VERSION) ? section.title : [])) ??
  [];

/** Reads the summary from the notes. Markdown escapes stay in, so that it can be printed among other Markdown. */
export function summarize(book: Notebook): Summary {
  const context = book.open("context");
  const key = (name: string): string | null => context?.front.get(name) || null;
  const summary: Summary = {
    ...NO_SUMMARY,
    ...Object.fromEntries(SUMMARY_SECTIONS.map(([field, title]) => [field, context?.text(title) ?? null])),
    stage: key("stage"),
    path: key("path"),
    findings: openFindings(book.open("review")),
    conflicts: [
      ...["stage", "path"]
        .filter((name) => key(conflictKey(name)))
        .map((name) => `${name} (${key(name)} or ${key(conflictKey(name))})`),
      ...withTwoVersions(context),
      ...withTwoVersions(book.open("review")).map((title) => `${title} in REVIEW.md`),
    ],
  };
  return book.session.index === undefined ? summary : fromSprint(book, summary);
}

/** The summary without Markdown escapes, so that each value is as the user gave it. */
export function asData(summary: Summary): Summary {
  return {
    ...summary,
    ...Object.fromEntries(
      SUMMARY_SECTIONS.map(([field]) => [field, summary[field] && unescapeText(summary[field])]),
    ),
  };
}

export const findingLine = ({ status, severity, id, title }: Finding): string =>
  `- [${status}][${severity}] ${id}: ${title}`.replaceAll("\n", " ");

export const FINDINGS_TITLE = "Open Review Findings";

/** Only the sections that say something. */
export function renderSummary(summary: Summary): string {
  const sections = [
    ...SUMMARY_SECTIONS.map(([field, title]) => [title, summary[field]]),
    [FINDINGS_TITLE, summary.findings.map(findingLine).join("\n")],
  ];
  return sections.flatMap(([title, body]) => (body ? `## ${title}\n${body}` : [])).join("\n\n");
}

export function conflictLines({ conflicts }: Summary): string[] {
  return conflicts.length === 0
    ? []
    : [`Conflict: both versions are kept of ${conflicts.join(", ")}; save over them to settle it`];
}
