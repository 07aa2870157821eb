import {
  closeSync,
  constants,
  existsSync,
  fchmodSync,
  fsync,
  fsyncSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  unlinkSync,
  writeFileSync,
  type Stats,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { attempt, systemCode } from "../errors.js";
import { fromBytes, osPath } from "./bytes.js";
import { onceFree, renamePath } from "./held-files.js";
import { hasEnded, ownerName } from "./owner.js";
import { joinPath } from "./paths.js";
import { HAS_SLOW_FSYNC } from "./platform.js";

const ABSENT = new Set(["ENOENT", "ENOTDIR", "ELOOP"]);

export function isAbsence(error: unknown): boolean {
  return ABSENT.has(systemCode(error) ?? "");
}

function unlessAbsent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (isAbsence(error)) return undefined;
    throw error;
  }
}

/** Never follows a link in the last part of the path. */
export function statIfPresent(file: string): Stats | undefined {
  return unlessAbsent(() => lstatSync(osPath(file), { throwIfNoEntry: false }));
}

export function readIfPresent(file: string): Buffer | undefined {
  return unlessAbsent(() => readFileSync(osPath(file)));
}

export function namesIn(folder: string): string[] {
  return (unlessAbsent(() => readdirSync(osPath(folder), { encoding: "buffer" })) ?? [])
    .map(fromBytes)
    .sort();
}

/** Everything but folders below `folder`, relative to it. Links are listed and never followed. */
export function filesBelow(folder: string, enter: (subfolder: string) => boolean = () => true): string[] {
  const found: string[] = [];
  const visit = (subfolder: string): void => {
    const options = { encoding: "buffer", withFileTypes: true } as const;
    for (const entry of unlessAbsent(() => readdirSync(osPath(`${folder}/${subfolder}`), options)) ?? []) {
      const path = joinPath(subfolder, fromBytes(entry.name));
      if (!entry.isDirectory()) found.push(path);
      else if (enter(path)) visit(path);
    }
  };
  visit("");
  return found.sort();
}

/** What is worth keeping of a file's `Stats`. Whole, they take a kilobyte each. */
export type BriefStats = Pick<Stats, "ctimeMs" | "mtimeMs" | "size" | "ino" | "mode">;

export function briefStats({ ctimeMs, mtimeMs, size, ino, mode }: Stats): BriefStats {
  return { ctimeMs, mtimeMs, size, ino, mode };
}

export const isLink = ({ mode }: BriefStats): boolean => (mode & constants.S_IFMT) === constants.S_IFLNK;

/** Changes whenever the file's content or permissions do, unless both happen within one clock tick. */
export function signatureOf(stats: BriefStats | undefined): string {
  return stats ? `${stats.ctimeMs}:${stats.mtimeMs}:${stats.size}:${stats.ino}:${stats.mode}` : "absent";
}

/**
 * Whether any later change is sure to give the file another ctime. `now` is by the file system's clock, which may
 * count in seconds.
 */
export function isSettled(stats: BriefStats, now: number, tickMs = 50): boolean {
  return now - stats.ctimeMs > (stats.ctimeMs % 1000 === 0 ? 2500 : tickMs);
}

export interface ReplaceOptions {
  mode?: number | undefined;
  /** Flush to disk first, for anything that cannot be rebuilt. */
  durable?: boolean;
  /** The file may be missing for a moment. That spares the write to disk which ext4 starts when a rename replaces a file. */
  isCache?: boolean;
  /** A folder for the draft, so that a crash leaves none beside the file. Implies `durable`. */
  drafts?: string;
}

const DRAFT = /^\.git-checkpoint-(.+)\.tmp$/;

/** The process that wrote it, if this names a draft: the temporary file of `replaceFile`. */
export const ownerOfDraft = (name: string): string | undefined => DRAFT.exec(name)?.[1];

/** Whether this names a draft whose writer was killed. */
export function isAbandonedDraft(name: string): boolean {
  const owner = ownerOfDraft(name);
  return owner !== undefined && hasEnded(owner) === true;
}

/** Where to draft a file in `folder`. Clears the drafts that killed processes left there. */
function draftIn(folder: string): string {
  attempt(() => {
    for (const name of namesIn(folder).filter(isAbandonedDraft)) removeAll(`${folder}/${name}`);
  });
  return `${folder}/.git-checkpoint-${ownerName(process.pid)}.tmp`;
}

/** Writes by rename, so that a reader or a crash sees the old content or the new. */
export function replaceFile(file: string, content: string | Uint8Array, options: ReplaceOptions = {}): void {
  const { mode, durable, drafts } = options;
  const draft = draftIn(drafts ?? dirname(file));
  for (const folder of new Set([dirname(file), dirname(draft)])) makeFolder(folder);
  try {
    const descriptor = openSync(osPath(draft), "w", mode);
    try {
      if (mode !== undefined) fchmodSync(descriptor, mode);
      writeFileSync(descriptor, content);
      if (durable || drafts) fsyncSync(descriptor);
    } finally {
      closeSync(descriptor);
    }
    if (options.isCache) attempt(() => unlinkSync(osPath(file)));
    renamePath(draft, file);
  } catch (error) {
    rmSync(osPath(draft), { force: true });
    if (drafts === undefined || systemCode(error) !== "EXDEV") throw error;
    replaceFile(file, content, { mode, durable: true });
  }
}

/**
 * Creates a file and writes it out to the drive. Many such writes can be under way at once. On macOS the bytes may
 * stay in the drive's cache until the next `fsync` of any file, such as git's when it moves a ref.
 */
export async function createFlushed(file: string, content: Uint8Array, mode: number): Promise<void> {
  const descriptor = openSync(osPath(file), HAS_SLOW_FSYNC ? "as" : "wx", mode);
  try {
    writeFileSync(descriptor, content);
    if (!HAS_SLOW_FSYNC) await promisify(fsync)(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

export function makeFolder(folder: string): void {
  mkdirSync(osPath(folder), { recursive: true });
}

export function removeAll(path: string): void {
  if (statIfPresent(path)) onceFree(() => rmSync(osPath(path), { recursive: true, force: true }));
}

/** A path from git as Node spells it, so that the two compare: git writes `C:/`, and composes accents on macOS. */
export const nativePath = (path: string): string => attempt(() => realpathSync.native(path)) ?? resolve(path);

/** Resolves the links in as much of a path as exists. */
export function realPath(file: string): string {
  return existsSync(file) ? realpathSync.native(file) : join(realPath(dirname(file)), basename(file));
}
