// Before a stage starts: preflight, and the flow rules of the stage that is being left.
import type { Repo } from "../git/repo.js";
import { ObjectWriter } from "../git/writer.js";
import { rulesAt } from "./rules/committed-rules.js";
import { Exit, toName } from "./storage/ledger.js";
import { isFolder, pinsOf, submitFiles } from "./content/pins.js";
import { ensureGate, subjectOf, withRun } from "./request.js";
import { missingRequirements } from "./rules/requirements.js";
import { tidyPath, type Rules } from "./rules/rules.js";
import { requireIntactRuns, type Found } from "./storage/runs.js";
import { DEFAULT, exitOf, statusOf, type GateStatus, type Verdict } from "./status.js";
import { appendToRun } from "./storage/store.js";
import { holdIfUnchecked } from "./unchecked.js";

/** Records `PreflightReady` on the run, if that has changed. */
export async function checkRequirements(
  repo: Repo,
  rules: Rules,
  run: string,
  stage: string,
): Promise<string[]> {
  const missing = await missingRequirements(repo, rules);
  await withRun(repo, run, async (current) => {
    if (
      JSON.stringify(current.preflight?.missing ?? (rules.requires ? null : [])) === JSON.stringify(missing)
    )
      return;
    const text = missing.length > 0 ? `Preflight failed: ${missing.join(", ")}` : "Preflight passed";
    await appendToRun(new ObjectWriter(repo), current, {
      text,
      trailers: { Kind: "preflight" },
      changes: [],
      facts: { stage, preflight: { at: new Date().toISOString(), missing } },
    });
  });
  return missing;
}

/** The rules for leaving a stage. Those with one reason are joined, or their gates would replace each other. */
function flowAfter({ flow = [] }: Rules, stage: string | null): NonNullable<Rules["flow"]> {
  const byReason = new Map<string, NonNullable<Rules["flow"]>[number]>();
  for (const rule of flow.filter(({ after }) => after.toLowerCase() === stage?.toLowerCase())) {
    const artifacts = [...(byReason.get(rule.reason)?.artifacts ?? []), ...(rule.artifacts ?? [])];
    byReason.set(rule.reason, { ...rule, artifacts });
  }
  return [...byReason.values()];
}

/** What holds the change from one stage to another, if anything does. */
export function holdOnStage(
  repo: Repo,
  run: string,
  from: string | null,
  inherited: readonly Found[],
): Promise<Verdict | undefined> {
  return holdIfUnchecked(async () => {
    const [rules] = await Promise.all([rulesAt(repo), requireIntactRuns(repo)]);
    const gates: GateStatus[] = [];
    for (const { after, reason, artifacts = [] } of flowAfter(rules, from)) {
      const submissions = await submitFiles(repo, artifacts.map(tidyPath));
      // What was pending or rejected before a handoff is not asked anew after it.
      const subject = subjectOf(pinsOf(repo, submissions));
      const asked = inherited.find(({ gate }) => gate.reason === reason && subjectOf(gate.pins) === subject);
      const found = await ensureGate(repo, {
        run: asked?.run.run ?? run,
        stage: from!,
        reason,
        name: toName(`${after} ${reason}`),
        trigger: `flow ${after} ${reason}`,
        submissions,
        folders: artifacts.map(tidyPath).filter((path) => isFolder(repo, path)),
      });
      gates.push(await statusOf(repo, found, false));
    }
    const missing = await checkRequirements(repo, rules, run, from ?? DEFAULT);
    const exitCode = Math.max(missing.length > 0 ? Exit.preflight : Exit.passed, ...gates.map(exitOf));
    return exitCode === Exit.passed
      ? undefined
      : {
          exitCode,
          gates,
          problems: missing.length > 0 ? [`Preflight fails; missing: ${missing.join(", ")}`] : [],
        };
  }, 1);
}
