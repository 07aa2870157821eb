import type { ToolAnnotations } from "@modelcontextprotocol/server";
import type * as v from "valibot";
import type { Action, Input } from "../actions/action.js";
import { schemaOf, text, without, type Fields, type Values } from "../actions/fields.js";
import type { Options } from "../turns/conversation.js";

export interface Tool {
  name: string;
  description: string;
  annotations: ToolAnnotations;
  schema: v.GenericSchema<object>;
  /** `input` is what was `given`, together with where and on whose behalf the tool runs. */
  run(input: Options, given: object): Promise<object>;
}

// Nothing here reaches outside the repository. A tool that only adds snapshots destroys nothing.
export const ADDS = {
  readOnlyHint: false,
  destructiveHint: false,
  idempotentHint: false,
  openWorldHint: false,
};
export const READS = { ...ADDS, readOnlyHint: true, idempotentHint: true };
export const OVERWRITES = { ...ADDS, destructiveHint: true };

const cwd = text("The folder to work in, if not the top of your worktree");

/** `fields` are those of its action that a model may set. */
export function tool<F extends Fields>(
  name: string,
  description: string,
  annotations: ToolAnnotations,
  { fields, run }: { fields: F; run: (input: Input<F>, given: Values<F>) => Promise<object> },
): Tool {
  return { name, description, annotations, schema: schemaOf({ ...fields, cwd }), run: run as Tool["run"] };
}

/** An action as it is, but for the fields that are left to a person. */
export function offering<F extends Fields, K extends keyof F = never>(
  run: Action<F, object>,
  ...withheld: K[]
): { fields: Omit<F, K>; run: (input: Input<Omit<F, K>>) => Promise<object> } {
  return { fields: without(run.fields, ...withheld), run: run as (input: object) => Promise<object> };
}
