// What a server keeps between its jobs. A command, which has one job, keeps nothing.
import type { IdleProcesses } from "../os/idle-processes.js";
import type { Shells } from "../os/shells.js";
import type { Tree } from "./objects.js";

export const kept: {
  /** Start each git command. */
  shells?: Shells;
  /** Each is a `git cat-file --batch` or a `git update-ref --stdin`. */
  processes?: IdleProcesses;
  /** The trees that were last read, from the one repository in the one state that `key` stands for. */
  trees?: { key: string; byId: Map<string, Tree> };
} = {};
