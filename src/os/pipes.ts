// Named pipes, through which a shell script can talk to a running process without starting a program.
import { execFileSync } from "node:child_process";
import { constants, existsSync, openSync } from "node:fs";
import { IS_WINDOWS } from "./platform.js";

export const HAS_NAMED_PIPES = !IS_WINDOWS;

/** Makes pipes and holds both ends of each, so that a reader sees its end only once this process is gone. */
export function holdPipes(files: readonly string[]): number[] {
  execFileSync("mkfifo", ["-m", "600", ...files], { stdio: "ignore" });
  return files.map((file) => openSync(file, constants.O_RDWR | constants.O_NONBLOCK));
}

/**
 * A shell command that tests whether this process still holds the pipe that `word` names. It also fails in another
 * container, which may share the pipe's folder, but has processes and files of its own.
 */
export function isHeldInSh(word: string, descriptor: number): string {
  const held = `/proc/${process.pid}/fd/${descriptor}`;
  return existsSync(held) ? `[ ${held} -ef ${word} ]` : `kill -0 ${process.pid} 2>/dev/null`;
}
