// File times come from the file system's clock, which on a network mount or in a virtual machine is not this
// process's. So they are compared only with what these functions return.
import { statSync, writeFileSync } from "node:fs";
import { attempt } from "../errors.js";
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

/** The present time in the working tree, if the git folder is on the same file system. */
export const worktreeClock = (repo: Repo): number | undefined =>
  statSync(repo.root).dev === statSync(repo.gitDir).dev ? readClock(repo) : undefined;

/** A time that the working tree's clock has reached. Nothing is ever written there to find out. */
export const worktreeTime = (repo: Repo): number => worktreeClock(repo) ?? statSync(repo.root).ctimeMs;
