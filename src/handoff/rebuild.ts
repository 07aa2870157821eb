// Writes the target's CONTEXT.md, and the handoff's entry in its history.
import { ADDITIVE, ContextEditor, SECTION_ORDER, TITLES } from "../sessions/notes/context-file.js";
import { isContents } from "../sessions/documents/contents.js";
import { codeSpan, itemLines } from "../sessions/documents/escape.js";
import type { Markdown } from "../sessions/documents/markdown.js";
import { historyTemplate, type Parts } from "../sessions/notes/history-file.js";
import {
  addEntry,
  datedEntries,
  entryLines,
  languageOfLog,
  readEntry,
  type LogEntry,
} from "../sessions/notes/log-file.js";
import type { Notebook } from "../sessions/notes/notebook.js";
import type { Update } from "../sessions/saving/update.js";
import { localDay, localMinute } from "../text/time.js";

const SOURCE_LINE = /^Handed off from `.*`\.$/;
const isOver = (text: string): boolean =>
  /^\[[xX]\]|^(\[ \] )?~~.*~~\W*$/m.test(text.split("\n", 1)[0]!) && !/^\s*[-*+] \[ \]/m.test(text);

/** Takes out what is finished or struck out, applies the agent's own version, and returns what left the file. */
export function rebuildContext(
  context: Markdown,
  own: Update | undefined,
  warn: (warning: string) => void,
): string[] {
  const over = context
    .sections()
    .filter(({ title }) => !isContents(title))
    .flatMap((section) =>
      context
        .items(section, "all")
        .filter(({ text }) => isOver(text))
        .filter(({ end }, at, items) => items.slice(0, at).every((outer) => outer.end < end))
        .map((item) => ({ ...item, title: section.title })),
    );
  context.removeRanges(over);
  const editor = new ContextEditor(context, warn);
  if (own) {
    // A rebuilt context replaces each list that it gives.
    const given = ADDITIVE.filter((field) => own[field].length > 0).map((field) => [field, own[field]]);
    const next = own.next.length === 0 && own.nextAction ? [own.nextAction] : own.next;
    editor.apply({
      ...own,
      next,
      replace: { ...(Object.fromEntries(given) as Update["replace"]), ...own.replace },
    });
    editor.setKey("stage", own.stage);
    editor.setKey("path", own.routePath);
  }
  return [
    ...over.map(({ title, text }) => `Moved from ${title}: ${text}`),
    ...editor.finished.map((text) => `Done: ${text}`),
    ...editor.removed,
  ];
}

export function nameSource(context: Markdown, source: string): void {
  const earlier = context.lines.all.findIndex((line) => SOURCE_LINE.test(line));
  if (earlier !== -1) context.removeRanges([{ start: earlier, end: earlier + 1 }]);
  const state = context.ensureSection(TITLES.state, SECTION_ORDER);
  context.insertBlock(Math.max(state.body, context.bodyOf(state).end), [
    `Handed off from ${codeSpan(source)}.`,
  ]);
  context.syncContents();
}

/** Adds the handoff's entry to the history or log, with every part, even an empty one. */
export function addHandoffEntry(book: Notebook, title: string, parts: Parts, position?: LogEntry): void {
  // In a log, a correction needs its time to find its place among the saves of its day.
  const isTimed = book.session.index !== undefined && !position;
  const heading = `${(isTimed ? localMinute : localDay)(Date.now())} - ${title}`;
  const body = parts.flatMap(([part, items]) => [
    "",
    `### ${part}`,
    "",
    ...(items.length > 0 ? items.flatMap((item) => itemLines("-", item)) : ["None."]),
  ]);
  if (book.session.index === undefined)
    return book.ensure("history", historyTemplate).appendSection(heading, body.slice(1));

  const log = book.ensure("log", () => ["# Session Log"]);
  const [top] = log.sections(1);
  if (top && /^session log/i.test(top.title))
    log.lines.replace(top.start, top.body, [`# Session Log — ${book.session.id}`]);
  // The latest entry is where a sprint's next step and blocker are looked up, so they are repeated here.
  const [latest] = datedEntries(log);
  const { state, next, blocker } = readEntry(log, latest);
  const carriedOver = Object.fromEntries(
    Object.entries({ state, next, blocker }).map(([field, value]) => [field, value ? [value] : []]),
  );
  addEntry(log, heading, [
    ...entryLines({ ...carriedOver, ...position }, languageOfLog(log, latest) ?? "en"),
    ...body,
  ]);
}
