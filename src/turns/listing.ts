// What `log` says of turns and calls.
import type { Repo } from "../git/repo.js";
import type { TreeChange } from "../git/trees.js";
import type { SnapshotRecord } from "../snapshots/format/snapshot.js";
import { changesOf, ignoredChangesOf } from "../snapshots/timeline/search.js";
import type { IgnoredChange } from "../snapshots/ignored/changes.js";
import { describeWithRenames, namesOf } from "../snapshots/files/renames.js";
import { walkBack, type Timeline } from "../snapshots/timeline/timeline.js";
import { count, some } from "../text/words.js";
import { authorOf, endOf, soleAuthor, turnIdOf, turnsNamedBy, type Turn } from "./authors.js";
import { lastSnapshotOf } from "./describe.js";
import { madeBy, NOW, stretchOf, type Stretch } from "./stretch.js";
import { changesInRounds, ignoredChangesIn } from "./work.js";

/** The fields that tie a snapshot to an agent's work. Each is null where it does not apply. */
export interface TurnFields {
  /** The id of the snapshot at its turn's prompt. */
  turn: string | null;
  agent: string | null;
  conversation: string | null;
  tool: string | null;
  /** The command of a shell call, or the paths of an edit. */
  command: string | null;
}

export function turnFields(record: SnapshotRecord): TurnFields {
  const { agent = null, conversation = null, call } = record;
  // A save that an agent asks for is taken during one of its calls.
  const [during, ...others] = new Set(conversation === null ? [] : turnsNamedBy(record));
  return {
    turn: turnIdOf(record) ?? (others.length === 0 ? during : undefined) ?? null,
    agent,
    conversation,
    tool: call?.tool ?? null,
    command: call?.command ?? null,
  };
}

/** One line in place of a snapshot. */
export interface Folded {
  record: SnapshotRecord;
  kind: "turn" | "outside";
  message: string;
  /** As `changesInRounds` gives them. */
  rounds: TreeChange[][];
  ignored: IgnoredChange[];
}

export function summaryOf(turn: Turn): string {
  const end = endOf(turn);
  const ending = !end
    ? "not ended"
    : end.ending && { error: "ended by an error", interrupt: "interrupted" }[end.ending];
  const discards = turn.calls.some(({ discarded }) => discarded) && "threw away uncommitted work";
  return [turn.calls.length > 0 && count(turn.calls.length, "call"), ending, discards]
    .filter(Boolean)
    .join(", ");
}

/** Folds the snapshots of each turn with calls into one line. Give it a timeline's snapshots newest first. */
export class TurnFolder {
  private stretch: Stretch | undefined;
  private readonly listed = new Set<string>();

  constructor(
    private readonly repo: Repo,
    private readonly timeline: Timeline,
    /** Also folds the turns whose calls were not recorded. */
    private readonly everyTurn = false,
    /** Without the backup, no line tells of ignored files. */
    private readonly backup?: Repo,
  ) {}

  /**
   * The lines that stand for a snapshot, or nothing if it stands for itself. With `isSought`, only those of the
   * authors who changed such a path in it.
   */
  async linesFor(
    record: SnapshotRecord,
    isSought?: (path: string) => boolean,
  ): Promise<Folded[] | undefined> {
    const id = turnIdOf(record);
    if (id === undefined) return undefined;
    const stretch = (this.stretch ??= await stretchOf(this.repo, this.timeline));
    await stretch.reach(record.id);
    if (!this.everyTurn && !stretch.turns.get(id)?.hasCalls) return undefined;
    const span = stretch.spans[stretch.positionOf(record.id)!];
    const mayBeOutside = !span || (soleAuthor(span)?.type ?? "outside") === "outside";
    const changes = isSought || mayBeOutside ? await changesOf(this.repo, record) : [];
    const ignored = isSought ? await ignoredChangesOf(this.repo, this.backup, record) : [];
    const sought = [...changes, ...ignored].filter(({ path }) => isSought?.(path) ?? true);
    const ids = isSought ? sought.flatMap(({ path }) => (span ? authorOf(span, path).turns : [])) : [id];

    const lines: Folded[] = [];
    for (const turn of ids.flatMap((other) => stretch.turns.get(other) ?? [])) {
      if (this.listed.has(turn.id)) continue;
      this.listed.add(turn.id);
      const work = { spans: turn.spans.filter(({ after }) => after.id !== NOW), covers: madeBy(turn) };
      lines.push({
        record: endOf(turn) ?? lastSnapshotOf(turn),
        kind: "turn",
        message: turn.snapshots[0]!.message + (summaryOf(turn) && ` (${summaryOf(turn)})`),
        rounds: await changesInRounds(stretch, work),
        ignored: await ignoredChangesIn(stretch, this.backup, work),
      });
    }
    const isOutside = ({ path }: { path: string }): boolean =>
      !span || authorOf(span, path).type === "outside";
    if (sought.some(isOutside)) {
      const outside = changes.filter(isOutside);
      const message = some(namesOf(await describeWithRenames(this.repo, outside)), 3);
      lines.push({ record, kind: "outside", message, rounds: [outside], ignored: ignored.filter(isOutside) });
    }
    return lines;
  }
}

/** A line of the log, or a snapshot that stands for itself. */
type Step = Folded | { record: SnapshotRecord; kind?: undefined };

/** The latest turn or other change that touched a file; failing that, the latest snapshot. */
export async function latestStep(repo: Repo, timeline: Timeline): Promise<Step | undefined> {
  const folder = new TurnFolder(repo, timeline);
  const turns = new Map<string | undefined, Folded>();
  for await (const record of walkBack(repo, timeline.tip)) {
    const lines = await folder.linesFor(record);
    for (const line of lines ?? []) {
      if (line.rounds[0]!.length > 0) return line;
      turns.set(turnIdOf(line.record), line);
    }
    // A turn that ended where it began is a step too.
    const emptied = record.kind === "call" ? turns.get(record.turn) : undefined;
    if ((!lines || emptied) && (await changesOf(repo, record)).length > 0) return emptied ?? { record };
  }
  return timeline.tip && { record: timeline.tip };
}

/** The latest snapshot that was taken for a turn. */
export async function latestOfTurn(repo: Repo, { tip }: Timeline): Promise<Step | undefined> {
  for await (const record of walkBack(repo, tip)) if (turnIdOf(record) !== undefined) return { record };
  return undefined;
}
