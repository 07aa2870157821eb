// Reads the user's index. Nothing here writes it.
import {
  closeSync,
  fstatSync,
  openSync,
  readFileSync,
  readSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { CheckpointError, messageOf } from "../../errors.js";
import { IndexFile } from "../../git/index-file.js";
import { hashBytes, type Entry } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { splitNul } from "../../os/bytes.js";
import { isAbsence, signatureOf } from "../../os/files.js";

/** Settings for every git call on an index of ours: one plain file, and no shortcuts that hide an edit. */
export const PRIVATE_INDEX = [
  "core.splitIndex=false",
  "index.sparse=false",
  "core.sparseCheckout=false",
  "core.ignoreStat=false",
  "core.trustctime=true",
  "core.checkStat=default",
];

export interface UserIndex {
  index: IndexFile;
  key: string;
  writtenAtMs: number;
}

function withIndex<T>(repo: Repo, read: (descriptor: number) => T): T | undefined {
  let descriptor: number;
  try {
    descriptor = openSync(join(repo.gitDir, "index"), "r");
  } catch (error) {
    if (isAbsence(error)) return undefined;
    throw error;
  }
  try {
    return read(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Identifies the index's content: by its own checksum, unless `index.skipHash` has left that out. */
function keyOf(repo: Repo, descriptor: number): string {
  const stats = fstatSync(descriptor);
  const sum = Buffer.alloc(hashBytes(repo.hash));
  readSync(descriptor, sum, 0, sum.length, Math.max(0, stats.size - sum.length));
  return sum.some(Boolean) ? sum.toString("hex") : signatureOf(stats);
}

/** Changes whenever the index's content does. */
export function userIndexKey(repo: Repo): string {
  return withIndex(repo, (descriptor) => keyOf(repo, descriptor)) ?? "none";
}

function parse(repo: Repo, bytes: Buffer): IndexFile {
  try {
    return new IndexFile(repo.hash, bytes);
  } catch (error) {
    const hint = "see what `git status` says; deleting .git/index and running `git reset` rebuilds it";
    throw new CheckpointError(
      "damaged-index",
      `git's index cannot be read: ${messageOf(error)}`,
      hint,
      error,
    );
  }
}

/** Has git turn a copy of a split or sparse index into a plain one. */
async function makeWhole(repo: Repo, bytes: Buffer, writtenAtMs: number, copy: string): Promise<IndexFile> {
  writeFileSync(copy, bytes);
  utimesSync(copy, writtenAtMs / 1000, writtenAtMs / 1000);
  const options = { env: { GIT_INDEX_FILE: copy }, config: PRIVATE_INDEX };
  await repo.git.run(["update-index --no-split-index --force-write-index"], options);
  const whole = parse(repo, readFileSync(copy));
  rmSync(copy);
  return whole;
}

export async function readUserIndex(repo: Repo, workFolder: string): Promise<UserIndex> {
  const file = withIndex(repo, (descriptor) => ({
    key: keyOf(repo, descriptor),
    writtenAtMs: fstatSync(descriptor).mtimeMs,
    bytes: readFileSync(descriptor),
  }));
  if (!file) return { index: IndexFile.empty(repo.hash), key: "none", writtenAtMs: 0 };
  const { key, writtenAtMs, bytes } = file;
  const index = parse(repo, bytes);
  return {
    key,
    writtenAtMs,
    index: index.isWhole ? index : await makeWhole(repo, bytes, writtenAtMs, join(workFolder, "whole.index")),
  };
}

export interface RawDiffRow {
  path: string;
  status: string;
  before: Entry;
  after: Entry;
}

/** Parses the `--raw -z --no-renames` output of git's diff commands. */
export function parseRawDiff(output: Buffer): RawDiffRow[] {
  const fields = splitNul(output);
  const rows: RawDiffRow[] = [];
  for (let at = 0; at + 1 < fields.length; at += 2) {
    const [oldMode = "", newMode = "", oldOid = "", newOid = "", status = ""] =
      fields[at]!.slice(1).split(" ");
    const [before, after] = [
      { mode: parseInt(oldMode, 8), oid: oldOid },
      { mode: parseInt(newMode, 8), oid: newOid },
    ];
    rows.push({ path: fields[at + 1]!, status, before, after });
  }
  return rows;
}
