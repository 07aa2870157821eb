// Each subscription to @parcel/watcher lives in a process of its own. The library cannot end one after a
// folder was moved and then deleted, and every later one in that process would inherit its list of folders.
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import type { Event, Options } from "@parcel/watcher";
import { CheckpointError, messageOf } from "../../errors.js";
import { pathsOf } from "../../os/paths.js";
import { WATCHER_BACKEND } from "../../os/platform.js";

type Report = { events: Event[] } | { problem: string } | { ready: true };

const RELAY = `
const fail = (error) => process.send({ problem: error.message });
process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
process.once("message", ({ library, root, options }) =>
  require(library)
    .subscribe(root, (error, events) => (error ? fail(error) : process.send({ events })), options)
    .then(() => process.send({ ready: true }), fail),
);`;

export interface Listener {
  onPaths(files: string[]): void;
  onProblem(problem: string): void;
}

/** The path of @parcel/watcher, once it has proved to load here. */
export async function findLibrary(): Promise<string> {
  try {
    await import("@parcel/watcher");
    return createRequire(import.meta.url).resolve("@parcel/watcher");
  } catch (error) {
    const message = `the file watcher cannot be loaded: ${messageOf(error).split("\n")[0]}`;
    const hint = "reinstall with optional dependencies, or use `git checkpoint run -- <command>`";
    throw new CheckpointError("no-watcher", message, hint, error);
  }
}

/** Resolves, once it is watching or has failed, to a function that ends it. */
export function subscribe(
  library: string,
  root: string,
  ignore: string[],
  listener: Listener,
): Promise<() => void> {
  // Left to choose, the library would start Watchman where that is installed.
  const options: Options = { ignore, ...WATCHER_BACKEND };
  const child = spawn(process.execPath, ["--input-type=commonjs", "--eval", RELAY], {
    stdio: ["ignore", "ignore", "ignore", "ipc"],
    detached: true,
    windowsHide: true,
  });
  const end = (): void => void child.removeAllListeners("message").removeAllListeners("exit").kill("SIGKILL");
  return new Promise((resolve) => {
    const fail = (problem: string): void => {
      listener.onProblem(problem);
      resolve(end);
    };
    child.on("error", (error) => fail(error.message));
    child.on("exit", () => fail("its process ended"));
    child.on("message", (report: Report) => {
      if ("events" in report) listener.onPaths(pathsOf(report.events));
      else if ("problem" in report) fail(report.problem);
      else resolve(end);
    });
    child.on("spawn", () => child.send({ library, root, options }));
  });
}
