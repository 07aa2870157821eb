// Parts from which the schemas of stored files are built.
import * as v from "valibot";
import { CheckpointError, messageOf } from "../errors.js";

export const isText = (value: unknown): value is string => typeof value === "string";

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const isPair = (value: unknown): value is [string, unknown] =>
  Array.isArray(value) && value.length === 2 && isText(value[0]);

/** For a list that may have many thousand items. Unlike `v.array`, it allocates nothing for each. */
export const longList = <T>(isItem: (item: unknown) => item is T): v.GenericSchema<T[]> =>
  v.custom<T[]>((list) => Array.isArray(list) && list.every(isItem));

/** Valibot takes an array for an object, which matters where no field is required. */
export const notList = <T>(schema: v.GenericSchema<T>): v.GenericSchema<T> =>
  v.custom<T>((value) => isObject(value) && v.is(schema, value));

/** `T` is for a kind of id. */
export const matching = <T extends string = string>(pattern: RegExp): v.GenericSchema<T> =>
  v.custom<T>((value) => isText(value) && pattern.test(value));

export const textList = (): v.GenericSchema<string[]> => v.array(v.string());

export const objectIdSchema = <T extends string = string>(): v.GenericSchema<T> =>
  matching(/^([0-9a-f]{40}|[0-9a-f]{64})$/);

export const someText = (): v.GenericSchema<string> => matching(/./s);

/** A JSON object whose keys are paths. `v.record` would drop a file named `constructor`. */
export const pathMap = <T>(value: v.GenericSchema<unknown, T>): v.GenericSchema<unknown, Map<string, T>> =>
  v.pipe(
    v.custom<Record<string, unknown>>(isObject),
    v.transform((object) => new Map(Object.entries(object))),
    v.map(v.string(), value),
  );

export const hasPath = (item: unknown): item is { path: string } => isObject(item) && isText(item.path);

/** Reads JSON that this program has stored. `what` names it in the error. */
export function parseStored<T>(
  schema: v.GenericSchema<unknown, T>,
  text: string,
  what: string,
  reviver?: (key: string, value: unknown) => unknown,
): T {
  try {
    return v.parse(schema, JSON.parse(text, reviver));
  } catch (error) {
    const hint =
      "`git fsck` shows whether the repository is damaged, and `git checkpoint recover` adds what the backup has";
    throw new CheckpointError("damaged-record", `${what} cannot be read: ${messageOf(error)}`, hint, error);
  }
}

/** Schemas are built on first use, since most commands need few of them. */
export function once<T>(build: () => T): () => T {
  let built: T | undefined;
  return () => (built ??= build());
}
