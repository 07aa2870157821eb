// Records one event of an agent in one worktree or other place.
import { join } from "node:path";
import { backUp, prepareBackup } from "../backup/sync.js";
import { isWorktree, kindOf } from "../git/places.js";
import { withRepo, type Repo } from "../git/repo.js";
import type { EventKind, HookAnswer, HookEvent, Host } from "../hosts/host.js";
import { callerOf } from "../sessions/current.js";
import { speltAsOnDisk } from "../snapshots/capture/spellings.js";
import type { Elsewhere } from "../snapshots/format/activity.js";
import { newId, type TurnId } from "../snapshots/format/ids.js";
import type { CallEffects, OpenCall, OtherPlace } from "../snapshots/open-calls.js";
import { withRecorder, type Recorder } from "../snapshots/recorder.js";
import { allWorktrees } from "../snapshots/timeline/worktrees.js";
import { groupBy } from "../text/maps.js";
import { inertLine } from "../text/words.js";
import type { Effects } from "../turns/commands/effects.js";
import {
  conversationFile,
  latestTurnIn,
  newConversation,
  type Conversation,
  type ConversationKey,
} from "../turns/conversation.js";
import { removedWorktreeNotice } from "../turns/notices/operations.js";
import { readComments } from "../turns/review/comments.js";
import { HOOK_PATIENCE_MS } from "./guard.js";
import { quotesOf } from "./quotes.js";
import { react, type Saved } from "./reaction.js";
import { carryOut } from "./saving.js";
import { linkedWorktreeRoots } from "./worktrees.js";

/** Takes a job that need not be done before the hook answers. The job never fails. */
export type PutOff = (job: () => Promise<void>) => void;

export interface AgentEvent {
  /** The hook's name, for the record of a failure. */
  hook: string;
  host: Host;
  kind: EventKind;
  facts: HookEvent;
  /** Where the agent is. */
  cwd: string;
  /** Set for a call that can write anywhere. */
  effects: Effects | undefined;
  hasCallHooks: boolean;
  /** The tops of the editor's other projects, unless their own hooks get this event. */
  workspace: string[];
  /** Which parts of an answer the agent takes from this hook. */
  carries(part: keyof HookAnswer): boolean;
  /** Set in a process that lives on after the hook. */
  putOff?: PutOff | undefined;
}

const MOST_MADE = 200;

export type Notices = Record<keyof HookAnswer, string[]>;

/** What a worktree is told of the event. It may have reached another one first. */
export interface Delivery {
  /** The top of that first worktree, and the first line of the turn's prompt there. */
  from: string;
  subject: string | undefined;
  /** Set for an edit. */
  paths: string[] | undefined;
  effects: CallEffects | undefined;
  partOf?: TurnId;
  otherPlaces?: OtherPlace[] | undefined;
  elsewhere?: Elsewhere[];
  /** Files outside the project that the call is about to make. */
  made?: string[];
}

interface Recorded {
  state: Conversation;
  notices: Notices;
  /** The call that has just been opened. */
  opened: OpenCall | undefined;
  changed: string[] | undefined;
}

async function readConversation(
  recorder: Recorder,
  key: ConversationKey,
  kind: EventKind,
): Promise<{ conversation: Conversation; subject?: string | undefined }> {
  const { repo } = recorder;
  const file = conversationFile(key);
  const stored = file.read(repo);
  if (stored) return { conversation: stored };
  // The agent may have moved here from another worktree, in the middle of a turn.
  for (const { root, state: other } of allWorktrees(repo)) {
    const known = root !== undefined && root !== repo.root ? file.read(other) : undefined;
    if (!known) continue;
    const worktrees = [root!, ...known.worktrees].filter((folder) => folder !== repo.root);
    return {
      conversation: { ...newConversation(), reportsCalls: known.reportsCalls, worktrees },
      subject: known.turn?.subject,
    };
  }
  const turn = kind === "prompt" ? undefined : await latestTurnIn(await recorder.timeline(), key);
  return { conversation: { ...newConversation(), turn } };
}

/** Each place once, with all the files that have been named there. */
const joined = (places: readonly OtherPlace[]): OtherPlace[] =>
  [...groupBy(places, ({ file, root }) => file ?? root).values()].map((same) => ({
    ...same.at(-1)!,
    names: same[0]!.file ? [...new Set(same.flatMap(({ names = [] }) => names))] : undefined,
  }));

/** Takes from `state` the notices that this hook can pass on. */
function takeNotices(state: Conversation, { carries }: AgentEvent): Notices {
  const taken = (part: keyof Notices): string[] => (carries(part) ? state[part].splice(0) : []);
  return { context: taken("context"), message: taken("message") };
}

export async function recordIn(
  real: Repo,
  event: AgentEvent,
  delivery: Delivery,
  touched: readonly string[],
): Promise<Recorded> {
  const { host, facts, kind } = event;
  const warnings: string[] = [];
  const repo = {
    ...real,
    warn: (warning: string): void => void warnings.push(`git checkpoint: ${inertLine(warning)}`),
  };
  const caller = await callerOf(repo, { conversation: facts.conversation });
  await prepareBackup(repo);
  const job = async (recorder: Recorder): Promise<Recorded> => {
    const key = { agent: host.name, conversation: facts.conversation };
    const { conversation, subject } = await readConversation(recorder, key, kind);
    const { partOf, otherPlaces, elsewhere, made = [] } = delivery;
    const paths = delivery.paths && speltAsOnDisk(repo, delivery.paths);
    const outside =
      otherPlaces?.flatMap(({ root, paths: there = [] }) => there.map((path) => join(root, path))) ?? [];
    const keepsText = kindOf(repo) !== "file" && repo.config.flag("checkpoint.recordPrompts", true);
    const reaction = react(
      { conversation, calls: recorder.calls.state },
      {
        host,
        kind,
        facts,
        newId,
        paths,
        effects: delivery.effects,
        hasCallHooks: event.hasCallHooks,
        subject: keepsText ? (delivery.subject ?? subject) : undefined,
        now: Date.now(),
        quotes: keepsText ? await quotesOf(facts, paths && [...paths, ...outside]) : {},
        partOf,
        otherPlaces,
        elsewhere,
        tip: (await recorder.timeline()).tip,
        worktrees: linkedWorktreeRoots(repo),
      },
    );
    let [next, changed]: [ReturnType<typeof reaction.next>, Saved["changed"]] = [reaction.next(), undefined];
    while (!next.done) {
      const saved = await carryOut(recorder, caller, event.cwd, next.value);
      [next, changed] = [reaction.next(saved), saved.changed];
    }
    const state = next.value.conversation;
    state.movedTo = delivery.from === repo.root ? undefined : delivery.from;
    if (made.length > 0)
      state.madeOutside = [...new Set([...(state.madeOutside ?? []), ...made])].slice(-MOST_MADE);
    if (kind === "before-call" && otherPlaces?.length)
      state.otherPlaces = joined([...(state.otherPlaces ?? []), ...otherPlaces]);
    recorder.calls.state = next.value.calls;
    for (const root of state.worktrees.filter((folder) => !isWorktree(folder))) {
      const notice = kind === "after-call" && (await removedWorktreeNotice(repo, root, facts.conversation));
      if (notice) for (const reader of [state.context, state.message]) reader.push(notice);
    }
    state.worktrees = [...new Set([...state.worktrees, ...touched, delivery.from])].filter(
      (root) => root !== repo.root && isWorktree(root) && !(partOf && root === delivery.from),
    );
    const reachesPerson = Object.entries(host.events).some(
      ([name, meaning]) => meaning === "after-call" && host.carries(name, "message"),
    );
    (reachesPerson ? state.message : state.context).push(...warnings);
    if (!reachesPerson) state.message = [];
    const notices = takeNotices(state, event);
    if (!facts.isSubagent && readComments(repo).some(({ sentAt }) => !sentAt)) {
      const { takeComments } = await import("../turns/review/sending.js");
      const isPrompt = kind === "prompt" && !facts.isInjected;
      const comments = await takeComments(await recorder.timeline(), key, isPrompt, event.carries("context"));
      if (comments) notices.context.push(comments);
    }
    if (subject !== undefined || JSON.stringify(state) !== JSON.stringify(conversation))
      conversationFile(key).write(repo, state);
    return {
      state,
      notices,
      changed,
      opened: kind === "before-call" ? next.value.calls.open.at(-1) : undefined,
    };
  };
  // The next call, or the end of the turn, waits for the backup in any case.
  const putOff = kind === "after-call" ? event.putOff : undefined;
  const later = (): Promise<void> =>
    withRepo({ cwd: repo.cwd, env: repo.env }, (again) => backUp(again)).catch(() => {});
  return withRecorder(repo, job, HOOK_PATIENCE_MS).finally(() => (putOff ? putOff(later) : backUp(repo)));
}
