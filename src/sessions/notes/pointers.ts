// The `pointers` of `_index.md`: the latest design, review and so on, each by its path from `.ai_state`.
import { isWithin, parentOf } from "../../os/paths.js";
import { datedEntries, readEntry } from "./log-file.js";
import type { Notebook } from "./notebook.js";
import { STATE_HOME } from "../session.js";

export interface Pointer {
  /** Such as `latest_design`. */
  key: string;
  /** From the top of the worktree. */
  path: string;
  /** False for an item of a list. */
  isSingle: boolean;
}

const homeOf = (book: Notebook): string => parentOf(book.pathOf("index"));

const pathOf = (book: Notebook, written: string): string =>
  `${homeOf(book)}/${written.replace(new RegExp(`^(\\./)?((.*/)?\\${STATE_HOME}/)?`), "")}`;

/** Whether the index's stage, next action and pointers are this sprint's. */
export function ownsIndex(book: Notebook): boolean {
  return [book.session.id, "", undefined].includes(book.open("index")?.front.get("current_sprint_slug"));
}

/** The pointers that concern a sprint: all while it is the current one, and otherwise those into its folder. */
export function pointersOf(book: Notebook): Pointer[] {
  const pointers = (book.open("index")?.front.children("pointers") ?? []).flatMap(([key, value]) =>
    [value]
      .flat()
      // Other tools also keep times there.
      .filter((written) => /\/|\.[a-z]\w*$/i.test(written))
      .map((written) => ({ key, path: pathOf(book, written), isSingle: typeof value === "string" })),
  );
  return ownsIndex(book) ? pointers : pointers.filter(({ path }) => isWithin(path, book.session.folder));
}

/** A pointer as a log entry spells it. A handoff writes them to the log, because the index does not travel. */
export const spellPointer = (book: Notebook, { key, path }: Pointer): string =>
  `${key}=${path.slice(homeOf(book).length + 1)}`;

/** Points the index at the files that a handoff copied into a sprint, unless it points into that sprint already. */
export function followPointers(index: Notebook, arrived: Notebook): void {
  const log = arrived.open("log");
  const { folder } = arrived.session;
  const entry = datedEntries(log).find((each) => readEntry(log, each).pointers !== undefined);
  const settled = pointersOf(index).filter(({ path }) => isWithin(path, folder));
  for (const pair of readEntry(log, entry).pointers?.split(/; (?=\w+=)/) ?? []) {
    const [, key, written = ""] = /^(\w+)=(.*)$/.exec(pair) ?? [];
    if (key && isWithin(pathOf(index, written), folder) && !settled.some((own) => own.key === key))
      index.open("index")?.front.setChild("pointers", key, written);
  }
}
