// The authors of a few snapshots anywhere in a long timeline, without parsing all the snapshots between them.
import type { Repo } from "../git/repo.js";
import type { SnapshotRecord } from "../snapshots/format/snapshot.js";
import { skim, type Skim, type Skimmed } from "../snapshots/timeline/skim.js";
import { authorship, turnsNamedBy, type Authorship } from "./authors.js";

/** How far to look for the start of a turn that nothing mentions, as one that has neither calls nor an end. */
const UNMENTIONED_REACH = 500;

export interface Attribution {
  /** By the commit at its end. A first snapshot has none. */
  spans: Map<string, Authorship["spans"][number]>;
  turns: Authorship["turns"];
}

/**
 * Picks what `authorship` needs in order to be right about the wanted snapshots: those and the one before each, the
 * prompts of their turns, steps, both ends of turns without calls, and word of calls that were cut off. Newest first.
 * What it finds, it takes out of `wanted`.
 */
async function select({ portions }: Skim, wanted: Set<string>): Promise<SnapshotRecord[]> {
  const records: SnapshotRecord[] = [];
  const withCalls = new Set<string | undefined>();
  const unstarted = new Set<string | undefined>();
  // Any prompt or end closes a turn that never reported its own end, so one of those passed over is kept.
  let passedEdge: Skimmed | undefined;
  const keep = (entry: Skimmed): void => {
    const record = entry.parse();
    if (record.kind === "prompt" && withCalls.has(record.id)) record.reportsCalls = true;
    if (passedEdge) records.push(passedEdge.parse());
    passedEdge = undefined;
    records.push(record);
    for (const id of turnsNamedBy(record)) unstarted.add(id);
    unstarted.delete(record.id);
  };
  let distance = Infinity;
  for await (const portion of portions) {
    for (const entry of portion) {
      distance = wanted.delete(entry.commit) ? 0 : distance + 1;
      const kind = entry.trailer("Kind");
      const isEdge = kind === "prompt" || kind === "turn";
      const hasCalls = kind === "call" || (isEdge && entry.trailer("Reports-Calls") !== undefined);
      if (hasCalls) withCalls.add(entry.trailer("Turn"));
      const isNeeded = isEdge && (!hasCalls || unstarted.has(entry.trailer("Id")));
      if (distance <= 1 || isNeeded || entry.trailer("Safety") || entry.trailer("Unconfirmed")) keep(entry);
      else if (isEdge) passedEdge = entry;
      const mayStop = kind === "prompt" || distance > UNMENTIONED_REACH;
      if (wanted.size === 0 && distance > 0 && unstarted.size === 0 && mayStop) return records;
    }
  }
  return records;
}

/** `own` skims this worktree's timeline, and `present` follows its end. Snapshots of other timelines are found too. */
export async function authorsAt(
  repo: Repo,
  own: { skim: Skim; present: SnapshotRecord } | undefined,
  commits: Iterable<string>,
): Promise<Attribution> {
  const wanted = new Set(commits);
  const result: Attribution = { spans: new Map(), turns: new Map() };
  const add = async (source: Skim, present?: SnapshotRecord): Promise<void> => {
    const sought = new Set(wanted);
    const older = await select(source, wanted).finally(() => source.stop());
    const { spans, turns } = authorship([...older.reverse(), ...(present ? [present] : [])]);
    for (const span of spans)
      if (span && (sought.has(span.after.commit) || span.after === present))
        result.spans.set(span.after.commit, span);
    for (const [id, turn] of turns) if (!result.turns.has(id)) result.turns.set(id, turn);
  };
  if (own) await add(own.skim, own.present);
  for (const commit of wanted) await add(skim(repo, commit));
  return result;
}
