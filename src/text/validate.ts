// Checks what users and agents hand in against a schema, and says which field is wrong and where.
import * as v from "valibot";
import { CheckpointError } from "../errors.js";
import { decode } from "./decode.js";
import { nearest } from "./nearest.js";
import { spelled } from "./words.js";
import { isRecord, parseYaml, swallowedText, type ParsedYaml } from "./yaml.js";

export interface Source {
  name: string;
  lineOf?: ParsedYaml["lineOf"] | undefined;
  /** The error's code. */
  code?: string;
}

type Path = (string | number)[];

/** The keys that the object at `path` may have. */
function keysAt(schema: unknown, path: Path): string[] {
  const { wrapped, entries, item, options } = (schema ?? {}) as {
    wrapped?: unknown;
    entries?: Record<string, unknown>;
    item?: unknown;
    options?: unknown[];
  };
  if (wrapped) return keysAt(wrapped, path);
  if (options) return options.flatMap((option) => keysAt(option, path));
  if (path.length === 0) return Object.keys(entries ?? {});
  return item || entries ? keysAt(item ?? entries![path[0]!], path.slice(1)) : [];
}

export function fieldError(source: Source, path: Path, problem: string, hint: string): CheckpointError {
  const place = source.lineOf ? `${source.name}, line ${source.lineOf(path)}` : source.name;
  const field = path
    .map((key) => (typeof key === "number" ? `[${key}]` : `.${key}`))
    .join("")
    .replace(/^\./, "");
  return new CheckpointError(
    source.code ?? "bad-input",
    `${place}: ${field || "the whole of it"} ${problem}`,
    hint,
  );
}

export function validate<Schema extends v.GenericSchema>(
  schema: Schema,
  value: unknown,
  source: Source,
): v.InferOutput<Schema> {
  const result = v.safeParse(schema, value);
  if (result.success) return result.output;
  const issue = result.issues.find(({ expected }) => expected === "never") ?? result.issues[0];
  const path = (issue.path ?? []).map(({ key }) => key as string | number);
  if (issue.expected === "never") {
    const known = keysAt(schema, path.slice(0, -1));
    throw fieldError(
      source,
      path,
      `is not a known key; the nearest is "${nearest(String(path.at(-1)), known)}"`,
      `use one of: ${known.join(", ")}`,
    );
  }
  const generic = issue.message.startsWith("Invalid ");
  const problem =
    issue.received === "undefined"
      ? "is missing"
      : generic
        ? `should be ${issue.expected}, not ${issue.received.slice(0, 60)}`
        : issue.message;
  throw fieldError(source, path, problem, "correct it and try again");
}

/** An empty value counts as left out. */
function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.filter((item) => item !== null).map(withoutNulls);
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, inner]) => (inner === null ? [] : [[key, withoutNulls(inner)]])),
  );
}

/** Agents like to put a code fence around what they hand in. */
function textOf(name: string, bytes: Uint8Array): string {
  return decode(name, bytes)
    .text.replace(/\r\n?/g, "\n")
    .replace(/^\s*```\w*(\n.*\n)```\s*$/s, "$1");
}

/** Reads JSON or YAML that has to be well-formed. */
export function readData(
  name: string,
  bytes: Uint8Array,
  code = "bad-input",
  scalars?: "typed",
): { value: unknown; source: Source } {
  const { value, problem, lineOf } = parseYaml(name, textOf(name, bytes), scalars);
  if (problem)
    throw new CheckpointError(
      code,
      `${name}, line ${problem.line}: not valid JSON or YAML: ${problem.message}`,
      "correct it and try again",
    );
  return { value: withoutNulls(value), source: { name, lineOf, code } };
}

/** Like `readData`, for input whose values are sentences. None of their words may go missing. */
export function readProse(name: string, bytes: Uint8Array): { value: unknown; source: Source } {
  const data = readData(name, bytes);
  if (data.value === null)
    throw new CheckpointError("bad-input", `${name} is empty`, "give its keys as JSON or YAML");
  const swallowed = swallowedText(textOf(name, bytes));
  if (!swallowed) return data;
  throw new CheckpointError(
    "bad-input",
    `${name}, line ${swallowed.line}: YAML would leave "${swallowed.words}" out of the value`,
    "put the whole value in quotes; start a real comment with # and a space",
  );
}

/** Accepts the fixed words of these keys in any letter case or spacing, before a schema sees them. */
export function respell(value: unknown, known: Record<string, readonly string[]>): unknown {
  return JSON.parse(JSON.stringify(value ?? null), (key, inner: unknown) => {
    const spell = (word: unknown): unknown => (typeof word === "string" ? spelled(known[key]!, word) : word);
    return !Object.hasOwn(known, key) ? inner : Array.isArray(inner) ? inner.map(spell) : spell(inner);
  });
}
