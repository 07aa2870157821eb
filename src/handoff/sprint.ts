// What a sprint's handoff takes from `_index.md` and the log. The index does not travel, so the target's log repeats it.
import { isWithin } from "../os/paths.js";
import { oneLine } from "../sessions/documents/escape.js";
import { datedEntries, readEntry, type LogEntry } from "../sessions/notes/log-file.js";
import type { Notebook } from "../sessions/notes/notebook.js";
import { pointersOf, spellPointer } from "../sessions/notes/pointers.js";
import { summarize } from "../sessions/reading/summary.js";
import type { Update } from "../sessions/saving/update.js";
import type { Lead } from "./choose.js";

export function leadsOf(book: Notebook, own: Update | undefined): Lead[] {
  if (book.session.index === undefined) return [];
  const log = book.open("log");
  const { next = "", blocker = "" } = readEntry(log, datedEntries(log)[0]);
  return [
    ...pointersOf(book).map(({ key, path }) => ({ title: `pointers.${key}`, text: path, isInventory: true })),
    { title: "next_action", text: own?.nextAction ?? summarize(book).nextAction ?? "", isInventory: false },
    { title: "the latest log entry", text: `${next}\n${blocker}`, isInventory: false },
  ];
}

/** The sprint's stage, path, next action and pointers. `relocate` points a text's references at the copies. */
export function positionOf(
  book: Notebook,
  own: Update | undefined,
  relocate: (text: string) => string,
): LogEntry {
  if (book.session.index === undefined) return {};
  const { stage, path, nextAction } = summarize(book);
  const state = Object.entries({
    stage: own?.stage ?? stage,
    path: own?.routePath ?? path,
    next_action: relocate(own?.nextAction ?? nextAction ?? ""),
  }).flatMap(([key, value]) => (value ? `${key}=${oneLine(value)}` : []));
  const pointers = pointersOf(book)
    .filter((pointer) => pointer.isSingle && isWithin(pointer.path, book.session.folder))
    .map((pointer) => relocate(spellPointer(book, pointer)));
  return { ...(state.length > 0 && { state: [state.join(", ")] }), pointers };
}
