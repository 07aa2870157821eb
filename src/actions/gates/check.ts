// Enforcement reads gates and never changes them: `gate list`, `gate check` and `gate wait`.
import { usageError } from "../../errors.js";
import { heldSummary } from "../../gates/content/held-summary.js";
import { statusesOf, type GateStatus, type Verdict } from "../../gates/status.js";
import { Exit } from "../../gates/storage/ledger.js";
import { allRuns, gatesOf } from "../../gates/storage/runs.js";
import { verdictOn } from "../../gates/verdict.js";
import { remotesOf } from "../../git/refs.js";
import { pause } from "../../os/lock.js";
import { fetchGates } from "../../sync/fetch-gates.js";
import { parseAge } from "../../text/time.js";
import { action } from "../action.js";
import { GATE, GATES_REMOTE, internal, optional, RUN_AND_STAGE, text } from "../fields.js";

const LOCAL_POLL_MS = 250;
const REMOTE_POLL_MS = 3000;

export const listGates = action({}, async (repo): Promise<{ gates: GateStatus[] }> => ({
  gates: await statusesOf(repo, gatesOf(await allRuns(repo))),
}));

/** What is held may be a stranger's text, which an agent gets only by asking for that gate. */
export const listGatesWithHeld = action(
  { reader: internal<"person">("Default: an agent, if the call comes from a conversation") },
  async (repo, input): Promise<{ gate: GateStatus; held: string | undefined }[]> => {
    const found = gatesOf(await allRuns(repo));
    const forAgent = !input.reader && input.conversation !== undefined;
    return Promise.all(
      (await statusesOf(repo, found)).map(async (gate, at) => ({
        gate,
        held: forAgent ? undefined : await heldSummary(repo, found[at]!.gate),
      })),
    );
  },
);

/** Without a name, checks the gates of the current run and stage. */
export const checkGates = action(
  { gate: optional(GATE), ...RUN_AND_STAGE, remote: GATES_REMOTE },
  async (repo, input): Promise<Verdict> => {
    if (input.remote !== undefined) await fetchGates(repo, input);
    return verdictOn(repo, input.gate, input);
  },
);

/** Resolves once the gate is no longer pending. Time never approves: after the timeout, it is still pending. */
export const waitForGate = action(
  {
    gate: GATE,
    timeout: text("Give up after this long, such as 30m", { value: "age" }),
    remote: GATES_REMOTE,
  },
  async (repo, input): Promise<Verdict> => {
    const limit = input.timeout === undefined ? Infinity : parseAge(input.timeout.replace(/^\d+$/, "$&s"));
    if (limit === undefined)
      throw usageError(`"${input.timeout}" is not an age`, "for example: --timeout 30m");
    const deadline = Date.now() + limit;
    for (let first = true; ; first = false) {
      // A connection that drops during a long wait is no reason to stop waiting.
      if (input.remote !== undefined)
        await fetchGates(repo, input).catch((error: Error) =>
          first ? Promise.reject(error) : repo.warn(error.message),
        );
      const verdict = await verdictOn(repo, input.gate, input);
      if (verdict.exitCode !== Exit.pending || Date.now() >= deadline) return verdict;
      repo.progress(`Waiting for a decision on ${input.gate}`);
      await pause(
        Math.min(deadline - Date.now(), input.remote === undefined ? LOCAL_POLL_MS : REMOTE_POLL_MS),
      );
    }
  },
);

/** Whether a hint to push or pull gates could be followed. */
export const canShareGates = action({}, async (repo): Promise<boolean> => (await remotesOf(repo)).length > 0);
