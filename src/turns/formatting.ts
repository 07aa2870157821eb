// Whether a change to a file that a turn has edited looks like a formatter's. These are pure functions of text.
import { diffLines, type ChangeObject } from "diff";

/** A diff of two texts that are further apart than this many lines takes too long, and is no evidence. */
const MOST_EDITS = 2000;

const withoutLayout = (text: string): string =>
  text
    .replace(/[\s;]+/g, "")
    .replaceAll("'", '"')
    .replace(/,(?=[)\]}]|$)/g, "");

export const altersOnlyLayout = (before: string, after: string): boolean =>
  withoutLayout(before) === withoutLayout(after);

/** The lines from `start` up to `end` became `added`, which is at line `at` of the new text. */
interface Edit {
  start: number;
  end: number;
  at: number;
  length: number;
  removed: string;
  added: string;
}

function editsBetween(before: string, after: string): Edit[] | undefined {
  const parts: ChangeObject<string>[] | undefined = diffLines(before, after, { maxEditLength: MOST_EDITS });
  const edits: Edit[] = [];
  let [old, fresh, edit] = [0, 0, undefined as Edit | undefined];
  for (const { added, removed, count, value } of parts ?? []) {
    if (!added && !removed) edit = undefined;
    else if (!edit)
      edits.push((edit = { start: old, end: old, at: fresh, length: 0, removed: "", added: "" }));
    if (!added) old += count;
    if (!removed) fresh += count;
    if (edit) Object.assign(edit, added ? { length: count, added: value } : { end: old, removed: value });
  }
  return parts && edits;
}

/** From the first line up to the second. It is empty where lines were removed. */
type Span = [start: number, end: number];

/** Where a span is after these edits. One that they touch grows to cover them. */
function carried([start, end]: Span, edits: readonly Edit[]): Span {
  const moved = (line: number, isEnd: boolean): number => {
    const edit = edits.findLast((other) => other.start < line);
    if (!edit) return line;
    return line >= edit.end ? line - edit.end + edit.at + edit.length : edit.at + (isEnd ? edit.length : 0);
  };
  return [moved(start, false), moved(end, true)];
}

/** Whether each part of a change alters only layout, or lies on or next to lines that one of `own` changed. */
export function staysOnOwnLines(
  before: string,
  after: string,
  own: readonly (readonly [string, string])[],
): boolean {
  const spans = own.flatMap(([was, became]) => {
    const since = editsBetween(became, before);
    return since
      ? (editsBetween(was, became) ?? []).map(({ at, length }) => carried([at, at + length], since))
      : [];
  });
  const isExplained = ({ start, end, removed, added }: Edit): boolean =>
    altersOnlyLayout(removed, added) || spans.some(([from, to]) => start <= to && end >= from);
  return editsBetween(before, after)?.every(isExplained) ?? false;
}
