// Which snapshots a prune keeps. docs/pruning.md states the rules.
import { usageError } from "../../errors.js";
import { badSetting } from "../../git/config.js";
import type { Repo } from "../../git/repo.js";
import { parseAge } from "../../text/time.js";
import type { SnapshotId } from "../format/ids.js";
import { meaningOf } from "../format/kinds.js";
import type { SnapshotRecord } from "../format/snapshot.js";
import { lastCopiesOfIncluded, OnlyCopies } from "./only-copies.js";

export interface Policy {
  /** Only snapshots from before this time go. */
  before: number;
  /** The same, for the snapshots of single calls. */
  callsBefore: number;
  /** This many of each timeline's newest snapshots stay. */
  newest: number;
  /** Also keeps each day's last snapshot, and all that were saved by hand. */
  thin: boolean;
}

/** How long the snapshot of each call is kept, unless `checkpoint.retention` is shorter or off. */
export const CALL_RETENTION_DAYS = 3;

/** `checkpoint.retention` as it is written and in milliseconds, or nothing if it is off. */
export function retentionOf(repo: Pick<Repo, "config">): { text: string; age: number } | undefined {
  const text = repo.config.get("checkpoint.retention")?.trim() ?? "30 days";
  if (/^(never|forever|off|false|no|0)$/i.test(text)) return undefined;
  const age = parseAge(text);
  if (!age) throw badSetting("checkpoint.retention", text, "30d");
  return { text, age };
}

/** The snapshots that `undo` and `redo` look up when they reach this one. */
export function neededBy({ kind, safety, turn, target, takenBack }: SnapshotRecord): SnapshotId[] {
  // Edits outside a turn are known by the snapshots on either side of them.
  const undone = meaningOf({ kind }).undo === "passed" ? [target, ...(takenBack?.edits ?? [])] : [];
  return [safety, turn, ...undone].flatMap((id) => (id as SnapshotId | undefined) ?? []);
}

function mayGo(record: SnapshotRecord, next: SnapshotRecord | undefined, policy: Policy): boolean {
  const { prune } = meaningOf(record);
  if (
    record.name !== null ||
    Date.parse(record.time) > (prune === "calls" ? policy.callsBefore : policy.before)
  )
    return false;
  // It holds the files from before the next call, so it stays for as long as that call does.
  if (prune === "calls") return next?.kind !== "call" || Date.parse(next.time) <= policy.callsBefore;
  if (!policy.thin) return prune !== "never";
  return prune === "retention" && record.time.slice(0, 10) === next?.time.slice(0, 10);
}

/** The ids that go. `records` is oldest first, and the ids in `pinned` stay. */
export async function chooseDropped(
  repo: Repo,
  records: readonly SnapshotRecord[],
  policy: Policy,
  pinned: ReadonlySet<string>,
): Promise<Set<string>> {
  const needed = new Set([...pinned, ...(await lastCopiesOfIncluded(repo, records))]);
  const copies = new OnlyCopies(repo);
  const dropped = new Set<string>();
  for (let at = records.length - 1; at >= 0; at--) {
    const record = records[at]!;
    const stays =
      (record.kind === "safety" && (await copies.claim(record))) ||
      records.length - at <= policy.newest ||
      needed.has(record.id) ||
      !mayGo(record, records[at + 1], policy);
    if (stays) for (const id of neededBy(record)) needed.add(id);
    else dropped.add(record.id);
  }
  return dropped;
}

/** What the user asked a prune to drop. */
export interface Limits {
  olderThan?: string | undefined;
  keep?: number | undefined;
  path?: string | undefined;
  prompts?: boolean | undefined;
}

export function policyOf(repo: Repo, { olderThan, keep, path, prompts }: Limits): Policy | undefined {
  if (olderThan === undefined && keep === undefined) {
    const retention = path === undefined && !prompts ? retentionOf(repo) : undefined;
    return (
      retention && {
        before: Date.now() - retention.age,
        callsBefore: Date.now() - Math.min(retention.age, CALL_RETENTION_DAYS * 86_400_000),
        newest: 0,
        thin: true,
      }
    );
  }
  if (keep !== undefined && !(Number.isInteger(keep) && keep >= 0))
    throw usageError(`--keep needs a whole number, not "${keep}"`, "for example: --keep 100");
  const age = olderThan === undefined ? -Infinity : parseAge(olderThan);
  if (age === undefined)
    throw usageError(`--older-than needs an age, not "${olderThan}"`, "for example: --older-than 30d");
  return { before: Date.now() - age, callsBefore: Date.now() - age, newest: keep ?? 0, thin: false };
}
