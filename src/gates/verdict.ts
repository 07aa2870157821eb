// Whether the gates of a run let work go on. It reads them, and changes none.
import type { Repo } from "../git/repo.js";
import { rulesAt } from "./rules/committed-rules.js";
import { inheritedGates } from "./inherited.js";
import { Exit } from "./storage/ledger.js";
import { placeOf, sessionOfRun, type PlaceOptions } from "./place.js";
import { missingRequirements } from "./rules/requirements.js";
import { allRuns, findGate, gatesOf, readRun, requireIntactRuns } from "./storage/runs.js";
import { DEFAULT, exitOf, isSettledCall, statusesOf, type Verdict } from "./status.js";

export async function verdictOn(
  repo: Repo,
  name: string | undefined,
  options: PlaceOptions,
): Promise<Verdict> {
  const [rules] = await Promise.all([rulesAt(repo), requireIntactRuns(repo)]);
  const named = name === undefined ? undefined : await findGate(repo, name);
  const place = named ? undefined : await placeOf(repo, options);
  const run = named?.run ?? (await readRun(repo, place!.run));
  // With no session there is no current run, and a gate of any run may be the one that was meant.
  const runs =
    place?.run === DEFAULT && options.run === undefined && name === undefined ? await allRuns(repo) : [run];
  const applies = (stage: string): boolean =>
    place?.stage === undefined || stage.toLowerCase() === place.stage.toLowerCase() || stage === DEFAULT;
  const session = name === undefined ? await sessionOfRun(repo, run.run, options) : undefined;
  const inherited = await inheritedGates(repo, session, run);
  const statuses = await statusesOf(
    repo,
    name === undefined
      ? [...gatesOf(runs), ...inherited.found].filter(({ gate }) => applies(gate.stage))
      : named
        ? [named]
        : [],
    name === undefined,
  );
  // Changes that were requested to a call are made in another call, so that gate would never stop holding the work.
  const gates = statuses.filter(
    (gate) => name !== undefined || !(isSettledCall(gate) && exitOf(gate) !== Exit.passed),
  );
  const lacking = await missingRequirements(repo, rules);
  const recorded =
    rules.requires && run.preflight?.missing.length
      ? ["The last preflight failed; run `git checkpoint preflight` again"]
      : [];
  const unready = lacking.length > 0 ? [`Preflight fails; missing: ${lacking.join(", ")}`] : recorded;
  const absent = (name !== undefined && !named ? [name] : inherited.absent).map(
    (missing) => `There is no gate ${missing}, so it counts as pending`,
  );
  const exitCode = gates.reduce(
    (highest, gate) => Math.max(highest, exitOf(gate)),
    unready.length > 0 ? Exit.preflight : absent.length > 0 ? Exit.pending : Exit.passed,
  );
  return { exitCode, gates, problems: [...unready, ...absent] };
}
