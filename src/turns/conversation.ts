// Where one conversation stands in one worktree, between its hooks. Change it only with the timeline's lock held.
import * as v from "valibot";
import type { Repo, Surroundings } from "../git/repo.js";
import { forgetOlder, sideFolder, type ContentOf, type SideFile } from "../git/side-file.js";
import { CONVERSATION_VARIABLES, hostIn } from "../hosts/index.js";
import { crc32 } from "../os/bytes.js";
import { elsewhereSchema } from "../snapshots/format/activity.js";
import { snapshotIdSchema, type SnapshotId, type TurnId } from "../snapshots/format/ids.js";
import { hasExpired, OpenCalls, otherPlaceSchema, type OpenCall } from "../snapshots/open-calls.js";
import { eraseOpenCommands } from "../snapshots/prune/erase-prompts.js";
import { shortKey, type Row } from "../snapshots/timeline/index-file.js";
import { TimelineIndex } from "../snapshots/timeline/timeline-index.js";
import type { Timeline } from "../snapshots/timeline/timeline.js";
import { allWorktrees } from "../snapshots/timeline/worktrees.js";
import { textList } from "../text/schemas.js";

/** One for each conversation that has worked here. */
export const conversationFiles = sideFolder({
  name: "conversations",
  home: "worktree",
  holds: "where a conversation stands",
  ifDamaged: { report: "its turn is looked up in the timeline, and a notice may be missed" },
  schema: () =>
    v.object({
      /** Its latest turn, with the first line of its prompt. */
      turn: v.optional(
        v.object({ id: snapshotIdSchema<TurnId>(), subject: v.optional(v.string()), hasEnded: v.boolean() }),
      ),
      /** The agent's own ids for its turns, each with ours. */
      hostTurns: v.array(v.tuple([v.string(), snapshotIdSchema<TurnId>()])),
      reportsCalls: v.boolean(),
      /** The agent has reported its end, and no prompt has come since. */
      isOver: v.optional(v.boolean()),
      /** Set once a turn has begun. */
      key: v.optional(v.object({ agent: v.string(), conversation: v.optional(v.string()) })),
      /** The other worktrees that it has made or touched. */
      worktrees: textList(),
      /** Set if its latest event came from another worktree: the top of that one. */
      movedTo: v.optional(v.string()),
      /** What its latest turn has done outside this repository: where it is open, where it changed files, and what it made. */
      otherPlaces: v.optional(v.array(otherPlaceSchema())),
      elsewhere: v.optional(elsewhereSchema()),
      madeOutside: v.optional(textList()),
      /** Its id, while a subagent is at work whose events do not name their parent. */
      parentOfSubagent: v.optional(v.string()),
      /** The latest operation that it knows of. */
      toldOf: v.optional(snapshotIdSchema<SnapshotId>()),
      /** Where the agent keeps it, for a fork. */
      transcript: v.optional(v.string()),
      /** A reply that came before the end of its turn. */
      reply: v.optional(v.string()),
      /** Notices that wait for an event that can carry them, to the model and to the person. */
      context: textList(),
      message: textList(),
    }),
});

/** A subagent may outlive its turn, so this many of the agent's latest turn ids are remembered. */
const HOST_TURNS = 50;
/** The file of a conversation that has been silent for this long is deleted. It loses only its pending notices. */
const SILENCE_MS = 30 * 86_400_000;

export type Conversation = ContentOf<ReturnType<typeof conversationFiles.file>>;

/** Names a conversation among those of all agents. */
export interface ConversationKey {
  agent: string;
  conversation: string | undefined;
}

/** For a file. A CRC keeps ids apart that differ only in what a file name cannot hold. */
export const conversationName = ({ agent, conversation = "" }: ConversationKey): string =>
  `${agent}-${conversation.replace(/[^\w-]/g, "").slice(0, 60)}-${crc32(conversation).toString(16)}`;

export const conversationFile = (key: ConversationKey): SideFile<Conversation> =>
  conversationFiles.file(conversationName(key));

export const newConversation = (): Conversation => ({
  hostTurns: [],
  reportsCalls: false,
  worktrees: [],
  context: [],
  message: [],
});

export function rememberHostTurn(state: Conversation, hostTurn: string | undefined, id: TurnId): void {
  if (hostTurn === undefined) return;
  state.hostTurns = [
    ...state.hostTurns.filter(([known]) => known !== hostTurn),
    [hostTurn, id] as [string, TurnId],
  ].slice(-HOST_TURNS);
}

export const turnCalled = (state: Conversation, hostTurn: string | undefined): TurnId | undefined =>
  state.hostTurns.find(([known]) => known === hostTurn)?.[1];

/** The snapshots that a conversation has taken, newest first. */
export function* rowsOfConversation(
  index: TimelineIndex,
  { agent, conversation }: Pick<Row, "agent" | "conversation">,
): Generator<Row> {
  for (const row of index.back(0, conversation || agent))
    if (row.agent === agent && row.conversation === conversation) yield row;
}

export const inIndex = ({ agent, conversation }: ConversationKey): Pick<Row, "agent" | "conversation"> => ({
  agent: shortKey(agent),
  conversation: shortKey(conversation),
});

/** For a conversation whose file is missing or damaged. */
export async function latestTurnIn(timeline: Timeline, key: ConversationKey): Promise<Conversation["turn"]> {
  let hasEnded = false;
  for (const { kind, turn } of rowsOfConversation(await TimelineIndex.read(timeline), inIndex(key))) {
    if (kind === "prompt" && turn) return { id: turn, hasEnded };
    if (kind === "turn") hasEnded = true;
  }
  return undefined;
}

export function forgetSilentConversations(repo: Repo): void {
  for (const { state } of allWorktrees(repo)) forgetOlder(state, conversationFiles, SILENCE_MS);
}

/** The open calls from within which this program may have been started: no edit, and none that has ended. */
export const callsThatMayRunUs = (repo: Repo): OpenCall[] =>
  new OpenCalls(repo).state.open.filter(
    (call) => !call.paths && !call.lingers && !hasExpired(call, Date.now()),
  );

/**
 * The conversation whose open call has started this process, for an agent that gives its shell or its MCP
 * server no id. Nothing if it could be one of several.
 */
function callingConversation(repo: Repo, isCaller: (open: OpenCall) => boolean): string | undefined {
  const open = callsThatMayRunUs(repo).filter(isCaller);
  const conversations = new Set(open.map(({ conversation }) => conversation));
  return conversations.size === 1 ? [...conversations][0] : undefined;
}

/** Erases the prompts, replies and commands that wait in a worktree's side files. */
export function erasePendingPrompts(owner: Repo): void {
  eraseOpenCommands(owner);
  for (const file of conversationFiles.files(owner)) {
    const state = file.read(owner);
    if (state)
      file.write(owner, {
        ...state,
        reply: undefined,
        turn: state.turn && { id: state.turn.id, hasEnded: state.turn.hasEnded },
      });
  }
}

/** Options that every action takes. */
export interface Options extends Surroundings {
  /** The agent conversation on whose behalf it runs. Default: the one that the environment names. */
  conversation?: string | undefined;
}

export function conversationOf(repo: Repo, options: Options): string | undefined {
  const named = options.conversation ?? CONVERSATION_VARIABLES.map((name) => repo.env[name]).find(Boolean);
  const host = named === undefined ? hostIn(repo.env) : undefined;
  return host ? callingConversation(repo, ({ agent }) => agent === host.name) : named;
}
