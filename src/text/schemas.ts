// Parts from which the schemas of stored files are built.
import * as v from "valibot";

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

export const matching = (pattern: RegExp): v.GenericSchema<string> => v.pipe(v.string(), v.regex(pattern));

export const objectIdSchema = (): v.GenericSchema<string> => matching(/^([0-9a-f]{40}|[0-9a-f]{64})$/);

export const someText = (): v.GenericSchema<string> => matching(/./s);

/** A JSON object whose keys are paths. `v.record` would drop a file named `constructor`. */
export const pathMap = <T>(value: v.GenericSchema<unknown, T>): v.GenericSchema<unknown, Map<string, T>> =>
  v.pipe(
    v.custom<Record<string, unknown>>(isObject),
    v.transform((object) => new Map(Object.entries(object))),
    v.map(v.string(), value),
  );
