// Edits `.ai_state/_index.md`, the short file that tells an agent which sprint is current and where it stands. Its
// lists are capped, and most of its keys belong to other tools.
import { shorten } from "../../text/words.js";
import { itemLines, oneLine } from "../documents/escape.js";
import type { Markdown } from "../documents/markdown.js";
import type { Range, Section } from "../documents/outline.js";
import type { Language } from "./log-file.js";
import { isOldestFirst, newestFirst, ownList, placeForList } from "./state-list.js";

const LIMIT = 10;
const HEADINGS = { zh: "当前状态", en: "Current State" };

export const indexTemplate = (): string[] => [
  "---",
  'current_sprint_slug: ""',
  "---",
  "",
  `## ${HEADINGS.en}`,
];

function stateSection(index: Markdown): Section | undefined {
  return (
    index.named(...Object.values(HEADINGS))[0] ??
    index.sections().find(({ title }) => /^(当前状态|current state)\s*[(（]/i.test(title))
  );
}

export function languageOfIndex(index: Markdown): Language {
  return /\p{Script=Han}/u.test(stateSection(index)?.title ?? index.lines.all.join("")) ? "zh" : "en";
}

export function stateEntries(index: Markdown): string[] {
  const section = stateSection(index);
  return section ? newestFirst(ownList(index, section)).flatMap((item) => index.slice(item)) : [];
}

/** What Current State says besides its list of entries. */
export function stateProse(index: Markdown): string {
  const section = stateSection(index);
  if (!section) return "";
  const { start, end } = index.contentOf(section);
  const list = ownList(index, section);
  const parts = [
    { start, end: list[0]?.start ?? end },
    { start: list.at(-1)?.end ?? end, end },
  ];
  return parts
    .map((part) => index.slice(index.trimmed(part)).join("\n"))
    .filter(Boolean)
    .join("\n\n");
}

export function endsWithRoutes(index: Markdown, routes: readonly string[]): boolean {
  const listed = routes.length === 0 ? [] : index.front.list("route_history").slice(-routes.length);
  return routes.every((route, at) => route === listed[at]);
}

export function pushRoutes(index: Markdown, routes: readonly string[]): string[] {
  return routes.length === 0 ? [] : index.front.push("route_history", routes, LIMIT);
}

/** Adds an entry at the newest end of the current-state list, or in place of the one from `replaces`. Returns what falls off. */
export function pushState(
  index: Markdown,
  time: string,
  text: string,
  language: Language,
  replaces?: string,
): string[] {
  const section = stateSection(index) ?? index.ensureSection(HEADINGS[language], []);
  const items = ownList(index, section);
  const lines = itemLines(items[0]?.marker ?? "-", `\`${time}\`: ${shorten(oneLine(text), 160)}`);
  const replaced = replaces === undefined ? undefined : items.find((item) => item.text.includes(replaces));
  if (replaced) {
    index.lines.replace(replaced.start, replaced.end, lines);
    return [];
  }
  const dropped = newestFirst(items).slice(LIMIT - 1);
  if (items.length === 0) index.insertBlock(placeForList(index, section), lines);
  else {
    const at = isOldestFirst(items) ? items.at(-1)!.end : items[0]!.start;
    index.lines.insert(at, lines);
    const shift = ({ start }: Range): number => (start >= at ? lines.length : 0);
    index.removeRanges(
      dropped.map((item) => ({ start: item.start + shift(item), end: item.end + shift(item) })),
    );
  }
  return dropped.map((item) => item.text);
}
