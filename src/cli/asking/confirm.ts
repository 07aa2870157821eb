import { createInterface } from "node:readline/promises";
import { inertLine } from "../../text/words.js";
import { isTerminal } from "../terminal.js";

/** Asks before something is deleted for good. Without a terminal, the answer is no. */
export async function confirmDeletion(consequence: string): Promise<boolean> {
  if (!isTerminal(0) || !isTerminal(2)) return false;
  const prompt = createInterface({ input: process.stdin, output: process.stderr });
  try {
    return /^y(es)?$/i.test((await prompt.question(`${inertLine(consequence)}\nDelete them? [y/N] `)).trim());
  } catch {
    // Ctrl-C and Ctrl-D leave the cursor on the question's line.
    process.stderr.write("\n");
    return false;
  } finally {
    prompt.close();
  }
}
