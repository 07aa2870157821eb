// The index of a timeline: a line for each snapshot, oldest first, with what it takes to find snapshots and turns
// without reading their commits. It is derived, and never the truth: a reader works out in memory whatever the file
// lacks, and a snapshot that is taken adds it. Each line ends with a checksum of the whole file up to there.
import { appendFileSync, closeSync, fstatSync, openSync, readSync } from "node:fs";
import { attempt } from "../../errors.js";
import type { CommitId } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { sidePath } from "../../git/side-file.js";
import { crc32 } from "../../os/bytes.js";
import { readIfPresent, replaceFile } from "../../os/files.js";
import { allWriters } from "../format/activity.js";
import { turnOfCall, type CallId, type SnapshotId, type TurnId } from "../format/ids.js";
import { meaningOf } from "../format/kinds.js";
import { turnIdOf, type SnapshotRecord } from "../format/snapshot.js";
import { skimBack } from "./skim.js";

export const indexFile = sidePath("worktree", "cache/timeline");

/** Enough for the checksum and, but for a very long line, the commit before it. */
const TAIL_BYTES = 4096;

export interface Row {
  /** 0 for the latest snapshot, and one less for each before it. */
  position: number;
  commit: CommitId;
  id: SnapshotId;
  kind: string;
  /** In seconds. */
  time: number;
  /** The turn that it was taken for, and whether it shows that this turn's calls were reported. */
  turn: TurnId | undefined;
  hasCalls: boolean;
  /** It is the result of an operation. */
  isResult: boolean;
  /** The turns whose calls could have made its changes, and those of which it only lists a call. */
  writing: TurnId[];
  listing: TurnId[];
  unconfirmed: CallId[];
  /** These three are as `shortKey` gives them. */
  agent: string;
  conversation: string;
  branch: string;
  name: string;
}

/** Stands for a text of any length that is only ever compared. */
export const shortKey = (text: string | null | undefined): string => (text ? crc32(text).toString(36) : "");

function fieldsOf(record: SnapshotRecord): string[] {
  const turnsOf = (calls: readonly CallId[]): string => [...new Set(calls.map(turnOfCall))].join();
  const fields = [
    record.commit,
    record.id,
    record.kind,
    String(Math.floor(Date.parse(record.time) / 1000)),
    turnIdOf(record) ?? "",
    `${(record.reportsCalls ?? record.call) ? "c" : ""}${record.safety === undefined ? "" : "r"}`,
    turnsOf(allWriters(record)),
    turnsOf(record.earlierCalls?.map(({ id }) => id) ?? []),
    record.unconfirmed?.join() ?? "",
    ...[record.agent, record.conversation, record.branch].map(shortKey),
    record.name ?? "",
  ];
  return fields.map((field) => field.replace(/[\t\n]/g, " "));
}

export function rowFrom(fields: readonly string[], position: number): Row {
  const [
    commit = "",
    id = "",
    kind = "",
    time,
    turn,
    flags = "",
    writing,
    listing,
    unconfirmed,
    agent = "",
    conversation = "",
    branch = "",
    name = "",
  ] = fields;
  const list = (text: string | undefined): string[] => (text ? text.split(",") : []);
  return {
    position,
    commit,
    id,
    kind,
    time: Number(time),
    turn: turn || undefined,
    hasCalls: flags.includes("c"),
    isResult: flags.includes("r"),
    writing: list(writing),
    listing: list(listing),
    unconfirmed: list(unconfirmed),
    agent,
    conversation,
    branch,
    name,
  };
}

/** The last line of a file, or of its end. */
function lastLine(text: string): { commit: CommitId; checksum: string } {
  const start = text.lastIndexOf("\n", text.length - 2) + 1;
  return {
    commit: text.slice(start, text.indexOf("\t", start)),
    checksum: text.slice(text.lastIndexOf("\t") + 1),
  };
}

/** `checksum` is the end of the line before. */
function linesOf(records: readonly SnapshotRecord[], checksum = ""): string {
  return records
    .map((record) => {
      const line = `${fieldsOf(record).join("\t")}\t`;
      checksum = `${crc32(checksum + line, parseInt(checksum, 36) || 0).toString(36)}\n`;
      return line + checksum;
    })
    .join("");
}

function readWhole(owner: Repo | undefined): string {
  const bytes = owner && attempt(() => readIfPresent(indexFile(owner)));
  const end = bytes ? bytes.lastIndexOf("\t") + 1 : 0;
  return bytes && bytes.toString("latin1", end) === `${crc32(bytes.subarray(0, end)).toString(36)}\n`
    ? bytes.toString()
    : "";
}

/** The snapshots after `known` and up to `tip`, oldest first. */
async function recordsUpTo(repo: Repo, tip: CommitId, known?: CommitId): Promise<SnapshotRecord[]> {
  const records: SnapshotRecord[] = [];
  for await (const record of skimBack(repo, tip)) {
    if (record.commit === known) break;
    records.push(record);
  }
  return records.reverse();
}

/** The index up to `tip`: the file, with whatever it lacks. */
export async function completeText(
  repo: Repo,
  owner: Repo | undefined,
  tip: CommitId,
): Promise<{ text: string; wasComplete: boolean }> {
  const stored = readWhole(owner);
  const { commit, checksum } = lastLine(stored);
  if (commit === tip) return { text: stored, wasComplete: true };
  const records = await recordsUpTo(repo, tip, commit);
  return {
    text: records[0]?.parent === commit ? stored + linesOf(records, checksum) : linesOf(records),
    wasComplete: false,
  };
}

/** Writes what the file lacks. Call with the timeline lock held. */
export async function completeIndex(repo: Repo, tip: CommitId): Promise<void> {
  if (lastLine(attempt(() => readTail(indexFile(repo))) ?? "").commit === tip) return;
  const { text, wasComplete } = await completeText(repo, repo, tip);
  if (!wasComplete) replaceFile(indexFile(repo), text);
}

function readTail(file: string): string {
  const descriptor = openSync(file, "r");
  try {
    const tail = Buffer.alloc(TAIL_BYTES);
    return tail.toString(
      "utf8",
      0,
      readSync(descriptor, tail, 0, TAIL_BYTES, Math.max(0, fstatSync(descriptor).size - TAIL_BYTES)),
    );
  } finally {
    closeSync(descriptor);
  }
}

/** Adds a new snapshot. Making up for a missing file can take seconds, which the hooks of a call do not have. */
export async function indexSnapshot(repo: Repo, record: SnapshotRecord): Promise<void> {
  const last = lastLine(attempt(() => readTail(indexFile(repo))) ?? "");
  if (record.parent === undefined) replaceFile(indexFile(repo), linesOf([record]));
  else if (last.commit === record.parent) appendFileSync(indexFile(repo), linesOf([record], last.checksum));
  else if (meaningOf(record).prune !== "calls") await completeIndex(repo, record.commit);
}
