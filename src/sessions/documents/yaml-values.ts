// One YAML value at a time: reading it although it may be damaged, and writing it in a given style.
import { isObject } from "../../text/schemas.js";
import { parseYaml } from "../../text/yaml.js";

export type Quote = '"' | "'" | "";

export function quoteOf(source: string): Quote {
  return source.startsWith('"') ? '"' : source.startsWith("'") ? "'" : "";
}

/** Parses one value. `source` is all that follows its key's colon. */
export function parseValue(source: string, scalars?: "typed"): unknown {
  const { value } = parseYaml("front matter", `key: ${source}`, scalars);
  return isObject(value) && Object.keys(value).length === 1 ? value.key : undefined;
}

/** What a person would take an invalid value to say: the text between its outer quotes. */
export function salvageText(source: string): string {
  const quote = quoteOf(source);
  return quote
    ? source.slice(1, source.length > 1 && source.endsWith(quote) ? -1 : undefined).replaceAll('\\"', '"')
    : source;
}

export function readText(source: string): string {
  const value = parseValue(source);
  return typeof value === "string" ? value : value === null ? "" : salvageText(source);
}

/** The source of each item of `[a, "b, c"]`, even if its brackets or quotes do not add up. */
export function flowItems(source: string): string[] {
  const inner = source.replace(/^\[|\]$/g, "");
  const item =
    /(?<=^|[\s,])#.*|"(?:\\.|[^\\])*?"(?=\s*(?:,|$|#))|'(?:''|[^'])*'(?=\s*(?:,|$|#))|\{[^}]*\}|[^,\s][^,\n]*/g;
  return (inner.match(item) ?? [])
    .filter((found) => !found.startsWith("#"))
    .map((found) => found.trim().replace(/\s*\n\s*/g, " "));
}

const UNPRINTABLE = /[\p{Cc}\u2028\u2029\ufeff\ufffe\uffff]/gu;
/** Words that other YAML readers take for booleans, and anything that they might take for a date or a number. */
const MISREAD_ELSEWHERE = /^(y|n|yes|no|on|off|[\d:_.+-]+|\d{4}-\d\d-\d\d[t ].*)$/i;

/** Writes text as a YAML value on one line. Falls back to double quotes where the wanted style cannot hold it. */
export function formatText(value: string, quote: Quote, inFlow = false): string {
  const printable = value.search(UNPRINTABLE) === -1;
  if (quote === "'" && printable) return `'${value.replaceAll("'", "''")}'`;
  const plain =
    quote === "" &&
    printable &&
    value !== "" &&
    !MISREAD_ELSEWHERE.test(value) &&
    !(inFlow && /[,[\]{}]/.test(value));
  if (plain && parseValue(value, "typed") === value) return value;
  return JSON.stringify(value).replace(
    UNPRINTABLE,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
