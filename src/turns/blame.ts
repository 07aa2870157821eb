// Who wrote each line of a file.
import type { Repo } from "../git/repo.js";
import type { SnapshotRecord } from "../snapshots/format/snapshot.js";
import type { Written } from "../snapshots/timeline/line-origins.js";
import { firstLine } from "../text/words.js";
import type { Attribution } from "./authors-at.js";
import { authorOf } from "./authors.js";
import { promptOf } from "./describe.js";
import { NOW } from "./stretch.js";

export interface LineAuthor {
  /** `outside` is a person or another program. `commit` is for a line that no snapshot saw being written. */
  author: "agent" | "outside" | "uncertain" | "commit";
  /** The snapshot that first held the line, or the commit's hash. Null if no snapshot holds it yet. */
  id: string | null;
  /** These three are also set for an uncertain line, if only one turn can have written it. */
  agent: string | null;
  prompt: string | null;
  turn: string | null;
  time: string;
  /** Snapshots just before that one have been pruned, so the line may be from any of them. */
  coarse: boolean;
  /** For a commit: its author's name and its subject. */
  commit?: { name: string; subject: string };
}

const NO_TURN = { agent: null, prompt: null, turn: null };

async function authorIn(
  repo: Repo,
  { spans, turns }: Attribution,
  record: SnapshotRecord,
  path: string,
): Promise<LineAuthor> {
  const span = spans.get(record.commit);
  const { type, turns: ids } = span ? authorOf(span, path) : { type: "outside", turns: [] };
  const coarse = record.previous !== span?.before.id;
  const turn = ids.length === 1 ? turns.get(ids[0]!) : undefined;
  // What was pruned may have been a turn. And a step writes no line, so one that stays with it has lost its source.
  const author = type === "turn" ? "agent" : type === "outside" && !coarse ? "outside" : "uncertain";
  return {
    author,
    id: record.id === NOW ? null : record.id,
    ...(turn
      ? { agent: turn.snapshots[0]!.agent ?? null, prompt: await promptOf(repo, turn), turn: turn.id }
      : NO_TURN),
    time: record.time,
    coarse: coarse || type === "step",
  };
}

export function authorsOfLines(
  repo: Repo,
  attribution: Attribution,
  lines: readonly Written[],
): Promise<LineAuthor[]> {
  const known = new Map<string, Promise<LineAuthor>>();
  const describe = async ({ commit, snapshot, path }: Written): Promise<LineAuthor> =>
    snapshot
      ? authorIn(repo, attribution, snapshot, path)
      : {
          author: "commit",
          id: commit.oid,
          ...NO_TURN,
          time: new Date(commit.time * 1000).toISOString(),
          coarse: false,
          commit: { name: commit.author.replace(/ *<.*/, ""), subject: firstLine(commit.message) },
        };
  return Promise.all(
    lines.map((line) => {
      const key = line.commit.oid + line.path;
      if (!known.has(key)) known.set(key, describe(line));
      return known.get(key)!;
    }),
  );
}
