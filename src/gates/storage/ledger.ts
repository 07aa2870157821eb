// `gates.json`: all that a check needs to know about a run's gates, in one small file. Pure functions.
import * as v from "valibot";
import { attempt, CheckpointError, newerFormatError } from "../../errors.js";
import { escapeRefName } from "../../git/ref-names.js";
import { isObject, matching, textList } from "../../text/schemas.js";

export const GATE_FORMAT = 1;
export const GATE_REFS = "refs/checkpoint/gates/";
export const LEDGER_FILE = "gates.json";
export const NAME =
  /^[A-Za-z0-9\u00c0-\u1fff\u3040-\uffef][\w.\u00c0-\u1fff\u3005-\u3007\u3040-\uffef-]{0,119}$/;

export const ACTIONS = ["approve", "requestChanges", "reject"] as const;
export type Action = (typeof ACTIONS)[number];

export const PHASE_AFTER: Record<Action, string> = {
  approve: "Approved",
  requestChanges: "ChangesRequested",
  reject: "Rejected",
};

const maybeText = v.optional(v.string());
const maybeId = v.optional(matching(/^[0-9a-f]*$/));

/** An artifact's content as it was submitted to a gate. With neither `path` nor `blob`, it was only named. */
const PinSchema = v.object({
  name: matching(NAME),
  /** The project file that it stands for. Without `blob`, that file was absent. */
  path: maybeText,
  blob: maybeId,
  /** What git stores for the file, where line endings or a filter make that differ. */
  stored: maybeId,
  hash: maybeText,
  /** The id of the committed file that it takes the place of, or "" if the file is new. That content is not stored. */
  replaces: maybeId,
  /** For a held commit: the file's mode before and after it, unless both are the usual one. */
  modes: v.optional(v.tuple([v.number(), v.number()])),
  /** What a text that is no project file holds, such as `diff` or `command`. */
  type: maybeText,
});

const GateSchema = v.object({
  name: matching(NAME),
  stage: v.string(),
  reason: v.string(),
  phase: v.string(),
  actions: v.array(matching<Action>(/^/)),
  expiresAt: maybeText,
  round: v.pipe(v.number(), v.integer()),
  /** The phase in which each earlier round ended. */
  earlier: v.optional(textList()),
  openedAt: v.string(),
  pins: v.array(PinSchema),
  /** The folders that were pinned whole. A file added to one is a change too. */
  folders: v.optional(textList()),
  /** For a gate that opened by itself: the rule, and a digest of the content that it was opened for. */
  trigger: maybeText,
  subject: maybeText,
  /** For a failed eval: a digest of the project's files, whose change makes an approval stale. */
  project: maybeText,
  /** Who opened this round, on which branch, and whether an agent did so in their name. */
  asked: v.optional(v.object({ by: v.string(), branch: maybeText, byAgent: v.optional(v.literal(true)) })),
  /** When an approval had served its purpose: the call went through, or the eval passed. */
  closedAt: maybeText,
  /** The `status` of a Checkpoint that came from a file as Approved. It is only ever exported, never believed. */
  importedStatus: v.optional(v.looseObject({})),
  decision: v.optional(v.object({ by: v.string(), at: v.string(), comment: v.string() })),
});

const LedgerSchema = v.object({
  run: v.string(),
  stage: v.string(),
  /** The Huoban Flow and Policies that were in the rules at the latest request. */
  follows: v.optional(
    v.object({
      flow: v.optional(v.object({ name: v.string(), generation: v.number() })),
      policies: textList(),
    }),
  ),
  preflight: v.optional(v.object({ at: v.string(), missing: textList() })),
  gates: v.array(GateSchema),
});

export type Pin = v.InferOutput<typeof PinSchema>;
export type Gate = v.InferOutput<typeof GateSchema>;
export type Ledger = v.InferOutput<typeof LedgerSchema>;
export type Follows = NonNullable<Ledger["follows"]>;

/** The run, and the stage, of work that has no session or no stage. */
export const DEFAULT = "default";

export function toName(text: string): string {
  const words = text
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1-$2")
    .toLowerCase()
    .replace(/[^a-z0-9\u00c0-\u1fff\u3040-\ud7ff]+/g, "-");
  return [...words].slice(-80).join("").replace(/^-|-$/g, "") || "unnamed";
}

/** The text itself, if it can name a ref and a file. */
export const asName = (text: string): string => (NAME.test(text) ? text : toName(text));

export const gateRef = (run: string): string => GATE_REFS + escapeRefName(run);

export const isWaiting = ({ phase }: Gate): boolean =>
  !["Approved", "Rejected", "Expired", "Withdrawn"].includes(phase);

/** What opened a gate: `flow`, `policy`, `trust`, `eval` or `call`. Nothing, if it was opened by hand. */
export const openerOf = ({ trigger }: Gate): string | undefined => trigger?.split(" ")[0];

/** A gate's phase at this time. Expiry is never stored, but worked out from the deadline. */
export function phaseAt({ phase, expiresAt }: Gate, now: number): string {
  return phase === "Pending" && expiresAt !== undefined && Date.parse(expiresAt) <= now ? "Expired" : phase;
}

export const Exit = { passed: 0, pending: 3, changesRequested: 4, rejected: 5, lapsed: 6, preflight: 7 };

/** The exit code of `gate check` for a gate. An unknown phase never counts as approved. */
export function exitCodeOf(phase: string, stale: boolean): number {
  if (phase === "Approved") return stale ? Exit.lapsed : Exit.passed;
  return phase === "ChangesRequested"
    ? Exit.changesRequested
    : phase === "Rejected"
      ? Exit.rejected
      : phase === "Expired" || phase === "Withdrawn"
        ? Exit.lapsed
        : Exit.pending;
}

export function formatLedger({ gates, ...run }: Ledger): string {
  const lines = [...gates].sort((a, b) => (a.name < b.name ? -1 : 1)).map((gate) => JSON.stringify(gate));
  return `${JSON.stringify({ format: GATE_FORMAT, ...run }).slice(0, -1)},"gates":[\n${lines.join(",\n")}\n]}\n`;
}

export function parseLedger(json: string, where: string): Ledger {
  const stored = attempt((): unknown => JSON.parse(json));
  const { format, ...ledger } = isObject(stored) ? stored : {};
  if (format === GATE_FORMAT && v.is(LedgerSchema, ledger)) return ledger;
  if (typeof format === "number" && format > GATE_FORMAT) throw newerFormatError(where, format);
  throw new CheckpointError(
    "not-a-run",
    `${where} does not hold a run's gates`,
    `look at it with \`git log ${where}\``,
  );
}

const STRICTNESS = ["Pending", "Approved", "Withdrawn", "Expired", "ChangesRequested"];

/** Equal for two gates that ask about the same content for the same reason, whenever they were opened. */
const requestKey = ({ reason, subject, pins }: Gate): string =>
  JSON.stringify([
    reason,
    subject,
    pins.map(({ name, path, blob, stored }) => [path ?? name, stored ?? blob]),
  ]);

/** Whether two clones opened the same round of a gate for different content. */
export const areConflictingRequests = (a: Gate, b: Gate): boolean =>
  a.round === b.round && requestKey(a) !== requestKey(b);

/** A total order: a rejection first, or else the later round, or else the stricter decision. */
function strictestFirst(a: Gate, b: Gate): number {
  return (
    Number(b.phase === "Rejected") - Number(a.phase === "Rejected") ||
    b.round - a.round ||
    STRICTNESS.indexOf(b.phase) - STRICTNESS.indexOf(a.phase) ||
    Number(b.closedAt !== undefined) - Number(a.closedAt !== undefined) ||
    (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1)
  );
}

/**
 * Chooses which of several concurrent versions of a gate a merge keeps. An approval never answers a request about
 * other content.
 */
export function winningVersion(versions: readonly Gate[]): Gate {
  const ranked = [...versions].sort(strictestFirst);
  const strictest = ranked[0]!;
  if (strictest.phase !== "Approved") return strictest;
  const round = ranked.filter((gate) => gate.round === strictest.round);
  const approved = new Set(round.filter(({ phase }) => phase === "Approved").map(requestKey));
  return round.find((gate) => !approved.has(requestKey(gate))) ?? strictest;
}
