// A lock is a folder that holds an empty file, named after its owner. Renaming a prepared folder onto it
// succeeds only while it is missing or, except on Windows, empty. A dead owner is evicted by deleting its own
// file, which cannot harm whoever took the lock in the meantime.
import { mkdirSync, renameSync, rmdirSync, truncateSync, utimesSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { attempt, CheckpointError, systemCode } from "../errors.js";
import { filesBelow, isAbandonedDraft, namesIn, removeAll, statIfPresent } from "./files.js";
import { mayBeInUse, removeFile } from "./held-files.js";
import { describeOwner, hasEnded, ownerName } from "./owner.js";
import { IS_WINDOWS } from "./platform.js";

const DEFAULT_PATIENCE_MS = 120_000;
const HEARTBEAT_MS = 2000;
/**
 * An owner on another machine or in another container counts as dead after this long without touching its
 * file.
 */
const STALE_AFTER_MS = 60_000;

/** Such an owner's file says nothing by its age if it is dated this far ahead. */
const AHEAD_MS = 10_000;
/** How long to wait for that owner: enough for a usual save, in case it is alive and its clock is wrong. */
const MISDATED_PATIENCE_MS = 1000;
const LONGEST_PAUSE_MS = 400;

export interface LockOptions {
  /** How long to wait for any one owner. While the lock changes hands, the wait goes on. If it is set, nobody waits twice for one owner. */
  patienceMs?: number | undefined;
  onWait?: () => void;
}

export function pause(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** Judges the owner of a lock or a draft. `misdated` is one that can be judged only by watching its file. */
export function stateOfOwner(owner: string, file: string): "alive" | "dead" | "misdated" {
  const ended = hasEnded(owner);
  if (ended !== undefined) return ended ? "dead" : "alive";
  const age = Date.now() - (attempt(() => statIfPresent(file))?.mtimeMs ?? Date.now());
  return age > STALE_AFTER_MS ? "dead" : age < -AHEAD_MS ? "misdated" : "alive";
}

/** Which of these owners' files get no heartbeat in the time that several would take. */
export async function withoutHeartbeat(files: readonly string[]): Promise<string[]> {
  const before = files.map((file) => statIfPresent(file)?.mtimeMs);
  if (files.length > 0) await pause(3 * HEARTBEAT_MS);
  return files.filter((file, at) => statIfPresent(file)?.mtimeMs === before[at]);
}

/** On Windows, a folder that is being removed cannot be listed. */
function ownersOf(lock: string): string[] {
  try {
    return namesIn(lock);
  } catch (error) {
    if (IS_WINDOWS && mayBeInUse(error)) return [];
    throw error;
  }
}

/**
 * Frees a dead owner's lock and removes its temporary files. The owner's file goes last, so that a clean-
 * up that is itself cut short is done again.
 */
function evict(lock: string, owner: string): void {
  for (const path of attempt(() => filesBelow(dirname(lock))) ?? [])
    if (isAbandonedDraft(basename(path))) attempt(() => removeAll(join(dirname(lock), path)));
  removeAll(join(lock, owner));
}

/** Returns why not, if it fails. */
function tryToTake(lock: string, owner: string): unknown {
  const draft = `${lock}.${owner}`;
  mkdirSync(draft, { recursive: true });
  try {
    writeFileSync(join(draft, owner), "");
  } catch (error) {
    removeAll(draft);
    throw error;
  }
  try {
    renameSync(draft, lock);
    return undefined;
  } catch (error) {
    removeAll(draft);
    if (!mayBeInUse(error) && !["ENOTEMPTY", "EEXIST"].includes(systemCode(error) ?? "")) throw error;
    // This removes only a folder that has no owner.
    attempt(() => rmdirSync(lock));
    return error;
  }
}

function removeAbandonedDrafts(lock: string): void {
  const prefix = `${basename(lock)}.`;
  for (const name of namesIn(dirname(lock)).filter((entry) => entry.startsWith(prefix))) {
    const draft = join(dirname(lock), name);
    if (stateOfOwner(name.slice(prefix.length), draft) === "dead") removeAll(draft);
  }
}

function busyError(lock: string, holder: string, isMisdated: boolean): CheckpointError {
  return isMisdated
    ? new CheckpointError(
        "busy",
        `${lock} is held by ${describeOwner(holder)}, and is dated in the future`,
        "run `git checkpoint doctor --fix`, which clears it unless that process is still at work",
      )
    : new CheckpointError(
        "busy",
        `another git checkpoint (${describeOwner(holder)}) is still at work here`,
        "wait for it, or end that process, and try again",
      );
}

/** How many times in a row the rename may fail with no owner in sight. */
const MAX_REFUSALS = 50;

async function acquire(lock: string, owner: string, options: LockOptions): Promise<void> {
  const patience = options.patienceMs ?? DEFAULT_PATIENCE_MS;
  let current: { holder: string; since: number } | undefined;
  // Looking costs much less than trying, which matters when a hundred processes wait.
  for (let round = 0, refusals = 0; ; round++) {
    const [holder] = ownersOf(lock);
    if (holder === undefined) {
      const refusal = tryToTake(lock, owner);
      if (refusal === undefined) return;
      if (++refusals > MAX_REFUSALS && mayBeInUse(refusal)) throw refusal;
    } else {
      refusals = 0;
      const state = stateOfOwner(holder, join(lock, holder));
      if (state === "dead") {
        evict(lock, holder);
        continue;
      }
      if (current?.holder !== holder) current = { holder, since: Date.now() };
      const file = join(lock, holder);
      const wasGivenUpOn =
        options.patienceMs !== undefined && Boolean(attempt(() => statIfPresent(file))?.size);
      const limit = Math.min(
        patience,
        wasGivenUpOn ? 0 : state === "misdated" ? MISDATED_PATIENCE_MS : Infinity,
      );
      if (Date.now() - current.since >= limit) {
        // The owner's file is marked by its size, which takes no room on a full disk.
        if (!wasGivenUpOn && state !== "misdated") attempt(() => truncateSync(file, 1));
        throw busyError(lock, holder, state === "misdated");
      }
      options.onWait?.();
    }
    const paused = pause(10 + Math.random() * Math.min(40 + 5 * round, LONGEST_PAUSE_MS));
    await Promise.race([paused, held.get(lock) ?? paused]);
  }
}

let taken = 0;
/** The locks of this process. Each promise resolves when its lock is free again. */
const held = new Map<string, Promise<void>>();

/**
 * Makes a child that would outlive us a joint owner of our locks. If we are killed, the next command then
 * waits for it, and does not act on a ref or an index that it is about to change. Returns how to end that.
 */
export function shareLocksWith(pid: number): () => void {
  const owner = ownerName(pid);
  const files = [...held.keys()].map((lock) => join(lock, owner));
  for (const file of files) attempt(() => writeFileSync(file, ""));
  return () => {
    for (const file of files) {
      attempt(() => removeFile(file));
      if (!held.has(dirname(file))) attempt(() => rmdirSync(dirname(file)));
    }
  };
}

export async function withLock<T>(lock: string, options: LockOptions, job: () => Promise<T>): Promise<T> {
  const owner = `${ownerName(process.pid)}-${taken++}`;
  const file = join(lock, owner);
  await acquire(lock, owner, options);
  let onRelease = (): void => {};
  held.set(lock, new Promise((resolve) => (onRelease = resolve)));
  const heartbeat = setInterval(
    () => attempt(() => utimesSync(file, new Date(), new Date())),
    HEARTBEAT_MS,
  ).unref();
  try {
    removeAbandonedDrafts(lock);
    return await job();
  } finally {
    held.delete(lock);
    clearInterval(heartbeat);
    attempt(() => removeFile(file));
    attempt(() => rmdirSync(lock));
    onRelease();
  }
}

export function isHeld(lock: string): boolean {
  return ownersOf(lock).some((owner) => stateOfOwner(owner, join(lock, owner)) !== "dead");
}
