// `.checkpoint.yaml`: the team's rules. They never name a command to run.
import * as v from "valibot";
import { readDocuments, type Data } from "../../text/read-data.js";
import { fieldError, respell, validate, type Source } from "../../text/validate.js";
import type { CallRule } from "./call-rules.js";
import { isHuobanObject, rulesOfObjects } from "./huoban-rules.js";
import type { Follows } from "../storage/ledger.js";

const word = v.pipe(v.string(), v.minLength(1, "is empty"));
const words = v.optional(v.array(word));
const patterns = v.pipe(v.array(word), v.minLength(1, "needs at least one pattern"));
const path = v.pipe(word, v.regex(/^(?!\/)(?!(.*\/)?\.\.(\/|$))/, "should be a path inside the project"));

export const RulesSchema = v.strictObject({
  flow: v.optional(
    v.array(v.strictObject({ after: word, reason: word, artifacts: v.optional(v.array(path)) })),
  ),
  policy: v.optional(
    v.array(
      v.variant("on", [
        v.strictObject({ on: v.picklist(["commit", "push", "edit"]), paths: patterns, reason: word }),
        v.strictObject({ on: v.literal("command"), match: patterns, reason: word }),
      ]),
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

type OwnRules = v.InferOutput<typeof RulesSchema>;

/** A rule about the files of a commit or a push. */
export interface Policy {
  on: "commit" | "push";
  paths: string[];
  reason: string;
}

/** All the documents of the file, joined. */
export interface Rules extends Omit<OwnRules, "policy"> {
  policy?: Policy[];
  /** The rules that the hook before an agent's call enforces. */
  calls?: CallRule[];
  follows?: Follows | undefined;
  /** What the Huoban documents say that nothing here enforces. */
  unenforced?: string[];
}

/** Each of these would match no file, and so switch its rule off without a word. */
function refuseDeadPaths({ flow = [], policy = [] }: OwnRules, source: Source): void {
  const refuse = (field: (string | number)[], paths: string[], mistake: RegExp, problem: string): void => {
    const at = paths.findIndex((typed) => mistake.test(typed));
    if (at !== -1) throw fieldError(source, [...field, at], problem, "correct it and try again");
  };
  for (const [at, { artifacts = [] }] of flow.entries())
    refuse(["flow", at, "artifacts"], artifacts, /[*\\]/, "should be a file or folder, with / and without *");
  for (const [at, rule] of policy.entries()) {
    if (rule.on === "command") continue;
    const { paths } = rule;
    const field = ["policy", at, "paths"];
    refuse(field, paths, /\{[^{}]*,[^{}]*\}/, "has braces, which are not expanded: list each pattern");
    refuse(field, paths, /\\(\w|\*[*.]|\*?$)/, "should have / between folders");
  }
}

function parseOwn([data, second]: readonly Data[]): OwnRules {
  if (!data) return {};
  if (second)
    throw fieldError(
      second.source,
      Object.keys(second.value ?? {}).slice(0, 1),
      "is in a second document without a `kind`",
      "keep the project's own rules in one document",
    );
  const rules = validate(
    RulesSchema,
    respell(data.value, { on: ["commit", "push", "edit", "command"] }),
    data.source,
  );
  refuseDeadPaths(rules, data.source);
  return rules;
}

export function parseRules(name: string, bytes: Uint8Array): Rules {
  const documents = readDocuments(name, bytes, "bad-rules");
  const { flow = [], policy = [], ...rest } = parseOwn(documents.filter((data) => !isHuobanObject(data)));
  const huoban = rulesOfObjects(documents.filter(isHuobanObject));
  const calls = policy.flatMap((rule): CallRule | [] => {
    if (rule.on === "command") return { on: "command", patterns: rule.match, reason: rule.reason };
    return rule.on === "edit" ? { on: "edit", patterns: rule.paths, reason: rule.reason } : [];
  });
  return {
    ...rest,
    ...huoban,
    flow: [...flow, ...huoban.flow],
    policy: policy.filter((rule): rule is Policy => rule.on === "commit" || rule.on === "push"),
    calls: [...calls, ...huoban.calls],
  };
}

export const tidyPath = (typed: string): string =>
  typed
    .split("/")
    .filter((name) => name !== "" && name !== ".")
    .join("/");

export const emailOf = (identity: string): string => /<(.*)>/.exec(identity)?.[1] ?? "";

export function isTrusted(authors: readonly string[], identity: string): boolean {
  const pattern = (author: string): RegExp =>
    new RegExp(`^${author.replace(/[.+?^${}()|[\]\\]/g, "\\$&").replaceAll("*", ".*")}$`, "i");
  return authors.some((author) => pattern(author).test(emailOf(identity)));
}
