// The lines of a diff, and the words in them that changed.
import { diffWordsWithSpace, type StructuredPatchHunk } from "diff";
import type { Edit } from "../../../text/edits.js";
import { runsOf } from "../../../text/runs.js";
import { inert } from "../../../text/words.js";
import { highlight, type Token } from "../highlight.js";

export interface Line {
  /** `\` is git's remark that the line before it has no newline. */
  sign: " " | "+" | "-" | "\\";
  /** From 1, on the sides that have it. */
  old?: number | undefined;
  now?: number | undefined;
  text: string;
}

export interface Piece extends Token {
  isChanged: boolean;
}

const LONGEST_COMPARED = 1000;

/** The lines of both texts from the first edit to the last, with this many unchanged ones before and after. */
export function linesOf(
  texts: [string[], string[]],
  edits: readonly Edit[],
  before: number,
  after: number,
): Line[] {
  const lines: Line[] = [];
  let [old, now] = [edits[0]!.oldStart - before, edits[0]!.newStart - before];
  const add = (sign: Line["sign"]): void => {
    const text = sign === "-" ? texts[0][old]! : texts[1][now]!;
    lines.push({
      sign,
      old: sign === "+" ? undefined : ++old,
      now: sign === "-" ? undefined : ++now,
      text: text.replace(/\n$/, ""),
    });
    if (sign !== " " && !text.endsWith("\n")) lines.push({ sign: "\\", text: "No newline at end of file" });
  };
  for (const edit of edits) {
    while (old < edit.oldStart) add(" ");
    while (old < edit.oldEnd) add("-");
    while (now < edit.newEnd) add("+");
  }
  for (let left = after; left > 0; left--) add(" ");
  return lines;
}

export function linesOfHunk({ oldStart: old, newStart: now, lines }: StructuredPatchHunk): Line[] {
  return lines.map((line) => {
    const sign = (line[0] ?? " ") as Line["sign"];
    if (sign === "\\") return { sign, text: line.slice(2) };
    return {
      sign,
      old: sign === "+" ? undefined : old++,
      now: sign === "-" ? undefined : now++,
      text: line.slice(1),
    };
  });
}

/** Each removed line beside the added one that took its place. An unchanged line is on both sides. */
export function sideBySide(lines: readonly Line[]): [Line | undefined, Line | undefined][] {
  return runsOf(lines, ({ sign }) => sign === " ").flatMap((run): [Line | undefined, Line | undefined][] => {
    if (run[0].sign === " ") return run.map((line) => [line, line]);
    const firstAdded = run.findIndex(({ sign }) => sign === "+");
    const [removed, added] =
      firstAdded === -1 ? [run, []] : [run.slice(0, firstAdded), run.slice(firstAdded)];
    return Array.from({ length: Math.max(removed.length, added.length) }, (_, at) => [
      removed[at],
      added[at],
    ]);
  });
}

/** For each character of the two texts, whether it is in a word that changed. Nothing if little is the same. */
function changedWords(before: string, after: string): [boolean[], boolean[]] | undefined {
  if (before.length + after.length > LONGEST_COMPARED) return undefined;
  const marks: [boolean[], boolean[]] = [[], []];
  let same = 0;
  for (const { value, added, removed } of diffWordsWithSpace(before, after)) {
    const run = Array<boolean>(value.length).fill(added || removed);
    if (!added) marks[0].push(...run);
    if (!removed) marks[1].push(...run);
    if (!added && !removed) same += value.trim().length;
  }
  return same * 3 >= Math.min(before.trim().length, after.trim().length) && same > 0 ? marks : undefined;
}

/** Each line as runs of text that have one colour, and have changed or not. */
export function piecesOf(path: string, lines: readonly Line[]): Map<Line, Piece[]> {
  // A carriage return is spelled out only where some lines lack it.
  const isCrlf = lines.every(
    ({ sign, text }, at) => text.endsWith("\r") || sign === "\\" || lines[at + 1]?.sign === "\\",
  );
  const textOf = ({ text }: Line): string => inert(isCrlf ? text.replace(/\r$/, "") : text);
  const marks = new Map<Line, boolean[] | undefined>();
  for (const run of runsOf(
    lines.filter(({ sign }) => sign !== "\\"),
    ({ sign }) => sign === " ",
  )) {
    const sides = ["-", "+"].map((wanted) => run.filter(({ sign }) => sign === wanted));
    const found = changedWords(...(sides.map((side) => side.map(textOf).join("\n")) as [string, string]));
    for (const [at, side] of found ? sides.entries() : [])
      for (const line of side) marks.set(line, found![at]!.splice(0, textOf(line).length + 1));
  }
  const pieces = new Map<Line, Piece[]>();
  for (const side of ["old", "now"] as const) {
    const own = lines.filter((line) => line[side] !== undefined);
    const tokens = highlight(path, own.map(textOf));
    for (const [at, line] of own.entries()) {
      const changed = marks.get(line);
      const split = ({ text, style }: Token): Piece[] =>
        changed
          ? runsOf(
              text.split("").map((char) => ({ char, isChanged: changed.shift()! })),
              ({ isChanged }) => isChanged,
            ).map((run) => ({
              text: run.map(({ char }) => char).join(""),
              style,
              isChanged: run[0].isChanged,
            }))
          : [{ text, style, isChanged: false }];
      pieces.set(line, (tokens[at] ?? []).flatMap(split));
    }
  }
  return pieces;
}
