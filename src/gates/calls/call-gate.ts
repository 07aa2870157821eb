// The gate of one held call. An approval lets that call through once; after any other outcome, it is asked anew.
import { blobId } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { DEFAULT_PLACE, placeOf } from "../place.js";
import { announce, freeName, request, withRun } from "../request.js";
import { statusOf, type GateStatus } from "../status.js";
import { ACTIONS, DEFAULT, toName, type Gate } from "../storage/ledger.js";
import { newCheckpoint } from "../storage/objects.js";
import { requireIntactRuns, type Found } from "../storage/runs.js";
import { closeGate } from "../storage/store.js";
import type { DescribedCall } from "./describe-call.js";
import { heldCallFiles, heldCallOf, isOutdatedCall, keepHeldCall, type HeldCall } from "./held-calls.js";

export interface CallRequest extends DescribedCall {
  reason: string;
  conversation: string;
}

/** Format 1 also has gates that pin the call's text, under its key. One counts if it showed all that would now happen. */
const pinsWhole = (repo: Repo, { subject, pins }: Gate, { key, text, diff }: HeldCall): boolean =>
  subject === key && pins[0]?.blob === blobId(repo.hash, Buffer.from(diff ?? text));

/**
 * Uses up an approval of the call, and then resolves to nothing. Otherwise it resolves to the gate that holds the
 * call, after that of the previous request if a person turned that down or its file has changed.
 */
export async function askForCall(repo: Repo, asked: CallRequest): Promise<GateStatus[]> {
  const { reason, call, label, outline, conversation } = asked;
  const trigger = `call ${reason}`;
  await requireIntactRuns(repo);
  const place = await placeOf(repo, { conversation }).catch(() => DEFAULT_PLACE);
  let opened: Found | undefined;
  const holding = await withRun(repo, place.run, async (run): Promise<Found[]> => {
    const subject = keepHeldCall(repo, call);
    const same = run.gates
      .filter((gate) => gate.trigger === trigger && (gate.subject === subject || pinsWhole(repo, gate, call)))
      .sort((a, b) => (a.openedAt < b.openedAt ? 1 : -1));
    const approved = same.find(({ phase, closedAt }) => phase === "Approved" && !closedAt);
    if (approved) {
      await closeGate(repo, { run, gate: approved }, "the call went through");
      if (!repo.config.flag("checkpoint.recordPrompts", true)) heldCallFiles.file(subject).remove(repo);
      return [];
    }
    const pending = same.find(({ phase }) => phase === "Pending");
    if (pending) return [{ run, gate: pending }];
    const name = freeName(run, `${toName(reason)}-${subject.slice(0, 8)}`);
    const object = newCheckpoint(run.run, name, {
      stage: place.stage ?? DEFAULT,
      reason,
      requiredActions: [...ACTIONS],
    });
    const content = Buffer.from(`${outline}\nhmac-sha256:${subject}\n`);
    const submissions = [{ label, type: "hash", content }];
    opened = await request(repo, run, {
      object,
      submissions,
      allowSecrets: "all",
      trigger,
      subject,
      conversation,
    });
    const refused = same
      .slice(0, 1)
      .filter(({ phase }) => phase === "Rejected" || phase === "ChangesRequested");
    const stale = run.gates.filter(
      (gate) =>
        gate.phase === "Approved" &&
        !gate.closedAt &&
        heldCallOf(repo, gate)?.key === call.key &&
        isOutdatedCall(repo, gate),
    );
    return [...[...stale.slice(-1), ...refused].map((gate) => ({ run, gate })), opened];
  });
  if (opened) await announce(repo, "requested", opened);
  return Promise.all(holding.map((found) => statusOf(repo, found, isOutdatedCall(repo, found.gate))));
}
