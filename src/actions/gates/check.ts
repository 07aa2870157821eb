// Enforcement reads gates and never changes them: `gate list`, `gate check` and `gate wait`.
import { usageError } from "../../errors.js";
import { rulesAt } from "../../gates/committed-rules.js";
import { Exit } from "../../gates/ledger.js";
import { missingRequirements } from "../../gates/requirements.js";
import { allRuns, findGate, gatesOf, readRun } from "../../gates/runs.js";
import { pause } from "../../git/lock.js";
import type { Repo } from "../../git/repo.js";
import { parseAge } from "../../text/time.js";
import { inRepo, type Options } from "../context.js";
import { placeOf, type PlaceOptions } from "./place.js";
import { DEFAULT, exitOf, statusesOf, type GateStatus } from "./view.js";

export interface Verdict {
  /** 0 approved or none needed, 3 pending or missing, 4 changes requested, 5 rejected, 6 expired or stale, 7 preflight failed. */
  exitCode: number;
  gates: GateStatus[];
  /** What is in the way, besides those gates. */
  problems: string[];
}

const LOCAL_POLL_MS = 250;
const REMOTE_POLL_MS = 3000;

export function listGates(options: Options = {}): Promise<{ gates: GateStatus[] }> {
  return inRepo(options, async (repo) => ({ gates: await statusesOf(repo, gatesOf(await allRuns(repo))) }));
}

export async function fetchGates(
  repo: Repo,
  options: Options & { remote?: string | undefined },
): Promise<void> {
  await (await import("../sync/pull.js")).pullWith(repo, { ...options, gatesOnly: true });
}

async function verdictOn(repo: Repo, name: string | undefined, options: PlaceOptions): Promise<Verdict> {
  const rules = await rulesAt(repo);
  const named = name === undefined ? undefined : await findGate(repo, name);
  const place = named ? undefined : await placeOf(repo, options);
  const run = named?.run ?? (await readRun(repo, place!.run));
  // With no session there is no current run, and a gate of any run may be the one that was meant.
  const runs =
    place?.run === DEFAULT && options.run === undefined && name === undefined ? await allRuns(repo) : [run];
  const applies = (stage: string): boolean =>
    place?.stage === undefined || stage.toLowerCase() === place.stage.toLowerCase() || stage === DEFAULT;
  const gates = await statusesOf(
    repo,
    name === undefined ? gatesOf(runs).filter(({ gate }) => applies(gate.stage)) : named ? [named] : [],
    name === undefined,
  );
  const lacking = await missingRequirements(repo, rules);
  const recorded =
    rules.requires && run.preflight?.missing.length
      ? ["The last preflight failed; run `git checkpoint preflight` again"]
      : [];
  const unready = lacking.length > 0 ? [`Preflight fails; missing: ${lacking.join(", ")}`] : recorded;
  const absent = name !== undefined && !named ? [`There is no gate ${name}, so it counts as pending`] : [];
  const exitCode = gates.reduce(
    (highest, gate) => Math.max(highest, exitOf(gate)),
    unready.length > 0 ? Exit.preflight : absent.length > 0 ? Exit.pending : Exit.passed,
  );
  return { exitCode, gates, problems: [...unready, ...absent] };
}

/** Without a name, checks the gates of the current run and stage. */
export function checkGates(
  name?: string,
  options: PlaceOptions & { remote?: string | undefined } = {},
): Promise<Verdict> {
  return inRepo(options, async (repo) => {
    if (options.remote !== undefined) await fetchGates(repo, options);
    return verdictOn(repo, name, options);
  });
}

/** Resolves once the gate is no longer pending. Time never approves: after the timeout, it is still pending. */
export function waitForGate(
  name: string,
  options: Options & { timeout?: string | undefined; remote?: string | undefined } = {},
): Promise<Verdict> {
  return inRepo(options, async (repo) => {
    const limit =
      options.timeout === undefined ? Infinity : parseAge(options.timeout.replace(/^\d+$/, "$&s"));
    if (limit === undefined)
      throw usageError(`"${options.timeout}" is not an age`, "for example: --timeout 30m");
    const deadline = Date.now() + limit;
    for (let first = true; ; first = false) {
      // A connection that drops during a long wait is no reason to stop waiting.
      if (options.remote !== undefined)
        await fetchGates(repo, options).catch((error: Error) =>
          first ? Promise.reject(error) : repo.warn(error.message),
        );
      const verdict = await verdictOn(repo, name, options);
      if (verdict.exitCode !== Exit.pending || Date.now() >= deadline) return verdict;
      repo.progress(`Waiting for a decision on ${name}`);
      await pause(
        Math.min(deadline - Date.now(), options.remote === undefined ? LOCAL_POLL_MS : REMOTE_POLL_MS),
      );
    }
  });
}
