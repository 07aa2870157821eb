import { without } from "../actions/fields.js";
import { canShareGates } from "../actions/gates/check.js";
import { decide } from "../actions/gates/decide.js";
import { AFTER_CALL_APPROVAL, describeGate, nextStep } from "../gates/status.js";
import type { Action as Decision } from "../gates/storage/ledger.js";
import { inertLine } from "../text/words.js";
import { command, type Command } from "./command.js";
import { offerPendingGates } from "./reports/pending-gates.js";
import { GATE_JSON } from "./reports/verdict.js";

/** `approve`, `request-changes` and `reject` differ in nothing else. */
export function decisionCommand(decision: Decision, summary: string): Command {
  return command({
    summary,
    json: `${GATE_JSON}, commit`,
    fields: without(decide.fields, "action"),
    ifMissing: offerPendingGates,
    async run(input) {
      const gate = await decide({ ...input, action: decision });
      const forAgent =
        decision === "approve"
          ? gate.stale
            ? nextStep(gate)
            : AFTER_CALL_APPROVAL
          : "the agent learns of this if it makes the same call again";
      const hints = [
        ...(gate.openedBy === "call" ? [forAgent] : []),
        ...((await canShareGates(input))
          ? [
              `other clones learn of it from \`git checkpoint push --gates\`${gate.openedBy === "call" ? "" : ", which also sends the files that gates have pinned"}`,
            ]
          : []),
      ];
      return {
        json: gate,
        text: [inertLine(describeGate({ ...gate, stale: false }))],
        hint: hints.join("\n") || undefined,
      };
    },
  });
}
