// Reads the turns that a briefing tells of, at a cost that does not grow with the timeline: the latest snapshots
// one by one, and before those only the prompts and replies of the latest conversations.
import type { Repo } from "../git/repo.js";
import type { SideFile } from "../git/side-file.js";
import type { Call } from "../snapshots/format/activity.js";
import { parseSnapshot, type SnapshotRecord } from "../snapshots/format/snapshot.js";
import { changesBetween, describeChange, type FileChange } from "../snapshots/timeline/search.js";
import { commitsBefore } from "../snapshots/timeline/index-file.js";
import { OpenCalls } from "../snapshots/open-calls.js";
import type { State } from "../snapshots/files/state.js";
import { endOf, type Turn } from "./authors.js";
import {
  conversationFile,
  latestConversationFiles,
  type Conversation,
  type Speaker,
} from "./conversation.js";
import { lastSnapshotOf, promptOf } from "./describe.js";
import { madeBy, Stretch } from "./stretch.js";
import { todoListOf } from "./todo.js";
import { remainingIn } from "./undone.js";
import { changesOfWork } from "./work.js";

/** How far to read. */
export interface Depth {
  snapshots: number;
  conversations: number;
  /** For this many of the latest turns, the changed files are worked out. */
  compared: number;
}

export const HOOK_DEPTH: Depth = { snapshots: 64, conversations: 3, compared: 6 };
export const COMMAND_DEPTH: Depth = { snapshots: 1000, conversations: 5, compared: Infinity };

/** Of a conversation with more turns than this, the first and the latest ones are read. */
const MOST_TURNS = 40;

export interface RecentTurn {
  /** Its last snapshot. */
  id: string;
  agent: string;
  conversation: string | null;
  time: string;
  prompt: string | null;
  /** What the user wrote while it ran. */
  messages: string[];
  reply: string | null;
  changes: FileChange[];
  /** `open`: no end was reported, so it was cut off or is still running. */
  ending: "reply" | "error" | "interrupt" | "open";
  /** An undo, a revert or a rollback has taken out all of its changes. */
  takenBack: boolean;
  /** The commands that failed, and have not succeeded since. */
  failed: string[];
}

export interface Recent {
  /** Oldest first. */
  turns: RecentTurn[];
  /** The to-do list of the latest conversation. */
  todo: string[];
  /** What its agent wrote at its latest compaction. */
  summary?: string | undefined;
}

export const NO_TURNS: Recent = { turns: [], todo: [] };

export interface Selection {
  /** Only this conversation, on whatever branch. */
  only?: Speaker | undefined;
  /** Only what has happened since this conversation last ended a turn, without its own turns. */
  newTo?: Speaker | undefined;
  /** Only the turns that led to work on this branch. */
  branch?: string | null | undefined;
  /** No turn that began after the one that this snapshot is part of. */
  through?: string | undefined;
  /** Only what has happened since this session's notes were saved. */
  notes?: { session: string; snapshot: string | undefined; time: string | undefined } | undefined;
}

const keyOf = ({ agent, conversation }: Partial<Speaker> | SnapshotRecord): string =>
  `${agent} ${conversation ?? ""}`;
const speakerOf = (turn: Turn): string => keyOf(turn.snapshots[0]!);

async function readSnapshots(repo: Repo, names: readonly string[]): Promise<SnapshotRecord[]> {
  const commits = await Promise.all(names.map((name) => repo.objects.commit(name)));
  return commits.flatMap((commit) => (commit && parseSnapshot(commit)) ?? []);
}

/** The snapshots before `latest` that outline these conversations, with those that an undo or a rollback went to. */
async function readOutlines(
  repo: Repo,
  files: readonly SideFile<Conversation>[],
  latest: readonly SnapshotRecord[],
): Promise<SnapshotRecord[]> {
  const held = new Set(latest.map(({ id }) => id));
  const read = (ids: readonly string[]): Promise<SnapshotRecord[]> =>
    readSnapshots(
      repo,
      commitsBefore(
        repo,
        latest[0]!.commit,
        ids.filter((id) => !held.has(id)),
      ),
    );
  const ids = files.flatMap((file) => file.read(repo)?.outline ?? []);
  const outlines = await read(ids);
  const targets = [...outlines, ...latest].flatMap(({ target }) => target ?? []);
  return targets.every((id) => held.has(id) || ids.includes(id)) ? outlines : read([...ids, ...targets]);
}

/** The speakers of the latest conversations, newest first. */
function latestSpeakers(records: readonly SnapshotRecord[], most: number): Speaker[] {
  const speakers = new Map<string, Speaker>();
  for (const { agent, conversation } of records.toReversed())
    if (agent !== undefined && agent !== "run")
      speakers.set(keyOf({ agent, conversation }), { agent, conversation });
  return [...speakers.values()].slice(0, most);
}

/** Follows each conversation back from its latest turn on `branch`, also across a switch that it made itself. */
function leadingTo(branch: string | null, turns: readonly Turn[]): Turn[] {
  const branches = new Map<string, (string | null)[]>();
  const leads = (turn: Turn): boolean => {
    const wanted = branches.get(speakerOf(turn)) ?? [branch];
    if (!wanted.includes(lastSnapshotOf(turn).branch)) return false;
    branches.set(speakerOf(turn), [...wanted, turn.snapshots[0]!.branch]);
    return true;
  };
  return turns.toReversed().filter(leads).reverse();
}

/** The turn in which the notes were saved counts only if it went on to change files, or got another message. */
function followsNotes(stretch: Stretch, turn: Turn, notes: NonNullable<Selection["notes"]>): boolean {
  const saved = stretch.positionOf(notes.snapshot);
  const isLater = ({ id, time }: SnapshotRecord): boolean =>
    saved === undefined ? notes.time === undefined || time > notes.time : stretch.positionOf(id)! > saved;
  return (
    [null, notes.session].includes(lastSnapshotOf(turn).session) &&
    turn.snapshots.some((record) => ["prompt", "message", "call"].includes(record.kind) && isLater(record))
  );
}

function select(stretch: Stretch, { only, newTo, branch, through, notes }: Selection, depth: Depth): Turn[] {
  let turns = [...stretch.turns.values()].filter(({ snapshots }) => snapshots[0]!.agent !== "run");
  const last = turns.findIndex(({ snapshots }) => snapshots.some(({ id }) => id === through));
  if (last !== -1) turns = turns.slice(0, last + 1);
  if (only) turns = turns.filter((turn) => speakerOf(turn) === keyOf(only));
  if (newTo?.conversation !== undefined) {
    const isOwn = (turn: Turn): boolean => speakerOf(turn) === keyOf(newTo);
    turns = turns
      .slice(turns.findLastIndex((turn) => isOwn(turn) && endOf(turn)) + 1)
      .filter((turn) => !isOwn(turn));
  }
  if (branch !== undefined) turns = leadingTo(branch, turns);
  if (notes) turns = turns.filter((turn) => followsNotes(stretch, turn, notes));
  const speakers = [...new Set(turns.map(speakerOf).reverse())].slice(0, depth.conversations);
  turns = turns.filter((turn) => speakers.includes(speakerOf(turn)));
  const opening = turns.find((turn) => speakerOf(turn) === speakers[0]);
  return turns.filter((turn, at) => turn === opening || turns.length - at < MOST_TURNS);
}

/** The calls that were the last run of their command, and failed. */
function standingFailures(turns: readonly Turn[]): Set<Call> {
  const latest = new Map(turns.flatMap(({ calls }) => calls.map((call) => [call.command, call] as const)));
  return new Set([...latest.values()].filter(({ failed, command }) => failed && command));
}

/** The end of one timeline, from which briefings are made. */
export class RecentTurns {
  private constructor(
    private readonly stretch: Stretch,
    /** From this position on, the stretch lacks no snapshot. */
    private readonly wholeFrom: number,
    private readonly depth: Depth,
  ) {}

  /**
   * Reads back from `tip`. Give `present` if that is this worktree's latest snapshot, to include what no snapshot
   * holds yet. `asker` is read even if others have done much since.
   */
  static async read(
    repo: Repo,
    tip: SnapshotRecord,
    depth: Depth,
    { present, asker }: { present?: () => Promise<State>; asker?: Speaker } = {},
  ): Promise<RecentTurns> {
    const names = Array.from({ length: depth.snapshots }, (_, back) => `${tip.commit}~${back}`);
    const latest = (await readSnapshots(repo, names)).reverse();
    const speakers = [...latestSpeakers(latest, depth.conversations), ...(asker ? [asker] : [])];
    const files = [...speakers.map(conversationFile), ...latestConversationFiles(repo, depth.conversations)];
    const earlier = latest[0]!.parent === undefined ? [] : await readOutlines(repo, files, latest);
    // Only a turn without an end can have changes that no snapshot holds, so a scan is seldom needed.
    const isOpen =
      (latest.findLast(({ turn, kind }) => turn ?? kind === "prompt")?.kind ?? "turn") !== "turn";
    const now = present && { calls: new OpenCalls(repo), working: isOpen ? await present() : undefined };
    return new RecentTurns(Stretch.of(repo, [...earlier, ...latest], now), earlier.length, depth);
  }

  wasCompacted(speaker: Speaker): boolean {
    const last = this.stretch.records.findLast((record) => keyOf(record) === keyOf(speaker));
    return last?.kind === "compact";
  }

  private isWhole({ snapshots: [first] }: Turn): boolean {
    return first!.kind === "prompt" && this.stretch.positionOf(first!.id)! >= this.wholeFrom;
  }

  /** Where its calls were not read, all that changed between a turn's two ends counts as its own. */
  private async changesOf(turn: Turn): Promise<FileChange[]> {
    const { stretch } = this;
    const ends = [turn.snapshots[0]!, lastSnapshotOf(turn)].map((record) => stretch.stateAt(record));
    const changes =
      this.isWhole(turn) || turn.snapshots[0]!.kind !== "prompt"
        ? await changesOfWork(stretch, { spans: turn.spans, covers: madeBy(turn) })
        : await changesBetween(stretch.repo, await ends[0]!, await ends[1]!);
    return changes.map(describeChange);
  }

  async matching(selection: Selection): Promise<Recent> {
    const { stretch, depth } = this;
    const turns = select(stretch, selection, depth);
    if (turns.length === 0) return NO_TURNS;
    const failures = standingFailures(turns);
    const remaining = remainingIn(stretch, true);
    const detailsOf = async (record: SnapshotRecord | undefined): Promise<State["details"] | undefined> =>
      record && (await stretch.stateAt(record)).details;

    const describe = async (turn: Turn, at: number): Promise<RecentTurn> => {
      const [end, last] = [endOf(turn), lastSnapshotOf(turn)];
      const spans = this.isWhole(turn)
        ? turn.spans
        : stretch.spans.slice(
            stretch.positionOf(turn.snapshots[0]!.id)! + 1,
            stretch.positionOf(last.id)! + 1,
          );
      const isGone = (path?: string): boolean => !spans.some((span) => remaining.holds(turn.id, span!, path));
      const [prompt, ending, messages, changes] = await Promise.all([
        promptOf(stretch.repo, turn),
        detailsOf(end),
        Promise.all(turn.snapshots.filter(({ kind }) => kind === "message").map(detailsOf)),
        turns.length - at <= depth.compared || isGone() ? this.changesOf(turn) : [],
      ]);
      return {
        id: (end ?? last).id,
        agent: last.agent ?? "an agent",
        conversation: last.conversation ?? null,
        time: last.time,
        prompt,
        messages: messages.flatMap((details) => details?.prompt ?? []),
        reply: ending?.reply ?? null,
        changes,
        ending: end ? (end.ending ?? "reply") : "open",
        takenBack: changes.length > 0 && changes.every(({ path }) => isGone(path)),
        failed: turn.calls.filter((call) => failures.has(call)).map(({ command }) => command!),
      };
    };

    const speaker = speakerOf(turns.at(-1)!);
    const own = [...stretch.turns.values()].filter((turn) => speakerOf(turn) === speaker);
    const first = stretch.positionOf(turns[0]!.snapshots[0]!.id)!;
    const compaction = stretch.records
      .slice(first)
      .findLast(
        (record) =>
          record.kind === "compact" &&
          keyOf(record) === speaker &&
          record.message.endsWith("after compaction"),
      );
    const [described, compacted] = await Promise.all([
      Promise.all(turns.map(describe)),
      detailsOf(compaction),
    ]);
    const isTakenBack = (turn: Turn): boolean => described[turns.indexOf(turn)]?.takenBack ?? false;
    const calls = own.filter((turn) => !isTakenBack(turn)).flatMap((turn) => turn.calls);
    return {
      turns: described,
      todo: todoListOf(
        described.at(-1)!.agent,
        calls,
        own.every((turn) => this.isWhole(turn)),
      ),
      summary: compacted?.summary,
    };
  }
}
