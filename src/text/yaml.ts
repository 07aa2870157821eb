import {
  LineCounter,
  parseAllDocuments,
  parseDocument,
  visit,
  type Document,
  type DocumentOptions,
  type ParseOptions,
} from "yaml";
import { CheckpointError, messageOf } from "../errors.js";

export interface ParsedYaml {
  /** Undefined if there is a problem. */
  value: unknown;
  problem?: { line: number; message: string };
  /** The line of a field, or of the nearest one above it that exists. */
  lineOf(path: readonly (string | number)[]): number;
}

/** Numbers and booleans keep the spelling that they were written in, so `1.10` and `007` stay as they are. */
function keepSpelling(document: Document): void {
  visit(document, {
    Scalar(_, node) {
      if (node.value !== null && typeof node.value !== "string" && typeof node.value !== "symbol")
        node.value = node.source ?? String(node.value);
    },
  });
}

type Scalars = "as-written" | "typed";

function valueOf(document: Document, lineCounter: LineCounter, scalars: Scalars): ParsedYaml {
  const lineOf = (path: readonly (string | number)[]): number => {
    const node: unknown = document.getIn(path, true);
    const start = (node as { range?: number[] } | undefined)?.range?.[0];
    return start === undefined
      ? path.length === 0
        ? 1
        : lineOf(path.slice(0, -1))
      : lineCounter.linePos(start).line;
  };
  const [error] = document.errors;
  if (error)
    return {
      value: undefined,
      lineOf,
      problem: { line: lineCounter.linePos(error.pos[0]).line, message: error.message },
    };
  if (scalars === "as-written") keepSpelling(document);
  return { value: document.toJS({ maxAliasCount: 100 }), lineOf };
}

/** A file built to exhaust memory is refused, not reported as a problem. */
function parseWith(
  name: string,
  scalars: Scalars,
  parse: (options: ParseOptions & DocumentOptions) => Document[],
): ParsedYaml[] {
  const lineCounter = new LineCounter();
  try {
    const documents = parse({ lineCounter, prettyErrors: false, logLevel: "error" });
    return documents.map((document) => valueOf(document, lineCounter, scalars));
  } catch (error) {
    if (/^Unresolved alias/.test(messageOf(error)))
      return [{ value: undefined, lineOf: () => 1, problem: { line: 1, message: messageOf(error) } }];
    throw new CheckpointError(
      "yaml-bomb",
      `${name} is refused: its YAML aliases or nesting expand too far`,
      "write the values out, without aliases",
      error,
    );
  }
}

/** Reads YAML or JSON. */
export const parseYaml = (name: string, text: string, scalars: Scalars = "as-written"): ParsedYaml =>
  parseWith(name, scalars, (options) => [parseDocument(text, options)])[0]!;

/** Reads each of the documents that `---` divides. */
export const parseYamlDocuments = (name: string, text: string): ParsedYaml[] =>
  parseWith(name, "as-written", (options) => parseAllDocuments(text, options));

/** The first place where YAML takes part of an unquoted sentence for syntax, as in `Fixed #42` or `!important`. */
export function swallowedText(text: string): { line: number; words: string } | undefined {
  let found: { line: number; words: string } | undefined;
  visit(parseDocument(text, { prettyErrors: false, logLevel: "error" }), {
    Scalar(_, { type, tag, range }) {
      if (type !== "PLAIN" || !range) return undefined;
      const comment = /^[ \t]*(#[^\s#].*)/.exec(text.slice(range[1], range[1] + 60))?.[1];
      const words = tag?.startsWith("!") ? tag : comment;
      if (words === undefined) return undefined;
      found = { line: text.slice(0, range[1]).split("\n").length, words };
      return visit.BREAK;
    },
  });
  return found;
}
