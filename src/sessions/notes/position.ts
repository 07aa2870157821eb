// Keeps track of a sprint's position: its stage, path and next action. `_index.md` holds that of one sprint, and is
// not pushed or handed off, so each log entry repeats it.
import { shorten } from "../../text/words.js";
import { oneLine } from "../documents/escape.js";
import { datedEntries, readEntry } from "./log-file.js";
import type { Notebook } from "./notebook.js";
import { followPointers } from "./pointers.js";
import { positionInLog } from "../reading/summary.js";

export function loggedKeys(book: Notebook): [key: string, value: string][] {
  const log = book.open("log");
  const { stage, path, nextAction } = positionInLog(readEntry(log, datedEntries(log)[0]).state);
  return Object.entries({ stage, path, next_action: nextAction }).flatMap(([key, value]) =>
    value === undefined ? [] : [[key, value]],
  );
}

export function followLog(index: Notebook, arrived: Notebook): void {
  for (const [key, value] of loggedKeys(arrived)) index.open("index")!.front.set(key, value);
  followPointers(index, arrived);
}

const FLAGS: Record<string, string> = {
  stage: "--stage",
  path: "--route-path",
  next_action: "--next-action",
};

/**
 * Describes where `_index.md` disagrees with the current sprint's log. Other tools steer by the index, so selecting
 * a sprint or pulling its log warns and does not correct it.
 */
export function describeIndexMismatch(book: Notebook, except?: string): string | undefined {
  const front = book.open("index")?.front;
  if (front?.get("current_sprint_slug") !== book.session.id) return undefined;
  const logged = new Map(loggedKeys(book));
  const stray = (book.has("log") ? [...logged.keys()] : ["stage", "next_action"]).filter(
    (key) => key !== except && oneLine(front.get(key) ?? "") !== (logged.get(key) ?? ""),
  );
  if (stray.length === 0) return undefined;
  const quoted = (value = ""): string => JSON.stringify(shorten(oneLine(value), 60));
  const values = stray.map(
    (key) =>
      `${key} ${quoted(front.get(key))}${logged.has(key) ? ` (its log says ${quoted(logged.get(key))})` : ""}`,
  );
  return `for ${book.session.id}, the index still has ${values.join(" and ")}; to change that, save with ${stray.map((key) => FLAGS[key]).join(" and ")}`;
}
