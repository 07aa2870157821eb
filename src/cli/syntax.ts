// How a command's fields are written on the command line: its flags, its arguments and what follows `--`.
import type { Field, Fields } from "../actions/fields.js";
import { usageError } from "../errors.js";

export interface Flag {
  /** The field that it sets. */
  key: string;
  /** Such as `-m` and `--message`. The last one is its name. */
  spellings: string[];
  /** What the help calls its value, if it takes one. */
  value: string | undefined;
  summary: string;
  isRepeatable: boolean;
  /** The field's value, from what was typed after each use of the flag. */
  read(typed: string[]): unknown;
}

export const kebabCase = (key: string): string =>
  key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);

/** As cac takes it and the help shows it, such as `-m, --message <text>`. */
export const usageOfFlag = ({ spellings, value }: Flag): string =>
  spellings.join(", ") + (value ? ` <${value}>` : "");

function readValue({ type, separator }: Field, name: string, typed: string[]): unknown {
  if (type === "flag") return !name.startsWith("--no-");
  if (type === "texts") return separator ? typed[0]!.split(separator) : typed;
  if (type !== "amount") return typed.join("\n\n");
  if (/^\d+$/.test(typed[0]!)) return Number(typed[0]);
  throw usageError(`${name} needs a whole number, not "${typed[0]}"`, `for example: ${name} 20`);
}

function flagsOfField(key: string, field: Field): Flag[] {
  const { type, choices, short, value, description, paragraphs, separator } = field;
  if (choices)
    return Object.entries(choices).map(([choice, summary]) => ({
      key,
      spellings: [`--${choice}`],
      value,
      summary,
      isRepeatable: false,
      read: () => choice,
    }));
  const name = `--${field.flag ?? kebabCase(key)}`;
  const isList = type === "texts" && !separator;
  const remark = paragraphs ? `; each -${short} is a paragraph` : isList ? " (repeatable)" : "";
  return [
    {
      key,
      spellings: short ? [`-${short}`, name] : [name],
      value,
      summary: (field.whenOff ?? description) + remark,
      isRepeatable: isList || paragraphs === true,
      read: (typed) => readValue(field, name, typed),
    },
  ];
}

export const fieldsAt = (fields: Fields, place: Field["place"]): [key: string, field: Field][] =>
  Object.entries(fields).filter(([, field]) => field.place === place);

export const flagsOf = (fields: Fields): Flag[] =>
  fieldsAt(fields, undefined).flatMap(([key, field]) => flagsOfField(key, field));

const globalFlag = (spellings: string, summary: string, value?: string): Flag => ({
  key: spellings.replace(/.*-/, ""),
  spellings: spellings.split(", "),
  value,
  summary,
  isRepeatable: value !== undefined,
  read: (typed) => (value ? typed : true),
});

export const GLOBAL_FLAGS: Flag[] = [
  globalFlag("-C", "Run as if started in this folder", "dir"),
  globalFlag("--json", "Print one JSON object, also on failure"),
  globalFlag("-q, --quiet", "Print no confirmations, progress or hints"),
  globalFlag("-h, --help", "Show help"),
  globalFlag("--version", "Show the version"),
];

/** Such as `<point> [path]`. */
export function argumentsOf(fields: Fields): string {
  return fieldsAt(fields, "argument")
    .map(([, { type, value, isRequired }]) =>
      type === "texts"
        ? isRequired
          ? `<...${value}>`
          : `[...${value}]`
        : isRequired
          ? `<${value}>`
          : `[${value}]`,
    )
    .join(" ");
}

export function usageOf(name: string, fields: Fields): string {
  const rest = fieldsAt(fields, "rest").map(([, { value }]) => `[-- <${value}>...]`);
  return ["git checkpoint", name, argumentsOf(fields), flagsOf(fields).length > 0 && "[options]", ...rest]
    .filter(Boolean)
    .join(" ");
}
