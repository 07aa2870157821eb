// Builds the Huoban v1alpha1 Run and Artifacts that describe a ledger, as pure functions. They are never read back.
import * as v from "valibot";
import { DEFAULT, isWaiting, type Gate, type Ledger, type Pin } from "./ledger.js";
import { API_VERSION, conditions, CONDITIONS, contentPath, named, word } from "./objects.js";

export const ArtifactSchema = v.looseObject({
  apiVersion: v.literal(API_VERSION),
  kind: v.literal("Artifact"),
  metadata: named,
  spec: v.looseObject({
    type: word,
    summary: v.optional(v.string()),
    runRef: v.optional(named),
    stage: v.optional(word),
    contentRef: v.optional(v.looseObject({ type: word, path: v.optional(word) })),
    hash: v.optional(word),
    review: v.optional(v.looseObject({ status: word })),
  }),
  status: v.optional(v.looseObject({ conditions: v.optional(conditions) })),
});

export const RunSchema = v.looseObject({
  apiVersion: v.literal(API_VERSION),
  kind: v.literal("Run"),
  metadata: named,
  spec: v.looseObject({
    flowRef: v.looseObject({ name: word, generation: v.optional(v.number()) }),
    policyRefs: v.optional(v.array(named)),
    mode: v.optional(v.picklist(["explain", "dryRun", "execute"])),
  }),
  status: v.optional(
    v.looseObject({
      phase: v.optional(word),
      currentStage: v.optional(word),
      artifacts: v.optional(v.array(named)),
      conditions: v.optional(conditions),
    }),
  ),
});

type Condition = v.InferOutput<typeof conditions>[number];

export const artifactPath = (gate: Gate, pin: Pin): string => `artifacts/${gate.name}/${pin.name}.yaml`;

/** An artifact that is only named has no object here. */
export const hasArtifactObject = (pin: Pin): boolean => (pin.blob ?? pin.path) !== undefined;

function typeOf({ type, path, blob }: Pin): string {
  if (path === undefined) return type ?? "text";
  if (!blob) return "deletion";
  if (/\.(diff|patch)$/i.test(path)) return "diff";
  return /\.(md|markdown)$/i.test(path) ? "markdown" : "file";
}

export function artifactObject(run: string, gate: Gate, pin: Pin): v.InferOutput<typeof ArtifactSchema> {
  const review = {
    Approved: "ArtifactReviewed",
    ChangesRequested: "ArtifactReviewed",
    Rejected: "ArtifactRejected",
  }[gate.phase];
  return {
    apiVersion: API_VERSION,
    kind: "Artifact",
    metadata: { name: pin.name },
    spec: {
      type: typeOf(pin),
      summary: pin.path && (pin.blob ? pin.path : `The deletion of ${pin.path}`),
      runRef: { name: run },
      stage: gate.stage,
      contentRef: pin.blob ? { type: "file", path: contentPath(gate, pin) } : undefined,
      hash: pin.hash,
      review: { status: gate.phase.replace(/^./, (letter) => letter.toLowerCase()) },
    },
    status: {
      conditions: [
        { type: "ArtifactProduced", status: "True", reason: "Pinned" },
        ...(review ? [{ type: review, status: "True" as const, reason: gate.phase }] : []),
      ],
    },
  };
}

/** One condition for each round of a gate that has ended. */
function outcomesOf({ name, round, reason, phase, earlier = [] }: Gate): Condition[] {
  return [...earlier, phase].flatMap((outcome, at) => {
    const type = outcome === "ChangesRequested" ? "CheckpointChangesRequested" : CONDITIONS[outcome]?.[0];
    const message = `Checkpoint ${name} (${reason}), round ${round - earlier.length + at}: ${outcome}`;
    return type && outcome !== "Pending" ? { type, status: "True" as const, reason: outcome, message } : [];
  });
}

function readiness({ missing }: NonNullable<Ledger["preflight"]>): Condition {
  return missing.length > 0
    ? { type: "PreflightReady", status: "False", reason: "RequirementMissing", message: missing.join("; ") }
    : { type: "PreflightReady", status: "True", reason: "RequirementsMet" };
}

export function runObject({
  run,
  stage,
  follows,
  preflight,
  gates,
}: Ledger): v.InferOutput<typeof RunSchema> {
  const waiting = gates.find(isWaiting);
  const artifacts = new Set(gates.flatMap(({ pins }) => pins.map((pin) => pin.name)));
  return {
    apiVersion: API_VERSION,
    kind: "Run",
    metadata: { name: run },
    spec: {
      flowRef: follows?.flow ?? { name: DEFAULT, generation: 1 },
      policyRefs: follows?.policies.length ? follows.policies.map((name) => ({ name })) : undefined,
      mode: "execute",
    },
    status: {
      phase: waiting ? "WaitingForCheckpoint" : "Running",
      currentStage: stage || undefined,
      artifacts: [...artifacts].map((name) => ({ name })),
      conditions: [
        {
          type: "CheckpointRequired",
          status: waiting ? "True" : "False",
          reason: waiting?.reason ?? "NoneWaiting",
        },
        ...(preflight ? [readiness(preflight)] : []),
        ...gates.flatMap(outcomesOf),
      ],
    },
  };
}
