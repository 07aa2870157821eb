// A check that cannot be made never passes. Whatever lets work go on by a verdict gets that verdict through here.
import { explain } from "../errors.js";
import { orStrayError } from "../stray-errors.js";
import { Exit } from "./storage/ledger.js";
import type { Verdict } from "./status.js";

/** Runs a check. If it fails for any reason, the verdict holds the work and says why. */
export async function holdIfUnchecked<T extends Verdict | undefined>(
  check: () => Promise<T>,
  exitCode: number = Exit.pending,
): Promise<T | Verdict> {
  try {
    return await orStrayError(check);
  } catch (error) {
    const { message, hint } = explain(error);
    return {
      exitCode,
      gates: [],
      problems: [`Held, because the rules cannot be checked: ${message}; ${hint}`],
    };
  }
}
