// Who made the change in one snapshot, and the command that takes it out.
import type { SnapshotRecord } from "../snapshots/format/snapshot.js";
import type { Timeline } from "../snapshots/timeline/timeline.js";
import { authorOf } from "./authors.js";
import { promptOf, rollbackCommand } from "./describe.js";
import { History } from "./history.js";

export interface ChangeAuthor {
  /** `step` is a rollback, an undo or the like, and `move` a pull, a merge or a switch. `uncertain` is also for a change with several authors. */
  author: "agent" | "outside" | "uncertain" | "step" | "move";
  /** The id of the snapshot at the turn's prompt. */
  turn: string | null;
  agent: string | null;
  prompt: string | null;
  tool: string | null;
  command: string | null;
  /** Snapshots just before it have been pruned, so it holds their changes too. */
  coarse: boolean;
  /** The command line that takes the change out. */
  revert: string;
}

/** `paths` are those that the snapshot changed, and `before` is the id of the state from before. */
export async function authorOfChange(
  timeline: Timeline,
  record: SnapshotRecord,
  paths: readonly string[],
  before: string,
): Promise<ChangeAuthor> {
  const { repo } = timeline;
  const history = await History.around(timeline, record.id);
  const interval = await history?.intervalOf(record.id);
  const authors = interval ? paths.map((path) => authorOf(interval, path)) : [];
  const [type = "outside", ...otherTypes] = new Set(authors.map((author) => author.type));
  const [turnId, ...otherTurns] = new Set(authors.flatMap((author) => author.turns));
  const turn = turnId === undefined || otherTurns.length > 0 ? undefined : await history?.turn(turnId);
  const coarse = record.previous !== interval?.before.id;
  const isUncertain = otherTypes.length + otherTurns.length > 0 || (coarse && type === "outside");
  const author = isUncertain ? "uncertain" : type === "turn" ? "agent" : type === "operation" ? "step" : type;

  const callIds = new Set(authors.flatMap(({ calls = [] }) => calls));
  const call = callIds.size === 1 && !coarse ? turn?.calls.find(({ id }) => callIds.has(id)) : undefined;

  // To `revert`, the id of a call or of a turn's end means that call's or turn's work, and nobody else's.
  const meansOwnWork = record.kind === "call" || record.kind === "turn";
  const isOwnWork =
    author === "agent" && record.turn === turnId && (record.kind === "turn" || call?.id === record.call?.id);
  // A rollback to a partial snapshot would pass over the files that it did not look at.
  const flags = interval?.before.partial ? ["--force"] : [];
  const revert =
    !coarse && (isOwnWork || !meansOwnWork)
      ? `git checkpoint revert ${record.id}`
      : author === "agent" && record.turn === turnId
        ? `git checkpoint revert ${record.id} --turn`
        : rollbackCommand(repo, repo.cwd, interval?.before.id ?? before, paths, flags);
  return {
    author,
    turn: turn?.id ?? null,
    agent: turn?.first.agent ?? null,
    prompt: turn ? await promptOf(repo, turn) : null,
    tool: call?.tool ?? null,
    command: call?.command ?? null,
    coarse,
    revert,
  };
}
