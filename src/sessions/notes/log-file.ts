// Edits session-log.md, the history of a sprint (a session in the `.ai_state` layout). A new entry goes on top, and
// existing ones stay, in whatever order or shape.
import { parseTime } from "../../text/time.js";
import { itemLines } from "../documents/escape.js";
import type { Item, Markdown } from "../documents/markdown.js";
import type { Section } from "../documents/outline.js";

export type Language = "en" | "zh";

const LABELS = {
  did: ["Did", "做了"],
  state: ["State", "状态"],
  decisions: ["Decisions", "决策"],
  next: ["Next", "下次接续"],
  blocker: ["Blocker", "blocker"],
  pointers: ["Pointers", "指针"],
  findings: ["Findings", "发现"],
  approaches: ["Approaches", "方案取舍"],
  assumptions: ["Assumptions", "假设"],
  notes: ["Notes", "备注"],
  archived: ["Moved from the index", "索引移出"],
} as const;

export type LogField = keyof typeof LABELS;
export type LogEntry = Partial<Record<LogField, readonly string[]>>;

const FIELDS = Object.keys(LABELS) as LogField[];
const LABELLED = /^[*_]*([^:：*_\n]{1,24})[*_]*\s*[:：](?:\*\*)?[ \t]*(.*)$/s;

export const noneIn = (language: Language): string => (language === "zh" ? "无" : "none");

const TIME =
  /(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?(?:[ T]+(\d\d?)[:：](\d\d(?::\d\d)?) ?(Z|UTC|[+-]\d\d:?\d\d)?)?/i;

/** The time in an entry's heading. A date alone counts as the start of its day. */
export function timeOfEntry(title: string): number | undefined {
  const found = TIME.exec(title);
  if (!found) return undefined;
  const [, year, month = "", day = "", hour = "0", rest = "00", zone = ""] = found;
  return parseTime(
    `${year}-${month.padStart(2, "0")}-${day.padStart(2, "0")} ${hour.padStart(2, "0")}:${rest}${zone}`,
    0,
  );
}

const HANDOFF_TITLE = /^[\d-]{10} - Handoff from /;
const DAY_MS = 24 * 3_600_000;

/** The part of a heading whose time decides its place in the order. */
const placeOf = (title: string): string => /\(checkpoint\) \(after (.*)\)$/.exec(title)?.[1] ?? title;

/**
 * The heading of a new entry. Headings name no time zone, so one written further east can seem to lie in the
 * future. The new one then says that it comes after it. `entries` are the dated ones.
 */
export function entryTitle(time: string, entries: readonly Section[]): string {
  const places = entries.map(({ title }) => placeOf(title));
  const next = places.find((own) => !HANDOFF_TITLE.test(own));
  const place = next !== undefined && timeOfEntry(next)! > timeOfEntry(places[0]!)! ? next : places[0];
  const seemsOlder = place !== undefined && timeOfEntry(time)! < timeOfEntry(place)!;
  return `${time} (checkpoint)${seemsOlder ? ` (after ${TIME.exec(place)![0].trim()})` : ""}`;
}

/** The dated entries, latest first. Of two with the same time, the upper one is the later. */
export function datedEntries(log: Markdown | undefined): Section[] {
  const dated = (log?.sections() ?? []).flatMap((section) => {
    const time = timeOfEntry(placeOf(section.title));
    return time === undefined ? [] : { section, time };
  });
  // A handoff's heading has no time of day. It follows that day's entries below it, which are the source's.
  for (const handoff of dated.filter(({ section }) => HANDOFF_TITLE.test(section.title))) {
    const endOfDay = handoff.time + DAY_MS;
    for (const { section, time } of dated)
      if (section.start > handoff.section.start && time < endOfDay)
        handoff.time = Math.max(handoff.time, time);
  }
  return dated.sort((a, b) => b.time - a.time).map(({ section }) => section);
}

function fieldItems(log: Markdown, entry: Section): [LogField, Item, value: string, label: string][] {
  return log.items(entry).flatMap((item) => {
    const [, label = "", value = ""] = LABELLED.exec(item.text) ?? [];
    const field = FIELDS.find((known) =>
      LABELS[known].some((name) => name.toLowerCase() === label.trim().toLowerCase()),
    );
    return field ? [[field, item, value.trim(), label] as [LogField, Item, string, string]] : [];
  });
}

export function readEntry(
  log: Markdown | undefined,
  entry: Section | undefined,
): Partial<Record<LogField, string>> {
  return log && entry
    ? Object.fromEntries(fieldItems(log, entry).map(([field, , value]) => [field, value]))
    : {};
}

export function languageOfLog(log: Markdown | undefined, entry: Section | undefined): Language | undefined {
  const labels = log && entry ? fieldItems(log, entry).filter(([field]) => field !== "blocker") : [];
  return labels.length === 0 ? undefined : /^\w/.test(labels[0]![3]) ? "en" : "zh";
}

function fieldLines(field: LogField, values: readonly string[], language: Language): string[] {
  const label = `${LABELS[field][language === "zh" ? 1 : 0]}:`;
  const isList = values.length > 1 && (field === "archived" || field === "notes");
  if (isList)
    return [
      `- ${label}`,
      ...values.flatMap((value) => itemLines("-", value)).map((line) => line && `  ${line}`),
    ];
  return itemLines("-", `${label} ${values.join("; ")}`);
}

export function entryLines(entry: LogEntry, language: Language): string[] {
  return FIELDS.flatMap((field) => (entry[field]?.length ? fieldLines(field, entry[field], language) : []));
}

export function addEntry(log: Markdown, title: string, lines: readonly string[]): void {
  log.insertBlock(log.sections()[0]?.start ?? log.lines.all.length, [`## ${title}`, ...lines]);
}

/** Replaces each given field of the latest entry. Notes, and what fell off the index, are only added to. */
export function amendLogEntry(log: Markdown, entry: LogEntry, language: Language): void {
  for (const field of FIELDS.filter((given) => entry[given]?.length)) {
    const latest = datedEntries(log)[0]!;
    const item =
      field === "archived" || field === "notes"
        ? undefined
        : fieldItems(log, latest).find(([own]) => own === field)?.[1];
    const end = log.items(latest).at(-1)?.end ?? latest.body;
    log.lines.replace(item?.start ?? end, item?.end ?? end, fieldLines(field, entry[field]!, language));
  }
}

export function removeEmptyNotes(log: Markdown, entry: Section): void {
  log.removeRanges(
    fieldItems(log, entry).flatMap(([field, item, value]) => (field === "notes" && !value ? item : [])),
  );
}
