import { listGates } from "../../actions/gates/check.js";
import { inertLine, shellWord } from "../../text/words.js";
import type { Options } from "../../turns/conversation.js";

const LISTED = 5;

/** The next step for someone who typed a command without a gate: that command for each pending one. */
export async function offerPendingGates(name: string, options: Options): Promise<string> {
  const pending = (await listGates(options)).gates.filter(({ phase }) => phase === "Pending");
  if (pending.length === 0) return "no gate is pending; `git checkpoint gate list` shows all that there are";
  const lines = pending
    .slice(0, LISTED)
    .map((gate) =>
      inertLine(`pending (${gate.reason}): git checkpoint ${name} ${shellWord(`${gate.run}/${gate.name}`)}`),
    );
  if (pending.length > LISTED)
    lines.push(`${pending.length - LISTED} more are in \`git checkpoint gate list\``);
  return lines.join("\n");
}
