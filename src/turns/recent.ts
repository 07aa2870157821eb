// The turns that a briefing tells of: those of the latest few conversations.
import { readDetails } from "../snapshots/files/state.js";
import {
  describeChange,
  shownChanges,
  unshownChanges,
  type ChangedFiles,
} from "../snapshots/files/summary.js";
import { filesElsewhere, type Call } from "../snapshots/format/activity.js";
import type { SnapshotRecord } from "../snapshots/format/snapshot.js";
import { netChanges, uncertainPaths } from "../snapshots/patch/patch.js";
import { shortKey } from "../snapshots/timeline/index-file.js";
import { inIndex, rowsOfConversation, type ConversationKey } from "./conversation.js";
import { elsewhereOf, messagesOf, promptOf } from "./describe.js";
import type { History, Turn } from "./history.js";
import { progressOf, type Progress } from "./progress.js";
import { Standing } from "./standing.js";
import { todoListOf } from "./todo.js";

/** Up to where notes have summarised the turns. With neither, they summarise nothing. */
export interface Summarised {
  snapshot?: string | undefined;
  time?: string | undefined;
}

/** How much to read. */
export interface Depth {
  conversations: number;
  /** For this many of the latest turns, the changed files are worked out. */
  compared: number;
}

export const HOOK_DEPTH: Depth = { conversations: 3, compared: 6 };
export const COMMAND_DEPTH: Depth = { conversations: 5, compared: Infinity };

/** Of a conversation with more turns than this, the first and the latest ones are told of. */
const MOST_TURNS = 40;

/** Whoever takes a handoff cannot look up what it leaves out. */
export const HANDOFF_DEPTH: Depth = { conversations: MOST_TURNS, compared: Infinity };

export interface RecentTurn extends ChangedFiles {
  /** Its last snapshot. */
  id: string;
  agent: string;
  conversation: string | null;
  time: string;
  prompt: string | null;
  /** What the user wrote while it ran. */
  messages: string[];
  reply: string | null;
  /** `open`: no end was reported, so it was cut off or is still running. */
  ending: "reply" | "error" | "interrupt" | "open";
  /** An undo, a revert or a rollback has taken out all of its changes. */
  takenBack: boolean;
  /** If only some are gone: those files, and a line for each hunk that is gone from the others. */
  takenBackPaths: string[];
  takenBackHunks: string[];
  /** The files that someone else may have changed. */
  uncertain: string[];
  /** The files outside this repository that it changed. */
  elsewhere: string[];
  /** The commands that failed, and have not succeeded since. */
  failed: string[];
  /** How far it got, if it did not end with a reply. */
  progress: Progress | null;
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
  only?: ConversationKey | undefined;
  /** Only what has happened since this conversation last ended a turn, without its own turns. */
  newTo?: ConversationKey | undefined;
  /** Only the turns that led to work on this branch. */
  branch?: string | null | undefined;
  /** No turn that began after the one that this snapshot is part of. */
  through?: string | undefined;
  /** Only the turns that no notes have summarised, and that are this session's or led up to its latest save. */
  notes?:
    | {
        session: string;
        saved: Summarised;
        summarised: Summarised;
        summarisedIn: (other: string) => Promise<Summarised>;
      }
    | undefined;
}

const keyOf = ({ agent, conversation }: Partial<ConversationKey> | SnapshotRecord): string =>
  `${agent} ${conversation ?? ""}`;
const conversationOfTurn = (turn: Turn): string => keyOf(turn.first);

/** The turns of the latest conversations that have worked on the branch, oldest first. */
async function candidates(
  history: History,
  { only, newTo, branch }: Selection,
  depth: Depth,
): Promise<{ turns: Turn[]; isAll: boolean }> {
  const conversations = new Map(
    [only ?? newTo ?? []]
      .flat()
      .map(inIndex)
      .map((key) => [keyOf(key), key]),
  );
  const most = only ? 0 : conversations.size + depth.conversations;
  for (const row of history.index.back(0, "prompt")) {
    if (conversations.size >= most) break;
    const isOnBranch = branch === undefined || row.branch === shortKey(branch);
    if (row.turn !== undefined && row.agent !== shortKey("run") && isOnBranch)
      conversations.set(keyOf(row), row);
  }
  const prompts = [...conversations.values()].map((key) =>
    [...rowsOfConversation(history.index, key)].filter(({ kind }) => kind === "prompt"),
  );
  const read = prompts
    .flatMap((rows) => rows.filter((_, at) => at < MOST_TURNS || at === rows.length - 1))
    .sort((a, b) => a.position - b.position);
  const turns = (await Promise.all(read.map(({ turn }) => history.turn(turn)))).flatMap((turn) => turn ?? []);
  return { turns, isAll: read.length === prompts.flat().length };
}

/** Follows each conversation back from its latest turn on `branch`, also across a switch that it made itself. */
function leadingTo(branch: string | null, turns: readonly Turn[]): Turn[] {
  const branches = new Map<string, (string | null)[]>();
  const leads = (turn: Turn): boolean => {
    const wanted = branches.get(conversationOfTurn(turn)) ?? [branch];
    if (!wanted.includes(turn.last.branch)) return false;
    branches.set(conversationOfTurn(turn), [...wanted, turn.first.branch]);
    return true;
  };
  return turns.toReversed().filter(leads).reverse();
}

/** The turn in which the notes were saved counts only if it went on to change files, or got another message. */
function follows(history: History, turn: Turn, notes: Summarised): boolean {
  const saved = history.positionOf(notes.snapshot);
  const isLater = ({ id, time }: SnapshotRecord): boolean =>
    saved === undefined ? notes.time === undefined || time > notes.time : history.positionOf(id)! > saved;
  return turn.snapshots.some(
    (record) => ["prompt", "message", "call"].includes(record.kind) && isLater(record),
  );
}

async function unsummarised(
  history: History,
  turns: readonly Turn[],
  { session, saved, summarised, summarisedIn }: NonNullable<Selection["notes"]>,
): Promise<Turn[]> {
  const left: Turn[] = [];
  for (const turn of turns.filter((turn) => follows(history, turn, summarised))) {
    const owner = turn.last.session ?? session;
    if (
      owner === session ||
      (!follows(history, turn, saved) && follows(history, turn, await summarisedIn(owner)))
    )
      left.push(turn);
  }
  return left;
}

async function select(
  history: History,
  all: Turn[],
  { newTo, branch, through, notes }: Selection,
  depth: Depth,
): Promise<Turn[]> {
  const last = all.findIndex(({ snapshots }) => snapshots.some(({ id }) => id === through));
  let turns = last === -1 ? all : all.slice(0, last + 1);
  if (newTo?.conversation !== undefined) {
    const isOwn = (turn: Turn): boolean => conversationOfTurn(turn) === keyOf(newTo);
    turns = turns
      .slice(turns.findLastIndex((turn) => isOwn(turn) && turn.end) + 1)
      .filter((turn) => !isOwn(turn));
  }
  if (branch !== undefined) turns = leadingTo(branch, turns);
  if (notes) turns = await unsummarised(history, turns, notes);
  const latest = [...new Set(turns.map(conversationOfTurn).reverse())].slice(0, depth.conversations);
  turns = turns.filter((turn) => latest.includes(conversationOfTurn(turn)));
  const opening = turns.find((turn) => conversationOfTurn(turn) === latest[0]);
  return turns.filter((turn, at) => turn === opening || turns.length - at < MOST_TURNS);
}

/** The calls that were the last run of their command, and failed. */
function standingFailures(turns: readonly Turn[]): Set<Call> {
  const latest = new Map(turns.flatMap(({ calls }) => calls.map((call) => [call.command, call] as const)));
  return new Set([...latest.values()].filter(({ failed, command }) => failed && command));
}

export const wasCompacted = ({ index }: History, key: ConversationKey): boolean =>
  rowsOfConversation(index, inIndex(key)).next().value?.kind === "compact";

/** What the agent wrote at its latest compaction since this turn began. */
async function latestSummary(
  history: History,
  { first: { agent = "", conversation } }: Turn,
  since: Turn,
): Promise<string | undefined> {
  for (const row of rowsOfConversation(history.index, inIndex({ agent, conversation }))) {
    if (row.position < history.positionOf(since.first.id)!) break;
    const { summary } = await readDetails(
      history.repo,
      row.kind === "compact" ? (await history.snapshot(row)).details : undefined,
    );
    if (summary !== undefined) return summary;
  }
  return undefined;
}

export async function recentTurns(history: History, selection: Selection, depth: Depth): Promise<Recent> {
  const { repo } = history;
  const all = await candidates(history, selection, depth);
  const turns = await select(history, all.turns, selection, depth);
  if (turns.length === 0) return NO_TURNS;
  const failures = standingFailures(turns);
  const standing = new Standing(history);
  await standing.undone.reach(history.positionOf(turns[0]!.first.id)!);

  const describe = async (turn: Turn, at: number): Promise<RecentTurn> => {
    const { end, last } = turn;
    const gone = await standing.takenBack(turn);
    const [prompt, { reply = null }, messages, patch] = await Promise.all([
      promptOf(repo, turn),
      readDetails(repo, end?.details),
      messagesOf(repo, turn),
      turns.length - at <= depth.compared || gone ? history.changesOf(turn) : [],
    ]);
    const parts = gone?.isWhole ? undefined : gone;
    const [changes, elsewhere] = [netChanges(patch), filesElsewhere(elsewhereOf(turn))];
    return {
      id: (end ?? last).id,
      agent: last.agent ?? "an agent",
      conversation: last.conversation ?? null,
      time: last.time,
      prompt,
      messages,
      reply,
      changes: shownChanges(changes).map(describeChange),
      ...unshownChanges(changes),
      uncertain: uncertainPaths(patch),
      elsewhere,
      ending: end ? (end.ending ?? "reply") : "open",
      takenBack: gone?.isWhole ?? false,
      takenBackPaths: parts?.paths ?? [],
      takenBackHunks: parts?.hunks ?? [],
      failed: turn.calls.filter((call) => failures.has(call)).map(({ command }) => command!),
      progress: end && !end.ending ? null : await progressOf(history, turn, at === turns.length - 1),
    };
  };

  const [described, summary] = await Promise.all([
    Promise.all(turns.map(describe)),
    latestSummary(history, turns.at(-1)!, turns[0]!),
  ]);
  const own = all.turns.filter((turn) => conversationOfTurn(turn) === conversationOfTurn(turns.at(-1)!));
  const calls = own
    .filter((turn) => !described[turns.indexOf(turn)]?.takenBack)
    .flatMap((turn) => turn.calls);
  const isWhole = all.isAll && !own.some(({ hasPrunedCalls }) => hasPrunedCalls);
  return { turns: described, todo: todoListOf(described.at(-1)!.agent, calls, isWhole), summary };
}
