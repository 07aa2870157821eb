import * as v from "valibot";
import { CheckpointError } from "../../errors.js";
import { IF_ERASED, isUnreadableCall, JUDGED_WHERE_MADE } from "../../gates/calls/held-calls.js";
import { announce, withGate } from "../../gates/request.js";
import { nextStep, statusesOf, type GateStatus } from "../../gates/status.js";
import { ACTIONS, PHASE_AFTER, phaseAt, type Action as Decision } from "../../gates/storage/ledger.js";
import { resolveGate } from "../../gates/storage/runs.js";
import { updateGate } from "../../gates/storage/store.js";
import { deciderOf } from "../../gates/trust/deciders.js";
import { action } from "../action.js";
import { amount, flag, GATE, object, required, text } from "../fields.js";

const VERBS: Record<Decision, string> = {
  approve: "Approve",
  requestChanges: "Request changes to",
  reject: "Reject",
};

export const decide = action(
  {
    gate: GATE,
    action: required(object<Decision>("The decision", v.picklist(ACTIONS))),
    message: text("Say why", { short: "m", paragraphs: true }),
    sign: flag("Sign the decision with your git key, or add a signature to an approval"),
    round: amount("The round that was looked at. The decision is refused if another has begun", {
      place: "nowhere",
    }),
  },
  async (repo, input): Promise<GateStatus & { commit: string }> => {
    const { gate: name, action: verb } = input;
    const by = deciderOf(repo, input);
    const seen = await resolveGate(repo, name);
    const addsSignature = seen.gate.phase === "Approved" && verb === "approve" && input.sign === true;
    const found = await withGate(repo, seen, async ({ run, gate: open }) => {
      const phase = phaseAt(open, Date.now());
      if (phase !== (addsSignature ? "Approved" : "Pending")) {
        const [status] = (await statusesOf(repo, [{ run, gate: open }])) as [GateStatus];
        const hint =
          phase === "Approved" && !status.stale
            ? "a decision is never changed; `approve --sign` adds a signature to it"
            : nextStep(status);
        throw new CheckpointError(
          phase === "Expired" ? "gate-expired" : "gate-not-pending",
          `gate ${open.name} is ${phase}, not Pending`,
          hint,
        );
      }
      if (open.round !== (input.round ?? seen.gate.round))
        throw new CheckpointError(
          "gate-reopened",
          `gate ${open.name} has been reopened with other content`,
          "look at it again",
        );
      if (!open.actions.includes(verb))
        throw new CheckpointError(
          "action-not-allowed",
          `gate ${open.name} does not allow ${verb}`,
          `it allows: ${open.actions.join(", ")}`,
        );
      if (verb === "approve" && isUnreadableCall(repo, open))
        throw new CheckpointError("call-not-here", JUDGED_WHERE_MADE, `approve it there; ${IF_ERASED}`);
      const comment = input.message?.trim() ?? "";
      const gate = addsSignature
        ? open
        : { ...open, phase: PHASE_AFTER[verb], decision: { by, at: new Date().toISOString(), comment } };
      const text = `${addsSignature ? "Sign the approval of" : VERBS[verb]} ${gate.name}\n\n${comment}`;
      return updateGate(repo, { run, gate }, verb, { text, sign: input.sign, author: by });
    });
    if (!addsSignature) await announce(repo, "resolved", found);
    const [status] = (await statusesOf(repo, [found])) as [GateStatus];
    if (status.stale)
      repo.warn(
        status.openedBy === "call"
          ? "the file has changed since this edit was held, so the approval is stale"
          : "this approves the pinned content; the files in this worktree differ from it",
      );
    return { ...status, commit: found.run.commit!.oid };
  },
);
