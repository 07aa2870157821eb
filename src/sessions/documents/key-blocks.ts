// Finds where each key of a front matter begins and ends, line by line. A third of real index files are not
// valid YAML, so this cannot be left to a YAML parser, which reads each value afterwards.
import { isBlank } from "../../text/lines.js";

export interface KeyBlock {
  key: string;
  start: number;
  /** The first line that is no longer part of it. */
  end: number;
  indent: number;
  /** The column after the colon. */
  valueColumn: number;
}

const KEY = /^(\s*)(?:"([^"]+)"|'([^']+)'|([^\s#"'[\]{}-][^:#]*?))\s*:(?=\s|$)/;
/** Inside an unclosed quote, only a line like this is believed to be the next key. */
const SURE_KEY = /^\s*(?:[a-z_]\w*:\s*(?:["'[{]|$)|(?:[a-z]+_\w+|stage|path):\s)/;

export const isComment = (line: string): boolean => line.trimStart().startsWith("#");
const indentOf = (line: string): number => line.length - line.trimStart().length;

/** Where a value that ends on this line closes: at the first `closer` with nothing but a comment after it. */
export function closingColumn(line: string, closer: string, from: number): number {
  const quoted = closer === "]" || closer === "}" ? /"(?:\\.|[^"\\])*"|'[^']*'/y : undefined;
  for (let at = from; at < line.length; at++) {
    if (quoted && ((quoted.lastIndex = at), quoted.test(line))) at = quoted.lastIndex - 1;
    else if (closer === '"' && line[at] === "\\" && at + 2 < line.length) at++;
    else if (closer === "'" && line.startsWith("''", at) && at + 2 < line.length) at++;
    else if (line[at] === closer && /^(\s+#.*|\s*)$/s.test(line.slice(at + 1))) return at + 1;
  }
  return -1;
}

export const CLOSERS: Record<string, string | undefined> = { '"': '"', "'": "'", "[": "]", "{": "}" };

function endOfDelimited(
  lines: readonly string[],
  start: number,
  limit: number,
  column: number,
): number | undefined {
  const closer = CLOSERS[lines[start]![column] ?? ""];
  if (!closer) return undefined;
  if (closingColumn(lines[start]!, closer, column + 1) !== -1) return start + 1;
  for (let at = start + 1; at < limit; at++) {
    if (SURE_KEY.test(lines[at]!) && indentOf(lines[at]!) <= indentOf(lines[start]!)) break;
    if (closingColumn(lines[at]!, closer, 0) !== -1) return at + 1;
  }
  return undefined;
}

function endOfIndented(lines: readonly string[], start: number, limit: number, indent: number): number {
  const isLiteral = /:\s+[|>]/.test(lines[start]!);
  let end = start + 1;
  for (let at = end; at < limit; at++) {
    const line = lines[at]!;
    const inside = indentOf(line) > indent || (indentOf(line) === indent && /^\s*-(\s|$)/.test(line));
    if (isBlank(line) || (isComment(line) && !(isLiteral && inside))) continue;
    if (!inside) break;
    end = at + 1;
  }
  return end;
}

/** The keys at the outermost level of these lines. Lines that belong to no key are passed over. */
export function keyBlocks(lines: readonly string[], from: number, limit: number): KeyBlock[] {
  const blocks: KeyBlock[] = [];
  for (let start = from; start < limit;) {
    const match = KEY.exec(lines[start]!.slice(0, 200));
    const indent = match?.[1]!.length ?? 0;
    if (!match || indent > (blocks[0]?.indent ?? indent)) {
      start++;
      continue;
    }
    const valueColumn = match[0].length;
    const opening = valueColumn + indentOf(lines[start]!.slice(valueColumn));
    const end = endOfDelimited(lines, start, limit, opening) ?? endOfIndented(lines, start, limit, indent);
    blocks.push({ key: match[2] ?? match[3] ?? match[4]!, start, end, indent, valueColumn });
    start = end;
  }
  return blocks;
}
