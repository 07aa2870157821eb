// The processes that a server keeps open between its jobs. A command, which has one job, keeps none.
import type { IdleProcesses } from "../os/idle-processes.js";
import type { Shells } from "../os/shells.js";

export const kept: {
  /** Start each git command. */
  shells?: Shells;
  /** Each is a `git cat-file --batch`. */
  readers?: IdleProcesses;
} = {};
