// `gates.json`: all that a check needs to know about a run's gates, in one small file. Pure functions.
import { CheckpointError, newerFormatError } from "../../errors.js";
import { escapeRefName } from "../../git/ref-names.js";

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

/**
 * An artifact's content as it was submitted to a gate. With neither `path` nor `blob`, it was named but its content
 * is not stored.
 */
export interface Pin {
  name: string;
  /** The project file that it stands for. Without `blob`, that file was absent. */
  path?: string | undefined;
  blob?: string | undefined;
  /** What git stores for the file, where line endings or a filter make that differ. */
  stored?: string | undefined;
  hash?: string | undefined;
  /** The id of the committed file that it takes the place of, or "" if the file is new. That content is not stored. */
  replaces?: string | undefined;
  /** What a text that is no project file holds, such as `diff` or `command`. */
  type?: string | undefined;
}

export interface Gate {
  name: string;
  stage: string;
  reason: string;
  phase: string;
  actions: Action[];
  expiresAt?: string | undefined;
  round: number;
  /** The phase in which each earlier round ended. */
  earlier?: string[] | undefined;
  openedAt: string;
  pins: Pin[];
  /** The folders that were pinned whole. A file added to one is a change too. */
  folders?: string[] | undefined;
  /** For a gate that opened by itself: the rule, and a digest of the content that it was opened for. */
  trigger?: string | undefined;
  subject?: string | undefined;
  /** For a failed eval: a digest of the project's files, whose change makes an approval stale. */
  project?: string | undefined;
  /** Who opened this round, on which branch, and whether an agent did so in their name. */
  asked?: { by: string; branch?: string | undefined; byAgent?: true | undefined } | undefined;
  /** When an approval had served its purpose: the call went through, or the eval passed. */
  closedAt?: string | undefined;
  /** The `status` of a Checkpoint that came from a file as Approved. It is only ever exported, never believed. */
  importedStatus?: Record<string, unknown> | undefined;
  decision?: { by: string; at: string; comment: string } | undefined;
}

export interface Follows {
  flow?: { name: string; generation: number } | undefined;
  policies: string[];
}

export interface Ledger {
  run: string;
  stage: string;
  /** The Huoban Flow and Policies that were in the rules at the latest request. */
  follows?: Follows | undefined;
  preflight?: { at: string; missing: string[] } | undefined;
  gates: Gate[];
}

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

const isText = (value: unknown): value is string => typeof value === "string";
const isPin = ({ name, path = "", blob = "", stored = "", replaces = "" }: Pin): boolean =>
  isText(name) && NAME.test(name) && isText(path) && /^[0-9a-f]*$/.test(blob + stored + replaces);

function isGate(gate: Gate): boolean {
  const { name, stage, reason, phase, openedAt, decision, expiresAt = "", trigger = "" } = gate;
  const texts = [
    name,
    stage,
    reason,
    phase,
    openedAt,
    expiresAt,
    trigger,
    ...(gate.folders ?? []),
    ...(gate.earlier ?? []),
    ...(gate.asked ? [gate.asked.by, gate.asked.branch ?? ""] : []),
    ...(decision ? [decision.by, decision.at, decision.comment] : []),
  ];
  return (
    texts.every(isText) &&
    NAME.test(name) &&
    Number.isInteger(gate.round) &&
    gate.actions.every(isText) &&
    gate.pins.every(isPin)
  );
}

export function parseLedger(text: string, where: string): Ledger {
  let format: unknown;
  try {
    const { format: version, ...ledger } = JSON.parse(text) as Ledger & { format: unknown };
    format = version;
    if (
      format === GATE_FORMAT &&
      isText(ledger.run) &&
      isText(ledger.stage) &&
      (ledger.preflight?.missing.every(isText) ?? true) &&
      (ledger.follows?.policies.every(isText) ?? true) &&
      ledger.gates.every(isGate)
    )
      return ledger;
  } catch {
    // Reported below.
  }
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
