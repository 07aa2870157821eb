// The gate of one held call. An approval lets that call through once; after any other outcome, it is asked anew.
import type { Repo } from "../../git/repo.js";
import type { Submission } from "../content/pins.js";
import { DEFAULT_PLACE, placeOf } from "../place.js";
import { announce, freeName, request, withRun } from "../request.js";
import { statusOf, type GateStatus } from "../status.js";
import { ACTIONS, DEFAULT, toName } from "../storage/ledger.js";
import { newCheckpoint } from "../storage/objects.js";
import { requireIntactRuns, type Found } from "../storage/runs.js";
import { closeGate } from "../storage/store.js";

export interface CallRequest {
  reason: string;
  /** Equal for the same call, and for no other. */
  subject: string;
  conversation: string;
  pin(): Promise<Submission>;
}

/**
 * Uses up an approval of the call, and then resolves to nothing. Otherwise it resolves to the gate that holds the
 * call, after that of the previous request if a person turned that down.
 */
export async function askForCall(repo: Repo, asked: CallRequest): Promise<GateStatus[]> {
  const { reason, subject, conversation } = asked;
  const trigger = `call ${reason}`;
  await requireIntactRuns(repo);
  const place = await placeOf(repo, { conversation }).catch(() => DEFAULT_PLACE);
  let opened: Found | undefined;
  const holding = await withRun(repo, place.run, async (run): Promise<Found[]> => {
    const same = run.gates
      .filter((gate) => gate.trigger === trigger && gate.subject === subject)
      .sort((a, b) => (a.openedAt < b.openedAt ? 1 : -1));
    const approved = same.find(({ phase, closedAt }) => phase === "Approved" && !closedAt);
    if (approved) {
      await closeGate(repo, { run, gate: approved }, "the call went through");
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
    // The pin has been scanned already.
    const submissions = [await asked.pin()];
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
    return [...refused.map((gate) => ({ run, gate })), opened];
  });
  if (opened) await announce(repo, "requested", opened);
  return Promise.all(holding.map((found) => statusOf(repo, found, false)));
}
