// Keeps text that a hook injects from saying anything twice, or nothing under a heading.
import { comparisonKey, saysNothing } from "../documents/escape.js";

const LIST_MARKER = /^\s*(?:[-*+]|\d+[.)])\s+(?:\[[ x]\] )?/;
const LABEL = /^[*_]*[^:：*_\n]{1,24}[*_]*[:：][*_]*\s*/;

const levelOf = (line: string | undefined): number => /^#+(?= )/.exec(line ?? "")?.[0].length ?? 0;

/** What a line says, with and without a label such as `Next:`. */
function keysOf(line: string): string[] {
  const item = line.replace(LIST_MARKER, "");
  return [item, item.replace(LABEL, "")].map(comparisonKey).filter(Boolean);
}

/** Takes out of a history entry what `elsewhere` has too, what says nothing, and a title that only quotes it. */
export function withoutRepeats(entry: string, elsewhere: string): string {
  const known = elsewhere.split("\n").flatMap(keysOf);
  const isKnown = (key: string): boolean =>
    known.some((other) => other === key || other.endsWith(` - ${key}`));
  const lines = entry.split("\n");
  const isContinued = (at: number): boolean =>
    /^\s+\S/.test(lines[at + 1] ?? "") && !LIST_MARKER.test(lines[at + 1]!);
  const body = lines.filter((line) => levelOf(line) === 0).join("\n");
  const untitled = (heading: string): string =>
    heading.replace(/ - (.+?)…?$/, (whole, title: string) => (body.includes(title) ? "" : whole));
  return lines
    .flatMap((line, at) => {
      if (levelOf(line) > 0) return untitled(line);
      return !isContinued(at) && keysOf(line).some((key) => saysNothing(key) || isKnown(key)) ? [] : line;
    })
    .join("\n");
}

export function withoutEmptyHeadings(text: string): string {
  const kept: string[] = [];
  let following: string | undefined;
  for (const line of text.split("\n").reverse()) {
    const hasBody =
      following !== undefined && (levelOf(following) === 0 || levelOf(following) > levelOf(line));
    if (levelOf(line) > 0 && !hasBody) continue;
    if (line.trim()) following = line;
    kept.push(line);
  }
  return kept
    .reverse()
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}
