// Reads the JSON or YAML that users and agents hand in.
import { CheckpointError } from "../errors.js";
import { decode } from "./decode.js";
import { isObject } from "./schemas.js";
import type { Source } from "./validate.js";
import { parseYaml, parseYamlDocuments, swallowedText, type ParsedYaml } from "./yaml.js";

/** Drops empty values, so that they count as left out. */
function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.filter((item) => item !== null).map(withoutNulls);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, inner]) => (inner === null ? [] : [[key, withoutNulls(inner)]])),
  );
}

/** Decodes input, without the code fence that agents like to put around it. */
function textOf(name: string, bytes: Uint8Array): string {
  return decode(name, bytes)
    .text.replace(/\r\n?/g, "\n")
    .replace(/^\s*```\w*(\n.*\n)```\s*$/s, "$1");
}

export interface Data {
  value: unknown;
  source: Source;
}

function wellFormed(name: string, code: string, { value, problem, lineOf }: ParsedYaml): Data {
  if (problem)
    throw new CheckpointError(
      code,
      `${name}, line ${problem.line}: not valid JSON or YAML: ${problem.message}`,
      "correct it and try again",
    );
  return { value: withoutNulls(value), source: { name, lineOf, code } };
}

/** Reads JSON or YAML that has to be well-formed. */
export const readData = (name: string, bytes: Uint8Array, code = "bad-input", scalars?: "typed"): Data =>
  wellFormed(name, code, parseYaml(name, textOf(name, bytes), scalars));

/** Like `readData`, for a file that may hold several documents. Empty ones are left out. */
export const readDocuments = (name: string, bytes: Uint8Array, code: string): Data[] =>
  parseYamlDocuments(name, textOf(name, bytes))
    .map((document) => wellFormed(name, code, document))
    .filter(({ value }) => value !== null);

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
