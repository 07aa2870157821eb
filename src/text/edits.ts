// The lines that differ between two texts, as pure functions. Lines count from 0, and a range does not include its end.

export interface Edit {
  oldStart: number;
  oldEnd: number;
  newStart: number;
  newEnd: number;
}

/** The unchanged lines that a diff shows on each side of an edit. */
export const CONTEXT = 3;

/** Each line keeps its ending. */
export const splitLines = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

/** Gathers the edits whose context would touch, as git does. */
export function nearbyEdits<T extends Edit>(edits: readonly T[]): T[][] {
  const groups: T[][] = [];
  for (const edit of edits) {
    const last = groups.at(-1);
    if (last && edit.oldStart - last.at(-1)!.oldEnd <= 2 * CONTEXT) last.push(edit);
    else groups.push([edit]);
  }
  return groups;
}

/** The old text with only these edits made. */
export function withEdits(
  before: readonly string[],
  after: readonly string[],
  edits: readonly Edit[],
): string {
  const parts = edits.flatMap((edit, at) => [
    before.slice(edits[at - 1]?.oldEnd ?? 0, edit.oldStart),
    after.slice(edit.newStart, edit.newEnd),
  ]);
  return [...parts, before.slice(edits.at(-1)?.oldEnd ?? 0)].flat().join("");
}

/** Whether an edit changes any of these old lines, or puts something between them. An empty range is a place. */
export const touches = ({ oldStart, oldEnd }: Edit, start: number, end: number): boolean =>
  start === end ? oldStart <= start && start <= oldEnd : oldStart < end && start < oldEnd;

/** Where an old line is in the new text. One that was changed is as near as can be told. */
export function followLine(edits: readonly Edit[], line: number): { line: number; isChanged: boolean } {
  const edit = edits.findLast(({ oldStart }) => oldStart <= line);
  if (!edit) return { line, isChanged: false };
  if (line >= edit.oldEnd) return { line: line - edit.oldEnd + edit.newEnd, isChanged: false };
  const last = Math.max(edit.newStart, edit.newEnd - 1);
  return { line: Math.min(edit.newStart + line - edit.oldStart, last), isChanged: true };
}

export interface Composed<Source> extends Edit {
  sources: Source[];
}

/** The edits from the first text to the third, given those to the second and those from it. Edits that touch become one. */
export function composeEdits<Source>(
  first: readonly Composed<Source>[],
  second: readonly Composed<Source>[],
): Composed<Source>[] {
  const inSecondText = [
    ...first.map((edit) => ({ edit, start: edit.newStart, end: edit.newEnd, isFirst: true })),
    ...second.map((edit) => ({ edit, start: edit.oldStart, end: edit.oldEnd, isFirst: false })),
  ].sort((a, b) => a.start - b.start);
  const result: Composed<Source>[] = [];
  let [grownBefore, grownAfter, reach] = [0, 0, -1];
  for (const { edit, start, end, isFirst } of inSecondText) {
    if (start > reach)
      result.push({
        oldStart: start - grownBefore,
        oldEnd: 0,
        newStart: start + grownAfter,
        newEnd: 0,
        sources: [],
      });
    const growth = edit.newEnd - edit.newStart - (edit.oldEnd - edit.oldStart);
    if (isFirst) grownBefore += growth;
    else grownAfter += growth;
    reach = Math.max(reach, end);
    const last = Object.assign(result.at(-1)!, { oldEnd: reach - grownBefore, newEnd: reach + grownAfter });
    last.sources.push(...edit.sources);
  }
  return result;
}

/** Edits as one hunk of a unified diff, which applies to the old text by itself. */
export function formatEdits(
  before: readonly string[],
  after: readonly string[],
  edits: readonly Edit[],
): string {
  const marked = (sign: string, lines: readonly string[]): string[] =>
    lines.map((line) => sign + (line.endsWith("\n") ? line : `${line}\n\\ No newline at end of file\n`));
  const start = Math.max(0, edits[0]!.oldStart - CONTEXT);
  const end = Math.min(before.length, edits.at(-1)!.oldEnd + CONTEXT);
  const rows = [
    ...edits.flatMap((edit, at) => [
      marked(" ", before.slice(edits[at - 1]?.oldEnd ?? start, edit.oldStart)),
      marked("-", before.slice(edit.oldStart, edit.oldEnd)),
      marked("+", after.slice(edit.newStart, edit.newEnd)),
    ]),
    marked(" ", before.slice(edits.at(-1)!.oldEnd, end)),
  ].flat();
  const range = (from: number, length: number): string => `${length > 0 ? from + 1 : from},${length}`;
  const newStart = Math.max(0, start + edits[0]!.newStart - edits[0]!.oldStart);
  const newLength = rows.filter(([sign]) => sign !== "-").length;
  return `@@ -${range(start, end - start)} +${range(newStart, newLength)} @@\n${rows.join("")}`;
}
