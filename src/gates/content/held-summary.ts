// One line on what a rule's gate holds. The names of such gates differ only in a hash.
import type { Repo } from "../../git/repo.js";
import { firstLine, shorten, some } from "../../text/words.js";
import { heldCallOf } from "../calls/held-calls.js";
import { openerOf, type Gate } from "../storage/ledger.js";

const LENGTH = 80;

async function describeHeld(repo: Repo, gate: Gate): Promise<string | undefined> {
  if (openerOf(gate) === "policy")
    return some(
      gate.pins.flatMap(({ path }) => path ?? []),
      2,
    );
  const [pin] = gate.pins;
  if (openerOf(gate) !== "call" || !pin?.blob) return undefined;
  const call = heldCallOf(repo, gate);
  const pinned = (await repo.objects.read(pin.blob))?.content.toString() ?? "";
  if (pin.name === "command" && (call || pin.type === "command"))
    return (call?.text ?? pinned).trim().split(/\r?\n/).join(" ⏎ ");
  const path = /^\+\+\+ b\/([^\t\n]+)/m.exec(call?.diff ?? pinned)?.[1];
  return path ? `edit ${path}` : pin.type === "hash" ? firstLine(pinned) : undefined;
}

/** Only for a pending gate, so that a long list of decided ones costs no reads. */
export async function heldSummary(repo: Repo, gate: Gate): Promise<string | undefined> {
  const text = gate.phase === "Pending" && (await describeHeld(repo, gate));
  return text ? shorten(text, LENGTH) : undefined;
}
