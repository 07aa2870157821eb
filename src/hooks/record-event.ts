// Records one event of an agent in every worktree that it acts on.
import { backUp, prepareBackup } from "../backup/sync.js";
import { CheckpointError } from "../errors.js";
import type { Repo } from "../git/repo.js";
import type { EventKind, HookAnswer, HookEvent, Host } from "../hosts/host.js";
import { takerOf } from "../sessions/current.js";
import { guarded, HOOK_PATIENCE_MS } from "./guard.js";
import { speltAsOnDisk } from "../snapshots/capture/spellings.js";
import { allWorktrees } from "../snapshots/timeline/worktrees.js";
import { withRecorder, type Recorder } from "../snapshots/recorder.js";
import { inertLine, some } from "../text/words.js";
import { conversationFile, latestTurnIn, newConversation, type Conversation } from "../turns/conversation.js";
import { removedWorktreeNotice } from "../turns/notices.js";
import { TurnRecorder } from "./turn-recorder.js";
import { byWorktree, editedFiles, isWorktree, worktreesNamedIn } from "./worktrees.js";

export interface AgentEvent {
  /** The hook's name, for the record of a failure. */
  hook: string;
  host: Host;
  kind: EventKind;
  facts: HookEvent;
  /** Where the agent is. */
  cwd: string;
  /** Which parts of an answer the agent takes from this hook. */
  carries(part: keyof HookAnswer): boolean;
}

type Notices = Record<keyof HookAnswer, string[]>;

/** What a worktree is told when the event reached another one first. */
interface Visit {
  from: string;
  title: string | undefined;
  /** Set for an edit. */
  paths: string[] | undefined;
}

async function readConversation(
  recorder: Recorder,
  event: AgentEvent,
): Promise<{ state: Conversation; title?: string | undefined }> {
  const { repo } = recorder;
  const speaker = { agent: event.host.name, conversation: event.facts.conversation };
  const file = conversationFile(speaker);
  const stored = file.read(repo);
  if (stored) return { state: stored };
  // The agent may have moved here from another worktree, in the middle of a turn.
  for (const { root, state: other } of allWorktrees(repo)) {
    const known = root !== undefined && root !== repo.root ? file.read(other) : undefined;
    if (!known) continue;
    const worktrees = [root!, ...known.worktrees].filter((folder) => folder !== repo.root);
    return {
      state: { ...newConversation(), reportsCalls: known.reportsCalls, worktrees },
      title: known.turn?.title,
    };
  }
  const turn =
    event.kind === "prompt" ? undefined : await latestTurnIn(repo, (await recorder.timeline()).tip, speaker);
  return { state: { ...newConversation(), turn } };
}

async function record(
  turns: TurnRecorder,
  state: Conversation,
  { kind, facts: { call }, cwd }: AgentEvent,
  paths: string[] | undefined,
): Promise<void> {
  if (kind === "prompt") return turns.prompt();
  if (kind === "reply") return turns.reply();
  if (kind === "turn") return turns.endTurn();
  if (kind === "end") return turns.endConversation();
  if (kind === "compact" || kind === "summary") return turns.compaction(kind);
  if (!call || paths?.length === 0) return;
  if (call.effect === "todo") return kind === "after-call" ? turns.noteCall(call) : undefined;
  if (kind === "before-call") return turns.beforeCall(call, paths);
  // Hooks that report only the ends of calls cannot tell a call's changes from earlier ones.
  if (state.reportsCalls) await turns.afterCall(call, paths, cwd);
}

/** Takes from `state` the notices that this hook can pass on. */
function takeNotices(state: Conversation, { carries }: AgentEvent): Notices {
  const taken = (part: keyof Notices): string[] => (carries(part) ? state[part].splice(0) : []);
  return { context: taken("context"), message: taken("message") };
}

async function recordIn(
  real: Repo,
  event: AgentEvent,
  visit: Visit,
  touched: readonly string[],
): Promise<{ state: Conversation; notices: Notices }> {
  const { host, facts, kind } = event;
  const warnings: string[] = [];
  const repo = {
    ...real,
    warn: (warning: string): void => void warnings.push(`git checkpoint: ${inertLine(warning)}`),
  };
  const taker = await takerOf(repo, { conversation: facts.conversation });
  await prepareBackup(repo);
  const job = async (recorder: Recorder): Promise<{ state: Conversation; notices: Notices }> => {
    const { state, title } = await readConversation(recorder, event);
    const stored = title === undefined ? JSON.stringify(state) : "";
    if (kind === "before-call" && facts.call?.effect !== "todo") state.reportsCalls = true;
    if (!facts.isSubagent) state.transcript = facts.transcript ?? state.transcript;
    await record(
      new TurnRecorder(recorder, taker, host, facts, state, visit.title ?? title),
      state,
      event,
      visit.paths && speltAsOnDisk(repo, visit.paths),
    );
    for (const root of state.worktrees.filter((folder) => !isWorktree(folder))) {
      const notice = kind === "after-call" && (await removedWorktreeNotice(repo, root, facts.conversation));
      if (notice) for (const reader of [state.context, state.message]) reader.push(notice);
    }
    state.worktrees = [...new Set([...state.worktrees, ...touched, visit.from])].filter(
      (root) => root !== repo.root && isWorktree(root),
    );
    const reachesPerson = Object.entries(host.events).some(
      ([name, meaning]) => meaning === "after-call" && host.carries(name, "message"),
    );
    (reachesPerson ? state.message : state.context).push(...warnings);
    if (!reachesPerson) state.message = [];
    const notices = takeNotices(state, event);
    if (JSON.stringify(state) !== stored)
      conversationFile({ agent: host.name, conversation: facts.conversation }).write(repo, state);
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
  const visit = { from: home.root, title: undefined, paths: edits && (edits.get(home.root) ?? []) };
  const named =
    event.kind === "before-call" && call?.effect === "shell"
      ? worktreesNamedIn(home, call.command ?? "")
      : [];
  const { state, notices } = await recordIn(home, event, visit, [...touched, ...named]);
  const staysHere = call?.effect === "todo" || ["compact", "summary"].includes(event.kind);
  for (const root of edits ? touched : staysHere ? [] : state.worktrees) {
    const there = { from: home.root, title: state.turn?.title, paths: edits?.get(root) };
    const { value, isOff } = await guarded(event.hook, { cwd: root, env: home.env }, (repo) =>
      recordIn(repo, event, there, []),
    );
    if (isOff) uncovered.push(...(there.paths ?? []).map((path) => `${root}/${path}`));
    for (const part of ["context", "message"] as const) notices[part].push(...(value?.notices[part] ?? []));
  }
  return { ...notices, problem: uncovered.length > 0 ? notCovered(uncovered) : undefined };
}
