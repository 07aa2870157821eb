// File times come from the file system's clock, which on a network mount or in a virtual machine is not this
// process's. So they are compared only with what these functions return.
import { statSync, writeFileSync } from "node:fs";
import { attempt } from "../os/owner.js";
import type { Repo } from "./repo.js";
import { clockFile } from "./side-paths.js";

/** The present time where the git folder lies. Nothing while only reading, or if it cannot be written. */
function readClock(repo: Repo): number | undefined {
  if (repo.scratch) return undefined;
  return attempt(() => {
    writeFileSync(clockFile(repo), "");
    return statSync(clockFile(repo)).ctimeMs;
  });
}

/** A time that the clock of the git folder's file system has reached: the present, if that can be read. */
export const gitFolderTime = (repo: Repo): number => readClock(repo) ?? statSync(repo.gitDir).ctimeMs;

/** The same for the working tree, in which nothing is ever written to find out. */
export function worktreeTime(repo: Repo): number {
  const top = statSync(repo.root);
  return (top.dev === statSync(repo.gitDir).dev ? readClock(repo) : undefined) ?? top.ctimeMs;
}

/** File times advance in ticks, so they trail even a clock that is right by up to this much. */
export const FILE_TICK_MS = 20;

/** By how many milliseconds file times trail this process's clock, if by more than a tick. */
export function clockLag(repo: Repo): number | undefined {
  const now = Date.now();
  const lag = Math.ceil(now - (readClock(repo) ?? now));
  return lag > FILE_TICK_MS ? lag : undefined;
}
