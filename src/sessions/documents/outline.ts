// Where a Markdown file's headings and list items are. A history can have thousands of entries, so the
// parser is only given the parts that are asked about, or in which a line might not be what it seems.
import MarkdownIt from "markdown-it";

export interface Range {
  start: number;
  end: number;
}

export interface Section extends Range {
  title: string;
  level: number;
  /** The first line after the heading. */
  body: number;
}

export interface Outline {
  sections: Section[];
  /** What would close a code block or comment that runs to the end of the file. */
  unclosed: string | undefined;
}

const parser = MarkdownIt("commonmark");
parser.core.ruler.enableOnly(["block"]);

type Token = ReturnType<typeof parser.parse>[number];

const PLAIN_HEADING = /^(#{1,6}) +(.*[^#\s])\s*$/s;
/** A line that needs the real parser: it could open a block that hides headings, or be a heading in another form. */
const DOUBTFUL = /^\s*(?:```|~~~|<|#|[-=]+\s*$)/;

const parse = (lines: readonly string[], { start, end }: Range): Token[] =>
  parser.parse(`${lines.slice(start, end).join("\n")}\n`, {});

function nextHeading(lines: readonly string[], from: number): number {
  let at = Math.min(from, lines.length);
  while (at < lines.length && !(lines[at]!.startsWith("#") && PLAIN_HEADING.test(lines[at]!))) at++;
  return at;
}

/** Parses from `start` up to a heading that proves to be one, and returns that line. */
function parseUpToHeading(
  lines: readonly string[],
  start: number,
  firstGuess: number,
  outline: Outline,
): number {
  for (let end = firstGuess; ; end = nextHeading(lines, end + (end - start))) {
    const tokens = parse(lines, { start, end: end + 1 });
    const last = tokens.findLast((token) => token.level === 0 && token.map);
    if (end < lines.length && !(last?.type === "heading_open" && last.map![0] === end - start)) continue;
    tokens.forEach(({ type, level, map, tag }, at) => {
      if (type !== "heading_open" || level > 0 || start + map![0] === end) return;
      outline.sections.push({
        title: tokens[at + 1]!.content,
        level: Number(tag[1]),
        start: start + map![0],
        body: start + map![1],
        end: lines.length,
      });
    });
    if (last?.type === "fence" && last.content.split("\n").length === last.map![1] - last.map![0])
      outline.unclosed = last.markup;
    if (last?.type === "html_block" && last.content.startsWith("<!--") && !last.content.includes("-->"))
      outline.unclosed = "-->";
    return end;
  }
}

export function outlineOf(lines: readonly string[], bodyStart: number): Outline {
  const outline: Outline = { sections: [], unclosed: undefined };
  for (let start = bodyStart; start < lines.length;) {
    const heading = PLAIN_HEADING.exec(lines[start]!);
    const end = nextHeading(lines, start + 1);
    let doubtful = false;
    for (let at = heading ? start + 1 : start; at < end && !doubtful; at++)
      doubtful = DOUBTFUL.test(lines[at]!);
    if (heading && !doubtful)
      outline.sections.push({
        title: heading[2]!,
        level: heading[1]!.length,
        start,
        body: start + 1,
        end: lines.length,
      });
    start = doubtful ? parseUpToHeading(lines, start, end, outline) : end;
  }
  const open: Section[] = [];
  for (const section of outline.sections) {
    while ((open.at(-1)?.level ?? 0) >= section.level) open.pop()!.end = section.start;
    open.push(section);
  }
  return outline;
}

export type Depth = "outermost" | "all";

/** List items that start a line. `range` starts at a heading, or at the top. */
export function itemRanges(lines: readonly string[], range: Range, depth: Depth): Range[] {
  const items = parse(lines, range).filter(
    ({ type, level }) => type === "list_item_open" && (level === 1 || depth === "all"),
  );
  return items
    .filter(({ map }, at) => map![0] !== items[at - 1]?.map![0])
    .map(({ map }) => ({ start: range.start + map![0], end: range.start + map![1] }));
}
