import { describeGate, exitOf, nextStep, type GateStatus, type Verdict } from "../../gates/status.js";
import { inertLine } from "../../text/words.js";
import type { Output } from "../command.js";

export const GATE_JSON = "run, name, stage, reason, phase, stale, comment";
export const VERDICT_JSON = `exitCode, gates[{${GATE_JSON}}], problems[]`;

export function describeRequest(gate: GateStatus): Output {
  return { json: gate, text: [inertLine(describeGate(gate))], hint: nextStep(gate) };
}

export function describeVerdict(verdict: Verdict): Output & { text: string[] } {
  const { gates, problems, exitCode } = verdict;
  const text = [...problems, ...gates.map(describeGate)].map(inertLine);
  const holding = gates.filter((gate) => exitOf(gate) !== 0).slice(0, 5);
  return {
    json: verdict,
    text: text.length > 0 ? text : ["No gate holds this"],
    hint: holding.map(nextStep).join("\n") || undefined,
    exitCode,
  };
}
