// The parts from which an action declares its input. Command-line flags, help, completion, MCP tools, the
// page's calls and the library's types are all made from these declarations.
import * as v from "valibot";

/** How a field is written on the command line. By default it is a flag with the field's name in kebab-case. */
export interface Spelling {
  /** What the help calls its value. Completion offers the names that go with it, as for `point` or `session`. */
  value?: string;
  /** The long flag without its dashes, where that is not the field's name. `no-…` sets a boolean to false. */
  flag?: string;
  /** What the help says of a `no-…` flag. */
  whenOff?: string;
  short?: string;
  /** Not a flag, but an argument, or the words after `--`. `nowhere` is for the other front ends alone. */
  place?: "argument" | "rest" | "nowhere";
  /** For a text: the flag may be repeated, and each value is a paragraph. */
  paragraphs?: boolean;
  /** For a list: it comes as one value, divided by this. */
  separator?: string;
  /** For a choice: each value is a flag of its own, with this description. */
  choices?: Readonly<Record<string, string>>;
}

export interface Field<T = unknown> extends Spelling {
  type: "text" | "texts" | "flag" | "amount" | "choice" | "object" | "internal";
  description: string;
  /** Checks a value that was given. */
  schema: v.GenericSchema<T>;
  isRequired?: true;
}

export type Fields = Readonly<Record<string, Field>>;

type ValueOf<F> = F extends Field<infer T> ? T : never;

/** The object that a set of fields describes. */
export type Values<F extends Fields> = {
  [K in keyof F as F[K] extends { isRequired: true } ? K : never]: ValueOf<F[K]>;
} & {
  [K in keyof F as F[K] extends { isRequired: true } ? never : K]?: ValueOf<F[K]> | undefined;
};

export function text(description: string, spelling: Spelling = {}): Field<string> {
  return { type: "text", description, schema: v.string(), value: "text", ...spelling };
}

export function texts(description: string, spelling: Spelling = {}): Field<readonly string[]> {
  return { type: "texts", description, schema: v.array(v.string()), value: "text", ...spelling };
}

export function flag(description: string, spelling: Spelling = {}): Field<boolean> {
  return { type: "flag", description, schema: v.boolean(), ...spelling };
}

/** A whole number. */
export function amount(description: string, spelling: Spelling = {}, least = 0): Field<number> {
  const problem = `should be a whole number${least > 0 ? `, at least ${least}` : ""}`;
  const schema = v.pipe(v.number(), v.integer(problem), v.minValue(least, problem));
  return { type: "amount", description, schema, value: "n", ...spelling };
}

export function choice<T extends string>(description: string, choices: Record<T, string>): Field<T> {
  return { type: "choice", description, schema: v.picklist(Object.keys(choices) as T[]), choices };
}

/** Nested data. A command takes it from a file, if at all. */
export function object<T>(description: string, schema: v.GenericSchema<T>): Field<T> {
  return { type: "object", description, schema, place: "nowhere" };
}

/** What a front end supplies by itself and never takes from its user, such as a callback. */
export function internal<T>(description: string): Field<T> {
  return { type: "internal", description, schema: v.any(), place: "nowhere" };
}

export function required<T>(field: Field<T>): Field<T> & { isRequired: true } {
  return { ...field, isRequired: true };
}

export function optional<T>(field: Field<T>): Field<T> {
  return { ...field, isRequired: undefined };
}

export function argument(value: string, description: string): Field<string> {
  return text(description, { value, place: "argument" });
}

export function without<F extends Fields, K extends keyof F>(fields: F, ...keys: K[]): Omit<F, K> {
  return Object.fromEntries(Object.entries(fields).filter(([key]) => !keys.includes(key as K))) as Omit<F, K>;
}

/** The schema of a whole request from outside the process. It refuses unknown keys and internal fields. */
export function schemaOf<F extends Fields>(fields: F): v.GenericSchema<Values<F>> {
  const entries = Object.entries(fields)
    .filter(([, { type }]) => type !== "internal")
    .map(([key, { schema, description, isRequired }]) => {
      const described = v.pipe(schema, v.description(description));
      return [key, isRequired ? described : v.optional(described)] as const;
    });
  return v.strictObject(Object.fromEntries(entries)) as v.GenericSchema as v.GenericSchema<Values<F>>;
}

export const A_POINT =
  'A snapshot\'s id or name, a git revision such as HEAD, or a time such as "10 minutes ago"';

export const POINT = required(argument("point", A_POINT));
export const GATE = required(argument("gate", "A gate's name, or <run>/<name>"));
export const SESSION = text("Use this session, not the current one", { value: "session" });
export const DRY_RUN = flag("Show the plan and change nothing");
export const PATHS = texts("Only these files or folders", { value: "path", place: "rest" });

/** For a command that overwrites files: a list that came out empty must never come to mean every file. */
export const PATHS_TO_CHANGE: Field<readonly string[]> = {
  ...PATHS,
  schema: v.pipe(
    v.array(v.pipe(v.string(), v.nonEmpty("is empty\nwrite . for the whole folder"))),
    v.nonEmpty(
      "is empty, so nothing was changed\nname at least one path; to cover every file, leave out `paths`, or on the command line the --",
    ),
  ),
};

export const PATCH_STYLE = {
  stat: flag("List the files instead of the patch"),
  color: internal<boolean>("Colours the patch"),
};

export const RUN_AND_STAGE = {
  run: text("Default: the current session, or `default`", { value: "run" }),
  stage: text("Default: the current session's", { value: "stage" }),
};

export const GATES_REMOTE = text("Fetch the gates from this remote", { value: "remote" });
