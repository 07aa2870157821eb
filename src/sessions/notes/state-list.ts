// The list of entries under Current State in `_index.md`. People also write sub-headings and paragraphs there, with
// lists of their own. Those are prose, and a save leaves them alone.
import { isBlank } from "../../text/lines.js";
import { localDay } from "../../text/time.js";
import type { Item, Markdown } from "../documents/markdown.js";
import type { Section } from "../documents/outline.js";
import { timeOfEntry } from "./log-file.js";

const LEADS_ON = /[:：][*_\s]*$/;

const timeOf = ({ text }: Item): number | undefined =>
  /^\W{0,4}\d{4}/.test(text) ? timeOfEntry(text.slice(0, 40)) : undefined;

/** The first line of a section that is not a remark about it, such as a quote or a comment. */
function openingOf(index: Markdown, section: Section): number {
  const { all } = index.lines;
  let { start } = index.contentOf(section);
  while (start < section.end && all[start]!.startsWith(">")) {
    while (start < section.end && !isBlank(all[start]) && !/^([-*+]\s|#)/.test(all[start]!)) start++;
    start = index.trimmed({ start, end: section.end }).start;
  }
  return start;
}

/** The lists before the section's first sub-heading. A wrapped line that starts with `+` stays with its item. */
function listsOf(index: Markdown, section: Section): Item[][] {
  const subHeadings = [3, 4, 5, 6].flatMap((level) => index.sections(level, section));
  const end = Math.min(section.end, ...subHeadings.map(({ start }) => start));
  const lists: Item[][] = [];
  for (const item of index.items({ start: section.start, end })) {
    const last = lists.at(-1)?.at(-1);
    if (!last || !index.slice({ start: last.end, end: item.start }).every(isBlank)) lists.push([item]);
    else if (item.marker === "+" && last.marker !== "+" && last.end === item.start)
      Object.assign(last, { end: item.end, text: `${last.text}\n+ ${item.text}` });
    else lists.at(-1)!.push(item);
  }
  return lists;
}

/** The list that opens the section, or else the first dated one that is not part of a paragraph. */
export function ownList(index: Markdown, section: Section): Item[] {
  const { all } = index.lines;
  const opening = openingOf(index, section);
  const isOwn = (list: Item[]): boolean => {
    const { start } = list[0]!;
    if (start <= opening) return true;
    const above = index.trimmed({ start: opening, end: start });
    const isCaptioned = above.end - above.start === 1;
    const standsAlone = above.end < start && !LEADS_ON.test(all[above.end - 1]!);
    return (isCaptioned || standsAlone) && list.filter(timeOf).length * 2 > list.length;
  };
  return listsOf(index, section).find(isOwn) ?? [];
}

/** Where a new list goes: under plain paragraphs, but above prose that it could be taken for a part of. */
export function placeForList(index: Markdown, section: Section): number {
  const body = index.bodyOf(section);
  const lines = index.slice(body);
  const isPlain =
    index.items(section).length === 0 &&
    !lines.some((line) => line.startsWith("#")) &&
    !LEADS_ON.test(lines.at(-1) ?? "");
  return isPlain ? Math.max(section.body, body.end) : openingOf(index, section);
}

/** One step forward in time does not make a list oldest first: it may come from another time zone. */
export function isOldestFirst(list: readonly Item[]): boolean {
  const times = list.flatMap((item) => timeOf(item) ?? []);
  const steps = times.slice(1).map((time, at) => Math.sign(time - times[at]!));
  const forward = steps.filter((step) => step > 0).length;
  return forward > Math.max(1, steps.filter((step) => step < 0).length);
}

/** Sorts by day, and within a day by position. An entry without a date has that of its newer neighbour. */
export function newestFirst(list: readonly Item[]): Item[] {
  let day = "9999";
  const dated = (isOldestFirst(list) ? list.toReversed() : list).map((item) => {
    const time = timeOf(item);
    return { item, day: (day = time === undefined ? day : localDay(time)) };
  });
  return dated.sort((a, b) => b.day.localeCompare(a.day)).map(({ item }) => item);
}
