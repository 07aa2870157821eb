// Who wrote each line of a file.
import type { Commit, CommitId } from "../git/objects.js";
import type { TurnId } from "../snapshots/format/ids.js";
import { turnIdOf, type SnapshotRecord } from "../snapshots/format/snapshot.js";
import { LineOrigins, type Written } from "../snapshots/timeline/line-origins.js";
import type { Timeline } from "../snapshots/timeline/timeline.js";
import { groupBy } from "../text/maps.js";
import { firstLine } from "../text/words.js";
import { authorOf, doerOf, isThinned, type Interval } from "./authors.js";
import { outerChange } from "./authorship/outer.js";
import { promptOf } from "./describe.js";
import { History, PRESENT } from "./history.js";

export interface LineAuthor {
  /** `outside` is a person or another program. `commit` is for a line that no snapshot saw being written. */
  author: "agent" | "outside" | "uncertain" | "commit";
  /** The snapshot that first held the line, or the commit's hash. Null if no snapshot holds it yet. */
  id: string | null;
  /** These three are also set for an uncertain line, if only one turn can have written it. */
  agent: string | null;
  prompt: string | null;
  turn: string | null;
  model: string | null;
  time: string;
  /** Snapshots just before that one have been pruned, so the line may be from any of them. */
  coarse: boolean;
  /** For a commit: its author's name and its subject. */
  commit?: { name: string; subject: string };
}

const NO_TURN = { agent: null, prompt: null, turn: null, model: null };

/** Some agents name their model only once they answer. */
async function modelAtEnd(history: History, turn: TurnId): Promise<string | null> {
  const row = history.rowsOf(turn).findLast((other) => other.turn === turn)!;
  return (await history.snapshot(row)).model ?? null;
}

/** Where a line's change is on record. */
interface Seen {
  history: History | undefined;
  interval: Interval | undefined;
  path: string;
  coarse: boolean;
  /** Calls may have been under way that this timeline knows nothing of. */
  mayMissCalls: boolean;
}

async function authorIn(
  { history, interval, path, coarse, mayMissCalls }: Seen,
  record: SnapshotRecord,
  isPresent: boolean,
): Promise<LineAuthor> {
  const found = interval && authorOf(interval, path);
  const { type: doer, turns } = found ? doerOf(found) : { type: "outside", turns: [] };
  // A line that stays with a move is in none of its commits, so it is the resolution of a conflict.
  const type = found?.type === "move" && !found.isResolved && doer === "turn" ? "uncertain" : doer;
  const turn = turns.length === 1 ? await history?.startOf(turns[0]) : undefined;
  // What was pruned may have been a turn. And an operation writes no line, so one that stays with it has lost its source.
  const isOutside = type === "outside" && !coarse && !mayMissCalls;
  const author = type === "turn" ? "agent" : isOutside ? "outside" : "uncertain";
  return {
    author,
    id: isPresent ? null : record.id,
    ...(turn
      ? {
          agent: turn.first.agent ?? null,
          prompt: await promptOf(history!.repo, turn),
          turn: turn.id,
          model:
            (turnIdOf(record) === turn.id ? record.model : undefined) ??
            turn.first.model ??
            (await modelAtEnd(history!, turn.id)),
        }
      : NO_TURN),
    time: record.time,
    coarse: coarse || type === "operation",
  };
}

export const commitAuthor = (commit: Commit): LineAuthor => ({
  author: "commit",
  id: commit.oid,
  ...NO_TURN,
  time: new Date(commit.time * 1000).toISOString(),
  coarse: false,
  commit: { name: commit.author.replace(/ *<.*/, ""), subject: firstLine(commit.message) },
});

/** `own` is this worktree's history. `present` is the commit that stands for the files now, if one does. */
export async function authorsOfLines(
  own: History,
  timeline: Timeline,
  lines: readonly Written[],
  present: CommitId | undefined,
): Promise<LineAuthor[]> {
  const historyOf = async ({ id, commit }: SnapshotRecord): Promise<History | undefined> =>
    commit === present || own.index.find(id) ? own : History.around(timeline, id);
  const describe = async (group: Written[]): Promise<LineAuthor[]> => {
    const { commit, snapshot, path } = group[0]!;
    if (!snapshot) return group.map(() => commitAuthor(commit));
    const [history, isPresent] = [await historyOf(snapshot), snapshot.commit === present];
    const interval = await (isPresent ? history?.intervalAt(PRESENT) : history?.intervalOf(snapshot.id));
    const isNobodys = !interval || authorOf(interval, path).type === "outside";
    const outer = isNobodys ? await outerChange(timeline.repo, snapshot, path) : undefined;
    const coarse = snapshot.previous !== interval?.before.id;
    const mayMissCalls = outer !== undefined || snapshot.kind === "nested";
    const here = await authorIn({ history, interval, path, coarse, mayMissCalls }, snapshot, isPresent);
    if (typeof outer !== "object") return group.map(() => here);

    // An undo or a redo from above has only brought back what an earlier snapshot here had.
    const origins = new LineOrigins(timeline, false);
    const earlier = outer.interval.after.safety && (await origins.firstWithSame(snapshot, path));
    if (earlier) {
      const written = await origins.find(
        { commit: earlier, path },
        group.map(({ line }) => line),
      );
      return authorsOfLines(own, timeline, written, present);
    }
    const seen = { ...outer, coarse: isThinned(outer.interval), mayMissCalls: false };
    const above = await authorIn(seen, snapshot, isPresent);
    return group.map(({ line }) => (outer.hasWritten(line) ? above : here));
  };
  const authors = new Map<Written, LineAuthor>();
  await Promise.all(
    [...groupBy(lines, ({ commit, path }) => commit.oid + path).values()].map(async (group) => {
      for (const [at, author] of (await describe(group)).entries()) authors.set(group[at]!, author);
    }),
  );
  return lines.map((line) => authors.get(line)!);
}
