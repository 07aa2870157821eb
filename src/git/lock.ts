// A lock is a folder that holds one empty file, named after its owner. Renaming a prepared folder onto it
// succeeds only while it is missing or empty. A dead owner is evicted by deleting its own file, which
// cannot harm whoever took the lock in the meantime.
import {
  mkdirSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  rmSync,
  unlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { hostname } from "node:os";
import { basename, dirname, join } from "node:path";
import { CheckpointError, systemCode } from "../errors.js";
import { namesIn, readIfPresent, removeAll, statIfPresent } from "./files.js";

const DEFAULT_PATIENCE_MS = 120_000;
const HEARTBEAT_MS = 5000;
/** An owner on another machine or in another container counts as dead after this long without a beat. */
const SILENCE_MS = 60_000;

export interface LockOptions {
  patienceMs?: number | undefined;
  onWait?: () => void;
}

export function pause(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** Within one place, process ids mean the same to everyone. */
function place(): string {
  return `${hostname()}${attempt(() => readlinkSync("/proc/self/ns/pid")) ?? ""}`.replace(/\W/g, "");
}

/** Where /proc exists, the start time tells a reused process id from the original. */
function inspect(pid: number): { started: string; zombie: boolean } | undefined {
  const line = attempt(() => readIfPresent(`/proc/${pid}/stat`))?.toString();
  const fields = line?.slice(line.lastIndexOf(")") + 2).split(" ");
  return fields && { started: fields[19] ?? "0", zombie: fields[0] === "Z" };
}

function isDead(owner: string, file: string): boolean {
  const [pid, started, where] = owner.split("-");
  if (where !== place()) return Date.now() - (statIfPresent(file)?.mtimeMs ?? Date.now()) > SILENCE_MS;
  try {
    process.kill(Number(pid), 0);
  } catch (error) {
    return systemCode(error) === "ESRCH";
  }
  const running = inspect(Number(pid));
  return running !== undefined && (running.zombie || running.started !== started);
}

function tryToTake(lock: string, owner: string): boolean {
  const draft = `${lock}.${owner}`;
  mkdirSync(draft, { recursive: true });
  try {
    writeFileSync(join(draft, owner), "");
    renameSync(draft, lock);
    return true;
  } catch (error) {
    removeAll(draft);
    if (["ENOTEMPTY", "EEXIST"].includes(systemCode(error) ?? "")) return false;
    throw error;
  }
}

function removeAbandonedDrafts(lock: string): void {
  const prefix = `${basename(lock)}.`;
  for (const name of namesIn(dirname(lock)).filter((entry) => entry.startsWith(prefix))) {
    const draft = join(dirname(lock), name);
    if (isDead(name.slice(prefix.length), draft)) removeAll(draft);
  }
}

async function acquire(lock: string, owner: string, options: LockOptions): Promise<void> {
  const deadline = Date.now() + (options.patienceMs ?? DEFAULT_PATIENCE_MS);
  while (!tryToTake(lock, owner)) {
    const [holder] = namesIn(lock);
    if (holder === undefined) continue;
    if (isDead(holder, join(lock, holder))) rmSync(join(lock, holder), { force: true, recursive: true });
    else if (Date.now() > deadline) {
      const message = `another git checkpoint (process ${holder.split("-")[0]}) is still at work here`;
      throw new CheckpointError("busy", message, "wait for it, or end that process, and try again");
    } else {
      options.onWait?.();
      await pause(10 + Math.random() * 40);
    }
  }
}

let taken = 0;

export async function withLock<T>(lock: string, options: LockOptions, job: () => Promise<T>): Promise<T> {
  const owner = `${process.pid}-${inspect(process.pid)?.started ?? 0}-${place()}-${taken++}`;
  const file = join(lock, owner);
  await acquire(lock, owner, options);
  const heartbeat = setInterval(
    () => attempt(() => utimesSync(file, new Date(), new Date())),
    HEARTBEAT_MS,
  ).unref();
  try {
    removeAbandonedDrafts(lock);
    return await job();
  } finally {
    clearInterval(heartbeat);
    attempt(() => unlinkSync(file));
    attempt(() => rmdirSync(lock));
  }
}

export function isHeld(lock: string): boolean {
  return namesIn(lock).some((owner) => !isDead(owner, join(lock, owner)));
}
