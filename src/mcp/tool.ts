import type { ToolAnnotations } from "@modelcontextprotocol/server";
import * as v from "valibot";
import type { Options } from "../actions/context.js";

export interface Tool {
  name: string;
  description: string;
  annotations: ToolAnnotations;
  schema: v.GenericSchema;
  run(input: unknown, options: Options): Promise<object>;
}

// Nothing here reaches outside the repository. A tool that only adds snapshots destroys nothing.
export const READS = {
  readOnlyHint: true,
  destructiveHint: false,
  idempotentHint: true,
  openWorldHint: false,
};
export const ADDS = {
  readOnlyHint: false,
  destructiveHint: false,
  idempotentHint: false,
  openWorldHint: false,
};
export const OVERWRITES = { ...ADDS, destructiveHint: true };

type Optional<T> = v.OptionalSchema<v.GenericSchema<T>, undefined>;

export const text = (description: string): Optional<string> =>
  v.optional(v.pipe(v.string(), v.description(description)));
export const texts = (description: string): Optional<string[]> =>
  v.optional(v.pipe(v.array(v.string()), v.description(description)));
export const flag = (description: string): Optional<boolean> =>
  v.optional(v.pipe(v.boolean(), v.description(description)));
export const amount = (description: string): Optional<number> =>
  v.optional(v.pipe(v.number(), v.integer(), v.minValue(1), v.description(description)));

const cwd = text("The folder to work in, if not the project's top: another worktree, say");

export function tool<Entries extends v.ObjectEntries>(
  name: string,
  description: string,
  annotations: ToolAnnotations,
  entries: Entries,
  run: (input: v.InferOutput<v.ObjectSchema<Entries, undefined>>, options: Options) => Promise<object>,
): Tool {
  return {
    name,
    description,
    annotations,
    schema: v.strictObject({ ...entries, cwd }),
    run: run as Tool["run"],
  };
}
