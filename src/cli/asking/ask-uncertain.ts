// On a terminal, one question settles whether the changes that someone else may have made go too.
import type { StepOptions, StepResult } from "../../actions/take-back/step.js";
import { explainSkipped } from "../../snapshots/files/skip-reasons.js";
import type { Skipped } from "../../snapshots/format/details.js";
import { inertLine } from "../../text/words.js";
import { UncertainAuthor } from "../../turns/undo/refusals.js";
import { isTerminal, type Terminal } from "../terminal.js";

export const mayAsk = (terminal: Terminal, { dryRun }: StepOptions): boolean =>
  terminal.isScreen && isTerminal(0) && !dryRun;

/** For a dry run whose only purpose is to find out what to ask. */
export const QUIETLY = { dryRun: true, onWarning: undefined, onProgress: undefined };

/** `preview` is a dry run. Resolves to nothing if the user cancels. */
export async function wantsUncertain(preview: Promise<StepResult>): Promise<boolean | undefined> {
  const describe = (skipped: readonly Skipped[]): string =>
    explainSkipped(skipped.filter(({ reason }) => reason === "uncertain")).join("; ");
  const doubt = await preview.then(
    ({ skipped }) => describe(skipped),
    (error: unknown) => (error instanceof UncertainAuthor ? describe(error.skipped) : ""),
  );
  if (!doubt) return false;
  const { confirm, isCancel } = await import("@clack/prompts");
  const answer = await confirm({ message: `${inertLine(doubt)}. Take that back too?`, initialValue: false });
  return isCancel(answer) ? undefined : answer;
}
