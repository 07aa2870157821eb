// Runs one of the user's commands out of sight, so that nothing of it outlives the run.
import { closeSync, openSync } from "node:fs";
import { attempt, CheckpointError } from "../errors.js";
import { HAS_PROCESS_GROUPS, type Environment } from "./platform.js";
import { ENDING, killGroup, statusAfterSignal } from "./processes.js";
import { startProgram } from "./start-program.js";

/** How long the command has to clean up after itself when we are told to end. */
const GRACE_MS = 2000;

interface LoggedOptions {
  cwd: string;
  env: Environment;
  /** The file that gets both of its outputs. */
  log: string;
}

/**
 * Resolves to the exit status as a shell reports it, or to the error that kept the command from starting. A signal
 * to this process ends the command first, and then takes its course.
 */
export async function runLogged(
  [program, ...args]: readonly string[],
  { cwd, env, log }: LoggedOptions,
): Promise<number | Error> {
  let received: NodeJS.Signals | undefined;
  const passOn = (signal: NodeJS.Signals): void => {
    if (received || !HAS_PROCESS_GROUPS) killGroup(child);
    else attempt(() => process.kill(-child.pid!, signal));
    received = signal;
    setTimeout(() => killGroup(child), GRACE_MS).unref();
  };
  const output = openSync(log, "w", 0o600);
  const child = startProgram(program!, args, {
    cwd,
    env,
    stdio: ["ignore", output, output],
    detached: HAS_PROCESS_GROUPS,
  });
  for (const signal of ENDING) process.on(signal, passOn);
  closeSync(output);
  const outcome = await new Promise<number | Error>((resolve) => {
    child.on("error", resolve);
    child.on("exit", (code, signal) => resolve(signal ? statusAfterSignal(signal) : code!));
  });
  if (child.pid !== undefined) killGroup(child);
  for (const signal of ENDING) process.off(signal, passOn);
  if (!received) return outcome;
  process.emit(received, received);
  throw new CheckpointError("interrupted", `${program} was interrupted`, "run it again");
}
