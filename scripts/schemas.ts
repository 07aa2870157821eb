// The JSON Schemas in schemas/, made from the definitions that validate the same input.
import { toJsonSchema } from "@valibot/to-json-schema";
import { CheckpointSchema } from "../src/gates/storage/objects.js";
import { RulesSchema } from "../src/gates/rules/rules.js";
import { ArtifactSchema, RunSchema } from "../src/gates/storage/run-objects.js";
import { NotesSchema } from "../src/sessions/saving/input.js";
import { ReviewSchema } from "../src/sessions/notes/review-file.js";

const SCHEMAS = {
  notes: ["The input of `git checkpoint save --from`", NotesSchema],
  review: ["The input of `git checkpoint review --from`", ReviewSchema],
  checkpoint: ["A Huoban v1alpha1 Checkpoint", CheckpointSchema],
  run: ["A Huoban v1alpha1 Run, with the fields that git checkpoint writes", RunSchema],
  artifact: ["A Huoban v1alpha1 Artifact", ArtifactSchema],
  rules: ["The project's own rules in .checkpoint.yaml", RulesSchema],
} as const;

/** Maps each file's path to its content. */
export function schemaFiles(): Map<string, string> {
  return new Map(
    Object.entries(SCHEMAS).map(([name, [title, schema]]) => [
      `schemas/${name}.schema.json`,
      `${JSON.stringify({ title, ...toJsonSchema(schema) }, null, 2)}\n`,
    ]),
  );
}
