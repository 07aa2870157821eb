// `.checkpoint.yaml`: the team's rules. They never name a command to run.
import ignore from "ignore";
import * as v from "valibot";
import { readData, respell, validate } from "../text/validate.js";

const word = v.pipe(v.string(), v.minLength(1, "is empty"));
const words = v.optional(v.array(word));
const path = v.pipe(word, v.regex(/^(?!\/)(?!(.*\/)?\.\.(\/|$))/, "should be a path inside the project"));

export const RulesSchema = v.strictObject({
  flow: v.optional(
    v.array(v.strictObject({ after: word, reason: word, artifacts: v.optional(v.array(path)) })),
  ),
  policy: v.optional(
    v.array(
      v.strictObject({
        on: v.picklist(["commit", "push"]),
        paths: v.pipe(v.array(word), v.minLength(1, "needs at least one pattern")),
        reason: word,
      }),
    ),
  ),
  trust: v.optional(v.strictObject({ authors: words, approvers: v.optional(path) })),
  requires: v.optional(
    v.strictObject({
      executables: words,
      files: v.optional(v.array(path)),
      env: words,
      skills: words,
      mcpTools: words,
    }),
  ),
});

export type Rules = v.InferOutput<typeof RulesSchema>;
export type Policy = NonNullable<Rules["policy"]>[number];

export function parseRules(name: string, bytes: Uint8Array): Rules {
  const { value, source } = readData(name, bytes, "bad-rules");
  return validate(RulesSchema, respell(value, { on: ["commit", "push"] }) ?? {}, source);
}

export const tidyPath = (typed: string): string =>
  typed
    .split("/")
    .filter((name) => name !== "" && name !== ".")
    .join("/");

/** Patterns are those of `.gitignore`. */
export function policyMatcher({ paths }: Policy): (path: string) => boolean {
  const patterns = ignore({ ignorecase: false, allowRelativePaths: true }).add(
    paths.map((pattern) => pattern.replace(/^\.\//, "/")),
  );
  return (candidate) => patterns.ignores(candidate);
}

export const emailOf = (identity: string): string => /<(.*)>/.exec(identity)?.[1] ?? "";

export function isTrusted(authors: readonly string[], identity: string): boolean {
  const pattern = (author: string): RegExp =>
    new RegExp(`^${author.replace(/[.+?^${}()|[\]\\]/g, "\\$&").replaceAll("*", ".*")}$`, "i");
  return authors.some((author) => pattern(author).test(emailOf(identity)));
}
