// The locks and folders under `.git/checkpoint/` that several subjects use. A file with a schema is declared by its owner.
import { sidePath } from "./side-file.js";

// Locks. Each is a folder: see os/lock.ts.

/** Held while a snapshot is taken or an operation changes files. */
export const timelineLock = sidePath("worktree", "lock");
export const notesLock = sidePath("common", "notes-lock");
export const gatesLock = sidePath("common", "gates-lock");
export const pruneLock = sidePath("common", "prune-lock");
/** Held during a push or a pull. */
export const remoteLock = sidePath("common", "remote-lock");
/** Held while hooks and settings are installed or removed. */
export const setupLock = sidePath("common", "setup-lock");

// Files without a schema. Two more are only used by shell scripts, in the common folder: `hooks/` holds the
// scripts that git's hooks call, and `verdict` passes an exit code from one lefthook job to the next.

/** Holds what the timeline lock's owner is preparing. Whatever a new owner finds there was left by a crash. */
export const workFolder = sidePath("worktree", "work");
/** Can be deleted at any time. Also holds the copies of git's index that `mirrorCache` vouches for. */
export const cacheFolder = sidePath("worktree", "cache");
/** Empty. Its time shows the clock of the file system. */
export const clockFile = sidePath("worktree", "cache/clock");
/** An empty file for each conversation that is due its notes after a compaction. */
export const compactionsFolder = sidePath("worktree", "compacted");
/** Never written. Git is given this path where it should see an empty index. */
export const emptyIndexFile = sidePath("worktree", "no.index");

/** Where `init` has been run, the common folder has a file of this name. */
export const INSTALL_RECORD = "installed.json";
