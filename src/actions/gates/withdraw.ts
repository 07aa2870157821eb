import { CheckpointError } from "../../errors.js";
import { announce, withGate } from "../../gates/request.js";
import { emailOf } from "../../gates/rules/rules.js";
import type { GateStatus } from "../../gates/status.js";
import { phaseAt } from "../../gates/storage/ledger.js";
import { eventsOf, resolveGate } from "../../gates/storage/runs.js";
import { withdrawRequest } from "../../gates/storage/store.js";
import { agentIdentity, agentsMayDecide, refuseObserver } from "../../gates/trust/deciders.js";
import { userIdentity } from "../../git/identity.js";
import { action } from "../action.js";
import { GATE, text } from "../fields.js";

/** Whoever asked takes back a request that is pending, or that expired undecided. */
export const withdrawGate = action(
  { gate: GATE, message: text("Say why", { short: "m", paragraphs: true }) },
  async (repo, input): Promise<GateStatus> => {
    refuseObserver(repo);
    const named = await resolveGate(repo, input.gate);
    const agent = agentIdentity(repo, input.conversation);
    const found = await withGate(repo, named, async ({ run, gate: open }) => {
      if (open.phase !== "Pending")
        throw new CheckpointError(
          "gate-not-pending",
          `gate ${open.name} is ${phaseAt(open, Date.now())}, not Pending`,
          "only a request that nobody has decided can be withdrawn",
        );
      const asker =
        open.asked?.by ??
        (await eventsOf(repo, { run, gate: open })).find(({ kind }) => kind === "request")?.commit.author ??
        "";
      const isOwn = emailOf(asker).toLowerCase() === emailOf(userIdentity(repo)).toLowerCase();
      if (!isOwn || (agent && !open.asked?.byAgent && !agentsMayDecide(repo)))
        throw new CheckpointError(
          "not-the-requester",
          `gate ${open.name} was opened by ${asker}${isOwn ? ", not by an agent" : ""}`,
          "only whoever asked can withdraw it; a reviewer can reject it",
        );
      return withdrawRequest(
        repo,
        { run, gate: open },
        agent ?? userIdentity(repo),
        input.message?.trim() ?? "",
      );
    });
    return announce(repo, "resolved", found);
  },
);
