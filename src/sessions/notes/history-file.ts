// Edits HISTORY.md, the note that gains an entry with each save, oldest first.
import { CheckpointError } from "../../errors.js";
import { firstLine, shorten } from "../../text/words.js";
import { CONTENTS, isContents } from "../documents/contents.js";
import { comparisonKey, escapeLines, itemLines, oneLine } from "../documents/escape.js";
import type { Markdown } from "../documents/markdown.js";
import type { Section } from "../documents/outline.js";
import type { Update } from "../saving/update.js";

/** The parts of an entry in their order, each with its items. Empty parts are left out. */
export type Parts = [title: string, items: readonly string[]][];

const SUMMARY = "Summary";
const NOTES = "Notes";
/** The notes that a save makes by itself. They record facts, so a correction leaves them. */
const AUTOMATIC = /^(Earlier |Removed from |Done: |Route: )/;

export const historyTemplate = (): string[] => ["# HISTORY.md", "", `## ${CONTENTS}`];

export function entriesOf(journal: Markdown | undefined): Section[] {
  return journal?.sections().filter((section) => !isContents(section.title)) ?? [];
}

export function approachesOf({ rejected, deferred }: Update): string[] {
  const tagged = (tag: string, texts: string[]): string[] =>
    texts.map((text) => (text.startsWith(tag) ? text : `${tag} ${text}`));
  return [...tagged("[Rejected]", rejected), ...tagged("[Deferred]", deferred)];
}

export function assumptionsOf({ assumption }: Update): string[] {
  return assumption.map((text) => (/^\[(un)?verified\]/i.test(text) ? text : `[Unverified] ${text}`));
}

export function partsOf(update: Update, decisions: readonly string[], automatic: readonly string[]): Parts {
  return [
    [SUMMARY, update.did],
    ["Important Findings", update.finding],
    ["Decisions", decisions],
    ["Rejected / Deferred Approaches", approachesOf(update)],
    ["Assumptions", assumptionsOf(update)],
    [NOTES, [...update.note, ...automatic]],
  ];
}

function partLines(title: string, items: readonly string[]): string[] {
  return title === SUMMARY && items.length === 1
    ? escapeLines(items[0]!)
    : items.flatMap((item) => itemLines("-", item));
}

const asTitle = (text: string): string =>
  shorten(oneLine(firstLine(text)), 72).replace(/[\s#]+$/, "") || "Notes";

export function appendEntry(history: Markdown, day: string, title: string, parts: Parts): void {
  const body = parts.flatMap(([part, items]) =>
    items.length === 0 ? [] : ["", `### ${part}`, "", ...partLines(part, items)],
  );
  history.appendSection(`${day} - ${asTitle(title)}`, body.slice(1));
}

/** Leaves out whatever the latest entry already says. */
export function onlyNew(history: Markdown | undefined, parts: Parts): Parts {
  const latest = entriesOf(history).at(-1);
  if (!history || !latest) return parts;
  return parts.map(([title, items]) => {
    const part = history.subsection(latest, title);
    const said = new Set(
      part
        ? [
            history.slice(history.bodyOf(part)).join("\n"),
            ...history.items(part).map(({ text }) => text),
          ].map(comparisonKey)
        : [],
    );
    return [title, items.filter((item) => !said.has(comparisonKey(item)))];
  });
}

export function nothingToAmend(): CheckpointError {
  return new CheckpointError(
    "nothing-to-amend",
    "this session has no entry to correct yet",
    "save without --amend",
  );
}

/** Replaces each part of the latest entry that is given, and the title if it was made from the old summary. */
export function amendEntry(history: Markdown, title: string | undefined, parts: Parts): void {
  const latest = (): Section => entriesOf(history).at(-1)!;
  const summary = history.subsection(latest(), SUMMARY);
  const oldSummary =
    summary && (history.items(summary)[0]?.text ?? history.slice(history.bodyOf(summary))[0]);
  const [, date = "", oldTitle] = /^(.*? - )?(.*)$/s.exec(latest().title)!;
  const newTitle =
    title ??
    (oldSummary && comparisonKey(asTitle(oldSummary)) === comparisonKey(oldTitle!)
      ? parts[0]![1][0]
      : undefined);
  parts.forEach(([part, items], at) => {
    if (items.length === 0) return;
    const section = history.subsection(latest(), part);
    const later = parts.slice(at + 1).flatMap(([other]) => history.subsection(latest(), other) ?? []);
    if (!section)
      return history.insertBlock(later[0]?.start ?? latest().end, [
        `### ${part}`,
        "",
        ...partLines(part, items),
      ]);
    if (part !== NOTES) return history.setBody(section, partLines(part, items));
    if (items.some((item) => !AUTOMATIC.test(item)))
      history.removeRanges(history.items(section).filter(({ text }) => !AUTOMATIC.test(text)));
    history.addItems(history.subsection(latest(), part)!, items);
  });
  if (newTitle !== undefined)
    history.lines.replace(latest().start, latest().body, [`## ${date}${asTitle(newTitle)}`]);
  history.syncContents();
}
