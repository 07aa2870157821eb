// Works out and describes the present status of gates. It loads no YAML, so that `status` and `gate check` stay
// quick.
import { userIdentity } from "../git/identity.js";
import { currentBranch } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import type { Session } from "../sessions/session.js";
import { isOutdatedCall } from "./calls/held-calls.js";
import { addedFiles, changedPins, digestOf } from "./content/pins.js";
import { inheritedGates } from "./inherited.js";
import { asName, DEFAULT, exitCodeOf, openerOf, phaseAt, type Gate } from "./storage/ledger.js";
import { gatesOf, readRun, type Found, type Run } from "./storage/runs.js";
import { screened } from "./trust/comments.js";

export { DEFAULT };

export const runNameOf = (session: Session | undefined): string => (!session ? DEFAULT : asName(session.id));

const branches = new WeakMap<Repo, Promise<string | null>>();

export interface GateStatus {
  run: string;
  name: string;
  stage: string;
  reason: string;
  phase: string;
  /** It was approved, but its files have changed since. */
  stale: boolean;
  /** In place of `stale`: it was approved for another branch or for someone else, and this checkout has other content. */
  otherContent?: true;
  /** `flow`, `policy`, `trust`, `eval` or `call`. Missing for a gate that was opened by hand. */
  openedBy?: string;
  /** What the latest decision said. */
  comment: string | null;
}

/** Whether this is a reviewer's checkout, which need never have had the content, rather than the one that asked. */
async function isElsewhere(repo: Repo, { asked, decision }: Gate): Promise<boolean> {
  if (!asked) return false;
  if (decision?.by === userIdentity(repo) && decision.by !== asked.by) return true;
  if (!branches.has(repo)) branches.set(repo, currentBranch(repo));
  const branch = await branches.get(repo);
  return Boolean(branch && asked.branch && branch !== asked.branch);
}

export async function statusOf(repo: Repo, { run, gate }: Found, changed: boolean): Promise<GateStatus> {
  const { name, stage, reason, decision } = gate;
  const phase = phaseAt(gate, Date.now());
  const differs = changed && phase === "Approved";
  const openedBy = openerOf(gate);
  const otherContent = differs && openedBy !== "call" && (await isElsewhere(repo, gate));
  return {
    run: run.run,
    name,
    stage,
    reason,
    phase,
    stale: differs && !otherContent,
    ...(otherContent ? { otherContent } : {}),
    ...(openedBy && { openedBy }),
    comment: (decision && (await screened(repo, decision))) || null,
  };
}

export const exitOf = ({ phase, stale, otherContent }: GateStatus): number =>
  exitCodeOf(phase, stale || otherContent === true);

/** Whether a gate has nothing more to say about the work. A decision on a call covers only that call. */
const isFinished = (gate: Gate): boolean =>
  gate.phase === "Withdrawn" ||
  gate.closedAt !== undefined ||
  (gate.phase === "Rejected" && openerOf(gate) === "call");

/** `currentOnly` leaves out a gate that is finished, or that opened by itself for content that is no longer at issue. */
export async function statusesOf(
  repo: Repo,
  all: readonly Found[],
  currentOnly = false,
): Promise<GateStatus[]> {
  const found = currentOnly ? all.filter(({ gate }) => !isFinished(gate)) : all;
  const isPolicy = (gate: Gate): boolean => gate.trigger?.startsWith("policy") ?? false;
  const bound = found.map(({ gate }) => gate).filter((gate) => gate.phase === "Approved" || isPolicy(gate));
  const boundPins = bound.flatMap(({ pins }) => pins);
  const [changed, added] = await Promise.all([changedPins(repo, boundPins), addedFiles(repo, bound)]);
  const project = bound.some((gate) => gate.project)
    ? digestOf(await (await import("./evals.js")).projectFiles(repo))
    : undefined;
  const ruleOf = ({ run, gate }: Found): string => `${run.run}/${gate.trigger}`;
  const latest = new Map<string, string>();
  for (const each of all)
    if (each.gate.openedAt > (latest.get(ruleOf(each)) ?? "")) latest.set(ruleOf(each), each.gate.openedAt);
  const statuses = found.flatMap((each) => {
    const { gate } = each;
    const hasChanged =
      added.has(gate) ||
      isOutdatedCall(repo, gate) ||
      gate.pins.some((pin) => changed.has(pin)) ||
      (gate.project !== undefined && gate.project !== project);
    const isOver = isPolicy(gate)
      ? hasChanged
      : gate.trigger !== undefined &&
        !(openerOf(gate) === "call" && gate.phase === "Pending") &&
        gate.openedAt < latest.get(ruleOf(each))!;
    return currentOnly && isOver ? [] : statusOf(repo, each, hasChanged);
  });
  return Promise.all(statuses);
}

/** The gates of a session's run that keep work from going on. */
export async function waitingGates(
  repo: Repo,
  session: Session | undefined,
): Promise<{ gates: GateStatus[]; run: Run }> {
  const run = await readRun(repo, runNameOf(session));
  const found = [...gatesOf([run]), ...(await inheritedGates(repo, session, run)).found];
  return { run, gates: (await statusesOf(repo, found, true)).filter((gate) => exitOf(gate) !== 0) };
}

/** The hook has denied the call already, so an approval by itself makes nothing happen. */
export const AFTER_CALL_APPROVAL = "tell the agent to make the same call again; it will go through once";

export const isSettledCall = ({ openedBy, phase }: GateStatus): boolean =>
  openedBy === "call" && phase !== "Pending";

export function nextStep(gate: GateStatus): string {
  const name = `${gate.run}/${gate.name}`;
  if (gate.openedBy === "call" && gate.stale)
    return "have the agent make the edit again; that opens a new gate, which shows it against the file as it is now";
  if (isSettledCall(gate))
    return "a gate covers one request; the agent's next call that the rule holds gets a new one";
  if (gate.otherContent)
    return `the approval stands for the content that \`git checkpoint gate show ${name}\` prints`;
  if (gate.openedBy === "eval" && gate.stale) return "run the check again, with `git checkpoint gate eval`";
  if (gate.phase === "Rejected") return "a rejection is final; other content needs a new gate";
  if (gate.phase === "Pending")
    return `a person reviews it with \`git checkpoint gate show ${name}\` and decides with \`git checkpoint approve ${name}\``;
  return `${gate.phase === "ChangesRequested" ? "make the changes, then " : ""}ask again with \`git checkpoint gate reopen ${name}\``;
}

export function describeGate(gate: GateStatus): string {
  const state = gate.stale
    ? "was approved, but its files have changed"
    : gate.otherContent
      ? "is Approved; this checkout has other content"
      : ({ Pending: "is waiting", Withdrawn: "was withdrawn", ChangesRequested: "has changes requested" }[
          gate.phase
        ] ?? `is ${gate.phase}`);
  return `Gate ${gate.run}/${gate.name} (${gate.reason}) ${state}${gate.comment && !gate.stale ? `: ${gate.comment}` : ""}`;
}

export function gateLines({ gates, run }: { gates: GateStatus[]; run: Run }): string[] {
  const missing = run.preflight?.missing ?? [];
  const urgentFirst = [...gates].sort(
    (a, b) => Number(b.phase === "ChangesRequested") - Number(a.phase === "ChangesRequested"),
  );
  return [
    ...(missing.length > 0 ? [`Preflight failed; missing: ${missing.join(", ")}`] : []),
    ...urgentFirst.slice(0, 10).map(describeGate),
    ...(gates.length > 10 ? [`${gates.length - 10} more gates are in \`git checkpoint gate list\``] : []),
  ];
}

export interface Verdict {
  /** 0 approved or none needed, 3 pending or missing, 4 changes requested, 5 rejected, 6 expired or stale, 7 preflight failed. */
  exitCode: number;
  gates: GateStatus[];
  /** What is in the way, besides those gates. */
  problems: string[];
}
