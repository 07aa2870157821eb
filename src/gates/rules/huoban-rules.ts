// Turns the Huoban Flow and Policy documents of `.checkpoint.yaml` into rules, and lists what is left unenforced.
import * as v from "valibot";
import type { Data } from "../../text/read-data.js";
import { isObject } from "../../text/schemas.js";
import { respell, validate } from "../../text/validate.js";
import { spelled } from "../../text/words.js";
import type { Follows } from "../storage/ledger.js";
import { API_VERSION, named, otherKeys, word } from "../storage/objects.js";
import { SIDE_EFFECTS, type CallRule } from "./call-rules.js";

const EFFECTS = ["allow", "deny", "requireApproval"] as const;
const DEFAULT_REASON = "HumanApprovalRequired";

const truth = v.optional(v.picklist(["true", "false"]));
const Envelope = v.looseObject({ apiVersion: v.literal(API_VERSION), kind: word, metadata: named });

const StageCheckpoint = v.looseObject({ required: truth, name: v.optional(word) });
const Stage = v.looseObject({ id: word, checkpoint: v.optional(StageCheckpoint) });
const FlowCheckpoint = v.looseObject({
  after: word,
  type: v.optional(word),
  required: truth,
  reason: v.optional(word),
});
const FlowSpec = v.looseObject({
  stages: v.array(Stage),
  checkpoints: v.optional(v.array(FlowCheckpoint)),
  policyRefs: v.optional(v.array(named)),
});

const When = v.looseObject({ sideEffects: v.optional(v.array(word)) });
const PolicyRule = v.looseObject({
  effect: v.picklist(EFFECTS),
  when: v.optional(When),
  name: v.optional(word),
});
const PolicySpec = v.looseObject({
  defaults: v.optional(v.record(v.string(), v.unknown())),
  rules: v.optional(v.array(PolicyRule)),
});

export interface HuobanRules {
  flow: { after: string; reason: string }[];
  calls: CallRule[];
  follows: Follows | undefined;
  unenforced: string[];
}

/** Names a field of the document at hand that is not enforced. */
type Note = (field: string) => void;

function noteOtherKeys(note: Note, field: string, value: object, schema: { entries: object }): void {
  for (const key of otherKeys(value, schema)) note(`${field}.${key}`);
}

function flowRules(
  spec: v.InferOutput<typeof FlowSpec>,
  policies: readonly string[],
  note: Note,
): HuobanRules["flow"] {
  noteOtherKeys(note, "spec", spec, FlowSpec);
  for (const { name } of spec.policyRefs ?? [])
    if (!policies.includes(name)) note(`spec.policyRefs: Policy ${name} is not in this file`);
  const rules: HuobanRules["flow"] = [];
  for (const [at, checkpoint] of (spec.checkpoints ?? []).entries()) {
    const { after, type = "humanApproval", required, reason = DEFAULT_REASON } = checkpoint;
    const field = `spec.checkpoints[${at}]`;
    noteOtherKeys(note, field, checkpoint, FlowCheckpoint);
    if (type !== "humanApproval") note(`${field}.type ${type}; a person decides in its place`);
    if (!spec.stages.some(({ id }) => id.toLowerCase() === after.toLowerCase()))
      note(`${field}.after ${after}, which is none of its stages; it holds only a stage of that name`);
    if (required === "false") note(`${field}, which is not required and so opens no gate`);
    else rules.push({ after, reason });
  }
  for (const [at, stage] of spec.stages.entries()) {
    const { id, checkpoint } = stage;
    const field = `spec.stages[${at}]`;
    noteOtherKeys(note, field, stage, Stage);
    if (!checkpoint) continue;
    noteOtherKeys(note, `${field}.checkpoint`, checkpoint, StageCheckpoint);
    if (checkpoint.required === "false")
      note(`${field}.checkpoint, which is not required and so opens no gate`);
    else if (checkpoint.name ?? !rules.some(({ after }) => after === id))
      rules.push({ after: id, reason: checkpoint.name ?? DEFAULT_REASON });
  }
  return rules;
}

/** An `allow` yields no rule: the strictest match wins, and a call that nothing matches goes ahead anyway. */
function policyRules(spec: v.InferOutput<typeof PolicySpec>, name: string, note: Note): CallRule[] {
  noteOtherKeys(note, "spec", spec, PolicySpec);
  for (const [key, value] of Object.entries(spec.defaults ?? {}))
    if (value !== "allow") note(`spec.defaults.${key}`);
  return (spec.rules ?? []).flatMap((rule, at): CallRule | [] => {
    const { effect, when = {} } = rule;
    const field = `spec.rules[${at}]`;
    noteOtherKeys(note, field, rule, PolicyRule);
    const conditions = otherKeys(when, When);
    const listed = when.sideEffects ?? (conditions.length === 0 ? SIDE_EFFECTS : []);
    const patterns = SIDE_EFFECTS.filter((known) => listed.includes(known));
    for (const key of conditions)
      note(`${field}.when.${key}${patterns.length > 0 ? "; the rule applies without that condition" : ""}`);
    for (const unseen of listed.filter((own) => !patterns.some((known) => known === own)))
      note(`${field}: ${effect} for ${unseen}, which no hook can see`);
    return effect === "allow" || patterns.length === 0 ? [] : { on: effect, patterns, reason: name };
  });
}

export const isHuobanObject = ({ value }: Data): boolean =>
  isObject(value) && ("kind" in value || "apiVersion" in value);

export function rulesOfObjects(documents: readonly Data[]): HuobanRules {
  const objects = documents.map(({ value: written, source }) => {
    const value = respell(written, {
      effect: EFFECTS,
      sideEffects: SIDE_EFFECTS,
      required: ["true", "false"],
      type: ["humanApproval"],
    });
    const envelope = validate(Envelope, value, source);
    return { value, source, envelope, kind: spelled(["Flow", "Policy"], envelope.kind) };
  });
  const policies = objects
    .filter(({ kind }) => kind === "Policy")
    .map(({ envelope }) => envelope.metadata.name);
  const rules: HuobanRules = {
    flow: [],
    calls: [],
    follows: policies.length > 0 ? { policies } : undefined,
    unenforced: [],
  };
  for (const { value, source, envelope, kind } of objects) {
    const { name, generation } = envelope.metadata;
    const note: Note = (field) => void rules.unenforced.push(`${kind} ${name}: ${field}`);
    for (const key of otherKeys(envelope, Envelope)) if (key !== "spec" && key !== "status") note(key);
    if (kind === "Flow") {
      rules.flow.push(
        ...flowRules(validate(v.object({ spec: FlowSpec }), value, source).spec, policies, note),
      );
      rules.follows = {
        flow: rules.follows?.flow ?? { name, generation: Number(generation) || 1 },
        policies,
      };
    } else if (kind === "Policy")
      rules.calls.push(
        ...policyRules(validate(v.object({ spec: PolicySpec }), value, source).spec, name, note),
      );
    else note("all of it; only a Flow and a Policy are enforced");
  }
  return rules;
}
