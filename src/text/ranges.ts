// Sets of line numbers, written as `4-9,15`.

export type LineRange = readonly [first: number, last: number];

export function rangesOf(lines: Iterable<number>): LineRange[] {
  const ranges: [number, number][] = [];
  for (const line of [...lines].sort((a, b) => a - b)) {
    const last = ranges.at(-1);
    if (last && line <= last[1] + 1) last[1] = line;
    else ranges.push([line, line]);
  }
  return ranges;
}

export const formatRanges = (lines: Iterable<number>): string =>
  rangesOf(lines)
    .map(([first, last]) => (first === last ? first : `${first}-${last}`))
    .join();

/** Nothing if any part is not a line or a range of lines. */
export function parseRanges(text: string): LineRange[] | undefined {
  const ranges = text.split(",").map((part): LineRange => {
    const [, first, last = first] = /^(\d{1,9})(?:-(\d{1,9}))?$/.exec(part) ?? [];
    return [Number(first), Number(last)];
  });
  return ranges.every(([first, last]) => first >= 1 && first <= last) ? ranges : undefined;
}

export const isInRanges = (ranges: readonly LineRange[], line: number): boolean =>
  ranges.some(([first, last]) => first <= line && line <= last);

/** Only for ranges of our own, which are no longer than their file. */
export const linesInRanges = (text: string): number[] =>
  (parseRanges(text) ?? []).flatMap(([first, last]) =>
    Array.from({ length: last - first + 1 }, (_, at) => first + at),
  );
