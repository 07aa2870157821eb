// How a command that runs until Ctrl-C learns that it should finish.
import { ENDING } from "../os/processes.js";

/** One Ctrl-C arrives twice: from the terminal, and from the git that started us. */
const ECHO_MS = 1000;

/** Aborts at the first signal. A later one ends the process at once. */
export function untilSignalled(): AbortSignal {
  const stop = new AbortController();
  const onSignal = (): void => {
    stop.abort();
    setTimeout(() => ENDING.forEach((signal) => process.off(signal, onSignal)), ECHO_MS).unref();
  };
  for (const signal of ENDING) process.on(signal, onSignal);
  return stop.signal;
}
