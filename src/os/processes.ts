// Running shell commands, and ending processes. The shell is git's, so one command serves every system.
import { spawn, spawnSync, type ChildProcess, type ChildProcessByStdio } from "node:child_process";
import { constants } from "node:os";
import type { Writable } from "node:stream";
import { HAS_PROCESS_GROUPS, IS_WINDOWS, windowsProgram, type Environment } from "./platform.js";
import { findShell } from "./programs.js";

export { availableParallelism } from "node:os";

interface ShellOptions {
  cwd: string;
  env: Environment;
}

const NOT_FOUND = 127;

/** The signals that ask a process to end. */
export const ENDING: readonly NodeJS.Signals[] = ["SIGINT", "SIGTERM", "SIGHUP"];

/** Starts a command in its own process group, and discards its output. Without an `sh`, Windows uses `cmd`. */
export function startInShell(
  command: string,
  options: ShellOptions,
): ChildProcessByStdio<Writable, null, null> {
  return spawn(command, {
    ...options,
    shell: findShell(options.env) ?? true,
    stdio: ["pipe", "ignore", "ignore"],
    detached: HAS_PROCESS_GROUPS,
    windowsHide: true,
  });
}

/** Runs a command as git runs a hook, with empty input. Resolves when it ends, whether or not it failed. */
export function runInSh(command: string, options: ShellOptions & { timeout: number }): Promise<void> {
  return new Promise((resolve) => {
    const shell = findShell(options.env) ?? true;
    spawn(command, { ...options, shell, stdio: "ignore", windowsHide: true })
      .on("error", () => resolve())
      .on("exit", () => resolve());
  });
}

/** Kills what `startInShell` started, together with its children. */
export function killGroup(child: ChildProcess): void {
  try {
    if (HAS_PROCESS_GROUPS) process.kill(-child.pid!, "SIGKILL");
    else
      spawnSync(windowsProgram("taskkill.exe"), ["/f", "/t", "/pid", `${child.pid}`], { windowsHide: true });
  } catch {
    // The group is gone, or the child has left it.
  }
  child.kill("SIGKILL");
}

/** Windows has no signals to send, so there the child is ended. */
export function passSignal(child: ChildProcess, signal: NodeJS.Signals): void {
  if (IS_WINDOWS) killGroup(child);
  else child.kill(signal);
}

/** Ends this process as the signal would have, had nothing listened for it. */
export function dieOf(signal: NodeJS.Signals): void {
  if (IS_WINDOWS) process.exit(statusAfterSignal(signal));
  process.removeAllListeners(signal).kill(process.pid, signal);
}

/** Gives `input` to a shell command that writes to our standard output, such as a pager. False if it never ran. */
export function pipeToShell(command: string, input: string | Uint8Array, env: Environment): boolean {
  const shell = findShell(env);
  if (!shell) return false;
  const { pid, status } = spawnSync(command, { shell, input, env, stdio: ["pipe", "inherit", "ignore"] });
  return pid > 0 && status !== NOT_FOUND;
}

/** The exit status that a shell reports for a command that this signal ended. */
export const statusAfterSignal = (signal: NodeJS.Signals): number => 128 + constants.signals[signal];
