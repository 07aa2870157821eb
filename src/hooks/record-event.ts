// Records one event of an agent in every worktree that it acts on.
import { backUp, prepareBackup } from "../backup/sync.js";
import { CheckpointError } from "../errors.js";
import type { Repo } from "../git/repo.js";
import type { EventKind, HookAnswer, HookEvent, Host } from "../hosts/host.js";
import { callerOf } from "../sessions/current.js";
import { speltAsOnDisk } from "../snapshots/capture/spellings.js";
import { newId } from "../snapshots/format/ids.js";
import type { CallEffects } from "../snapshots/open-calls.js";
import { withRecorder, type Recorder } from "../snapshots/recorder.js";
import { allWorktrees } from "../snapshots/timeline/worktrees.js";
import { inertLine, some } from "../text/words.js";
import type { Effects } from "../turns/commands/effects.js";
import {
  conversationFile,
  latestTurnIn,
  newConversation,
  type Conversation,
  type ConversationKey,
} from "../turns/conversation.js";
import { removedWorktreeNotice } from "../turns/notices/operations.js";
import { effectsByWorktree } from "./call-effects.js";
import { guarded, HOOK_PATIENCE_MS } from "./guard.js";
import { quotesOf } from "./quotes.js";
import { react } from "./reaction.js";
import { carryOut } from "./saving.js";
import { byWorktree, editedFiles, isWorktree, linkedWorktreeRoots, worktreesNamedIn } from "./worktrees.js";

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
  /** Which parts of an answer the agent takes from this hook. */
  carries(part: keyof HookAnswer): boolean;
}

type Notices = Record<keyof HookAnswer, string[]>;

/** What a worktree is told of the event. It may have reached another one first. */
interface Delivery {
  /** The top of that first worktree, and the first line of the turn's prompt there. */
  from: string;
  subject: string | undefined;
  /** Set for an edit. */
  paths: string[] | undefined;
  effects: CallEffects | undefined;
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

/** Takes from `state` the notices that this hook can pass on. */
function takeNotices(state: Conversation, { carries }: AgentEvent): Notices {
  const taken = (part: keyof Notices): string[] => (carries(part) ? state[part].splice(0) : []);
  return { context: taken("context"), message: taken("message") };
}

async function recordIn(
  real: Repo,
  event: AgentEvent,
  delivery: Delivery,
  touched: readonly string[],
): Promise<{ state: Conversation; notices: Notices }> {
  const { host, facts, kind } = event;
  const warnings: string[] = [];
  const repo = {
    ...real,
    warn: (warning: string): void => void warnings.push(`git checkpoint: ${inertLine(warning)}`),
  };
  const caller = await callerOf(repo, { conversation: facts.conversation });
  await prepareBackup(repo);
  const job = async (recorder: Recorder): Promise<{ state: Conversation; notices: Notices }> => {
    const key = { agent: host.name, conversation: facts.conversation };
    const { conversation, subject } = await readConversation(recorder, key, kind);
    const paths = delivery.paths && speltAsOnDisk(repo, delivery.paths);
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
        subject: delivery.subject ?? subject,
        now: Date.now(),
        quotes: repo.config.flag("checkpoint.recordPrompts", true) ? await quotesOf(facts, paths) : {},
        tip: (await recorder.timeline()).tip,
        worktrees: linkedWorktreeRoots(repo),
      },
    );
    let next = reaction.next();
    while (!next.done) next = reaction.next(await carryOut(recorder, caller, event.cwd, next.value));
    const state = next.value.conversation;
    recorder.calls.state = next.value.calls;
    for (const root of state.worktrees.filter((folder) => !isWorktree(folder))) {
      const notice = kind === "after-call" && (await removedWorktreeNotice(repo, root, facts.conversation));
      if (notice) for (const reader of [state.context, state.message]) reader.push(notice);
    }
    state.worktrees = [...new Set([...state.worktrees, ...touched, delivery.from])].filter(
      (root) => root !== repo.root && isWorktree(root),
    );
    const reachesPerson = Object.entries(host.events).some(
      ([name, meaning]) => meaning === "after-call" && host.carries(name, "message"),
    );
    (reachesPerson ? state.message : state.context).push(...warnings);
    if (!reachesPerson) state.message = [];
    const notices = takeNotices(state, event);
    if (subject !== undefined || JSON.stringify(state) !== JSON.stringify(conversation))
      conversationFile(key).write(repo, state);
    return { state, notices };
  };
  return withRecorder(repo, job, HOOK_PATIENCE_MS).finally(() => backUp(repo));
}

function notCovered(files: readonly string[]): CheckpointError {
  return new CheckpointError(
    "not-covered",
    `no snapshot covers its edit of ${some(files)}, outside any repository with hooks`,
    "only files in a repository where `git checkpoint init` was run are saved",
  );
}

/** `problem` is set if a part of the event could not be recorded. */
export async function recordEvent(
  home: Repo,
  event: AgentEvent,
): Promise<Notices & { problem?: CheckpointError | undefined }> {
  const { call } = event.facts;
  const edits = call?.effect === "edit" ? byWorktree(home, editedFiles(call.paths, event.cwd)) : undefined;
  const uncovered = edits?.get("") ?? [];
  const touched = [...(edits?.keys() ?? [])].filter((root) => root !== "" && root !== home.root);
  const effectsIn = event.effects && effectsByWorktree(home, event.effects);
  const paths = edits && (edits.get(home.root) ?? []);
  const delivery = { from: home.root, subject: undefined, paths, effects: effectsIn?.(home.root) };
  const named = event.kind === "before-call" && effectsIn ? worktreesNamedIn(home, call?.command ?? "") : [];
  const { state, notices } = await recordIn(home, event, delivery, [...touched, ...named]);
  const staysHere =
    (event.kind.endsWith("-call") && !effectsIn) || ["compact", "summary"].includes(event.kind);
  for (const root of edits ? touched : staysHere ? [] : state.worktrees) {
    const there = {
      from: home.root,
      subject: state.turn?.subject,
      paths: edits?.get(root),
      effects: effectsIn?.(root),
    };
    const { value, isOff } = await guarded(event.hook, { cwd: root, env: home.env }, (repo) =>
      recordIn(repo, event, there, []),
    );
    if (isOff) uncovered.push(...(there.paths ?? []).map((path) => `${root}/${path}`));
    for (const part of ["context", "message"] as const) notices[part].push(...(value?.notices[part] ?? []));
  }
  return { ...notices, problem: uncovered.length > 0 ? notCovered(uncovered) : undefined };
}
