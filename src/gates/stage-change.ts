import { GateHold } from "../errors.js";
import type { Repo } from "../git/repo.js";
import { notebookOf, type Checkout } from "../sessions/checkout.js";
import type { Notebook } from "../sessions/notes/notebook.js";
import { summarize } from "../sessions/reading/summary.js";
import { rulesFilesAt } from "./rules/committed-rules.js";
import { inheritedGates } from "./inherited.js";
import { readRun } from "./storage/runs.js";
import { describeGate, nextStep, runNameOf, type Verdict } from "./status.js";

/** Throws if the rules hold a handoff's change of stage, as they would hold a save that made the same change. */
export async function requireStage(repo: Repo, source: Checkout, stage: string | null): Promise<void> {
  const held = await stageHold(repo, await notebookOf(source), stage ?? undefined);
  if (!held) return;
  const reasons = [...held.problems, ...held.gates.map(describeGate)].join("; ");
  const hints = [...held.gates.map(nextStep), "to hand off now, leave the stage as it is"];
  throw new GateHold(held.exitCode, `the change to stage ${stage} is held. ${reasons}`, hints.join("\n"));
}

/** What keeps the session of `book` from moving to `stage`, if anything does. */
export async function stageHold(
  repo: Repo,
  book: Notebook,
  stage: string | undefined,
): Promise<Verdict | null> {
  if (stage === undefined || (await rulesFilesAt(repo)).length === 0) return null;
  const from = summarize(book).stage;
  if (from?.toLowerCase() === stage.toLowerCase()) return null;
  const run = runNameOf(book.session);
  const { found } = await inheritedGates(repo, book.session, await readRun(repo, run));
  return (await (await import("./stages.js")).holdOnStage(repo, run, from, found)) ?? null;
}
