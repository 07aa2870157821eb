// Parses and builds a Huoban v1alpha1 Checkpoint (huoban.dev), as pure functions.
import * as v from "valibot";
import { stringify } from "yaml";
import { isObject } from "../../text/schemas.js";
import { fieldError, respell, validate, type Source } from "../../text/validate.js";
import { spelled } from "../../text/words.js";
import { ACTIONS, asName, DEFAULT, type Action, type Gate, type Pin } from "./ledger.js";

export const API_VERSION = "huoban.dev/v1alpha1";

export const word = v.pipe(v.string(), v.minLength(1, "is empty"));
export const named = v.looseObject({ name: word });
export const conditions = v.array(
  v.looseObject({
    type: word,
    status: v.picklist(["True", "False", "Unknown"]),
    reason: v.optional(v.string()),
  }),
);
const action = v.picklist(ACTIONS, "is not an action: there are only approve, requestChanges and reject");
const time = v.pipe(
  v.string(),
  v.regex(
    /^\d{4}-\d\d-\d\d([Tt ]\d\d:\d\d(:\d\d(\.\d+)?)?([Zz]|[+-]\d\d:?\d\d)?)?$/,
    "should be a time such as 2027-01-08T12:00:00Z",
  ),
);

export const CheckpointSchema = v.looseObject({
  apiVersion: v.literal(API_VERSION),
  kind: v.literal("Checkpoint"),
  metadata: named,
  spec: v.looseObject({
    runRef: named,
    stage: v.optional(word),
    reason: word,
    requiredActions: v.optional(v.array(action)),
    artifactRefs: v.optional(v.array(named)),
    expiresAt: v.optional(time),
  }),
  status: v.optional(v.looseObject({ phase: v.optional(word), conditions: v.optional(conditions) })),
});

export type Checkpoint = v.InferOutput<typeof CheckpointSchema>;

/** What a Checkpoint asks, with defaults for what it leaves out, and names that a ref and a file can have. */
export function termsOf({
  metadata,
  spec,
}: Checkpoint): Pick<Gate, "name" | "stage" | "reason" | "actions" | "expiresAt"> & { run: string } {
  return {
    run: asName(spec.runRef.name),
    name: asName(metadata.name),
    stage: spec.stage ?? DEFAULT,
    reason: spec.reason,
    actions: spec.requiredActions?.length ? spec.requiredActions : [...ACTIONS],
    // A time without a zone has to be the same moment in every clone.
    expiresAt: spec.expiresAt?.replace(/[Tt ][\d:.]+$/, "$&Z"),
  };
}

/** The keys of an object that its schema does not list. */
export const otherKeys = (value: object, schema: { entries: object }): string[] =>
  Object.keys(value).filter((key) => !Object.hasOwn(schema.entries, key));

export function parseCheckpoint(value: unknown, source: Source): Checkpoint {
  const kind =
    isObject(value) && typeof value.kind === "string" ? spelled(["Checkpoint"], value.kind) : undefined;
  if (kind !== undefined && kind !== "Checkpoint")
    throw fieldError(
      source,
      ["kind"],
      `is ${kind}, and only a Checkpoint opens a gate`,
      ["Flow", "Policy"].includes(kind)
        ? `a ${kind} goes in .checkpoint.yaml`
        : "give a file with `kind: Checkpoint`",
    );
  for (const path of [[], ["metadata"], ["spec"], ["status"]]) {
    const part = isObject(value) && path[0] ? value[path[0]] : value;
    const field = ["approvedBy", "decision", "comments"].find((key) => isObject(part) && key in part);
    if (field)
      throw fieldError(
        source,
        [...path, field],
        "is not part of a Checkpoint: who decided, when and why is the git commit that records the decision",
        "take it out, and decide with `git checkpoint approve`",
      );
  }
  // Without quotes, YAML reads a condition's "True" as a boolean.
  const listed =
    isObject(value) && isObject(value.status) && Array.isArray(value.status.conditions)
      ? (value.status.conditions as unknown[])
      : [];
  for (const condition of listed)
    if (isObject(condition) && typeof condition.status === "boolean")
      condition.status = condition.status ? "True" : "False";
  const object = validate(
    CheckpointSchema,
    respell(value, { kind: ["Checkpoint"], requiredActions: ACTIONS }),
    source,
  );
  if (Number.isNaN(Date.parse(object.spec.expiresAt ?? "2000")))
    throw fieldError(source, ["spec", "expiresAt"], "is not a real time", "correct it and try again");
  return object;
}

export const CONDITIONS: Record<string, [type: string, reason: string] | undefined> = {
  Pending: ["CheckpointRequired", "HumanDecisionRequired"],
  Approved: ["CheckpointApproved", "Approved"],
  ChangesRequested: ["CheckpointRequired", "ChangesRequested"],
  Rejected: ["CheckpointRejected", "Rejected"],
  Expired: ["CheckpointExpired", "DeadlinePassed"],
  Withdrawn: ["CheckpointWithdrawn", "Withdrawn"],
};

/** Sets a Checkpoint's phase and the matching conditions. Unknown conditions stay as they are. */
export function withPhase(object: Checkpoint, phase: string): Checkpoint {
  const condition = CONDITIONS[phase];
  if (object.status?.phase === phase || !condition) return object;
  const foreign =
    object.status?.conditions?.filter(
      ({ type }) => !Object.values(CONDITIONS).some((known) => known![0] === type),
    ) ?? [];
  return {
    ...object,
    status: {
      ...object.status,
      phase,
      conditions: [{ type: condition[0], status: "True", reason: condition[1] }, ...foreign],
    },
  };
}

export function newCheckpoint(
  run: string,
  gate: string,
  spec: { stage: string; reason: string; requiredActions: Action[] },
): Checkpoint {
  return {
    apiVersion: API_VERSION,
    kind: "Checkpoint",
    metadata: { name: gate },
    spec: { runRef: { name: run }, ...spec },
  };
}

export const contentPath = (gate: Gate, pin: Pin): string => `content/${gate.name}/${pin.name}`;

/** Written so that a YAML 1.1 reader, too, takes times and "True" for text. */
export const toYaml = (object: object): string =>
  stringify(object, { lineWidth: 0, aliasDuplicateObjects: false, compat: "yaml-1.1" });
