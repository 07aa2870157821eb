// The states between the two ends of a bisection.
import { usageError } from "../../errors.js";
import { isAncestor } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import type { SnapshotRecord } from "../format/snapshot.js";
import type { Point } from "../timeline/points.js";
import { skimBack } from "../timeline/skim.js";

const MID_TURN = ["before-call", "call", "message", "compact", "watch"];

export interface Candidate {
  /** The first snapshot with these files; or, for the oldest candidate, perhaps an ordinary commit's hash. */
  source: SnapshotRecord | string;
  /** The files stayed so beyond the middle of a turn. */
  atRest: boolean;
}

export const idOf = ({ source }: Candidate): string => (typeof source === "string" ? source : source.id);

/** Oldest first, and each with other files than the one before. Without `good`, from the HEAD of the first snapshot. */
export async function candidatesBetween(
  repo: Repo,
  good: Point | undefined,
  bad: Point,
): Promise<Candidate[]> {
  if (!bad.snapshot)
    throw usageError(
      "--bad is a commit, not a snapshot",
      "give a snapshot; to search commits, use `git bisect`",
    );
  if (good?.snapshot && (good.commit === bad.commit || !(await isAncestor(repo, good.commit, bad.commit))))
    throw usageError(
      `${good.id} does not come before ${bad.id} in one timeline`,
      "give the older point to --good",
    );

  let records: SnapshotRecord[] = [];
  for await (const record of skimBack(repo, bad.commit, ...(good?.snapshot ? [`^${good.commit}`] : [])))
    records.push(record);
  records.reverse();
  const first = good?.snapshot ?? (await repo.objects.commit(good?.commit ?? records[0]!.head ?? ""));
  if (good && first && "oid" in first) {
    const onIt = records.findIndex(({ head }) => head === first.oid);
    records =
      onIt === -1 ? records.filter(({ time }) => Date.parse(time) >= first.time * 1000) : records.slice(onIt);
  }

  const candidates: Candidate[] = first ? [{ source: "oid" in first ? first.oid : first, atRest: true }] : [];
  let tree = first?.tree;
  for (const record of records) {
    if (record.tree !== tree) candidates.push({ source: record, atRest: false });
    if (!MID_TURN.includes(record.kind)) candidates.at(-1)!.atRest = true;
    tree = record.tree;
  }
  return candidates;
}
