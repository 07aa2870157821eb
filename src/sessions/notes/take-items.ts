// Finds the list items that `--done` and `--remove` name, and takes them out of a note.
// An item that is nested, or named by only a part, costs a pass over its list.
import { CheckpointError } from "../../errors.js";
import { remembered } from "../../text/maps.js";
import { firstLine, shorten, some } from "../../text/words.js";
import { comparisonKey } from "../documents/escape.js";
import type { Item, Markdown } from "../documents/markdown.js";

interface Candidate extends Item {
  key: string;
  isNested: boolean;
}

/** The items of a section, read once however many are taken out. */
class ItemList {
  private readonly all: Candidate[];
  private readonly byKey = new Map<string, Candidate[]>();
  private readonly takenLines = new Set<number>();
  readonly taken: Item[] = [];

  constructor(note: Markdown, title: string) {
    const sections = note.named(title);
    const outermost = new Set(sections.flatMap((section) => note.items(section)).map(({ start }) => start));
    this.all = sections
      .flatMap((section) => note.items(section, "all"))
      .map((item) => ({ ...item, key: comparisonKey(item.text), isNested: !outermost.has(item.start) }));
    for (const item of this.all) {
      for (const key of new Set([item.key, comparisonKey(firstLine(item.text))])) {
        remembered(this.byKey, key, () => []).push(item);
      }
    }
  }

  /** The outermost items with this text. Failing that the nested ones, or else the innermost that have it as a part. */
  find(text: string): { items: Candidate[]; isCertain: boolean } {
    const key = comparisonKey(text);
    const isThere = ({ start }: Item): boolean => !this.takenLines.has(start);
    const exact = (this.byKey.get(key) ?? []).filter(isThere);
    const outermost = exact.filter(({ isNested }) => !isNested);
    if (outermost.length > 0) return { items: outermost, isCertain: true };
    if (exact.length > 0) return { items: exact, isCertain: exact.length === 1 };
    const holding = this.all.filter((item) => item.key.includes(key) && isThere(item));
    const items = holding.filter(({ end }, at) => (holding[at + 1]?.start ?? end) >= end);
    return { items, isCertain: items.length < 2 };
  }

  take(item: Item): void {
    this.taken.push(item);
    for (let line = item.start; line < item.end; line++) this.takenLines.add(line);
  }
}

/** Takes out the items that each text names, in turn, and returns them for each. */
export function takeItems(
  note: Markdown,
  title: string,
  texts: readonly string[],
  warn: (warning: string) => void,
): Item[][] {
  let list: ItemList | undefined;
  const found = texts.map((text) => {
    list ??= new ItemList(note, title);
    const { items, isCertain } = list.find(text);
    if (!isCertain) {
      const matches = some(items.map((item) => `"${shorten(firstLine(item.text), 60)}"`));
      throw new CheckpointError(
        "ambiguous-item",
        `"${text}" matches several items of ${title}: ${matches}`,
        "give more of its text",
      );
    }
    if (items.length === 0) warn(`${title} has no item "${text}"`);
    for (const item of items) list.take(item);
    // A nested item is part of its parent's text, so the list has to be read again without it.
    if (items.some(({ isNested }) => isNested)) {
      note.removeRanges(list.taken);
      list = undefined;
    }
    return items;
  });
  note.removeRanges(list?.taken ?? []);
  return found;
}
