// Hands the terminal to another program, and passes signals on to it.
import { reasonOf, systemCode } from "../errors.js";
import { ENDING, passSignal } from "../os/processes.js";
import { startProgram } from "../os/start-program.js";
import type { Options } from "../turns/conversation.js";
import { isTerminal, type Terminal } from "./terminal.js";

const FROM_KEYBOARD: NodeJS.Signals[] = ["SIGINT", "SIGQUIT"];

const PASSED_ON: NodeJS.Signals[] = [...ENDING, "SIGQUIT", "SIGUSR1", "SIGUSR2"];

/** Resolves to the exit code, or to the signal that ended the command. `hint` is for one that cannot be started. */
export function runInForeground(
  [program, ...args]: readonly string[],
  { cwd, env, stdout = 1 }: Options & { stdout?: 1 | 2 },
  terminal: Terminal,
  hint: string,
): Promise<number | NodeJS.Signals> {
  terminal.endProgress();
  // A terminal signals the command itself, and many take a second Ctrl-C as an order to quit.
  const hasKeyboard = [0, 1, 2].some(isTerminal);
  for (const signal of PASSED_ON)
    process.on(signal, () => (hasKeyboard && FROM_KEYBOARD.includes(signal)) || passSignal(child, signal));
  // Only now, so that no signal can fall between the start of the command and our listening for it.
  const child = startProgram(program!, args, { cwd, env, stdio: [0, stdout, 2] });
  return new Promise((resolve) => {
    child.on("exit", (code, signal) => resolve(signal ?? code!));
    child.on("error", (error) => {
      const isMissing = systemCode(error) === "ENOENT";
      if (child.pid !== undefined && !isMissing) return;
      terminal.report(
        "error",
        `${program} ${isMissing ? "was not found" : `cannot be run: ${reasonOf(error)}`}`,
      );
      terminal.report("hint", hint);
      resolve(isMissing ? 127 : 126);
    });
  });
}
