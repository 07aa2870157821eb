// Records an agent's events in one worktree: the snapshots at a turn's two ends, and around each of its calls.
import { sameEntry } from "../git/objects.js";
import type { Repo } from "../git/repo.js";
import { fileAt } from "../git/trees.js";
import { isCompactionUncertain, type HookEvent, type Host, type ToolCall } from "../hosts/host.js";
import { maskAndCut } from "../secrets/mask.js";
import type { WorkingTree } from "../snapshots/capture/capture.js";
import { addNoteFolder } from "../snapshots/capture/note-folders.js";
import type { Call, RefChange } from "../snapshots/format/activity.js";
import { newId, turnOfCall } from "../snapshots/format/ids.js";
import type { Label } from "../snapshots/format/snapshot.js";
import { hasExpired, type OpenCall } from "../snapshots/open-calls.js";
import type { Recorder } from "../snapshots/recorder.js";
import { takeSnapshot, type SnapshotRequest, type Taken, type Taker } from "../snapshots/take-snapshot.js";
import { firstLine, shorten } from "../text/words.js";
import {
  addToOutline,
  rememberHostTurn,
  turnCalled,
  type Conversation,
  type Speaker,
} from "../turns/conversation.js";
import { discardedBy, stepsNotice } from "../turns/notices.js";
import { lookAtRefs } from "../turns/refs.js";
import { linkedWorktreeRoots } from "./worktrees.js";

const MAX_PROMPT_BYTES = 8192;
const MAX_COMMAND_BYTES = 2048;
const MAX_SUMMARY_BYTES = 200_000;
/** After this many calls that changed nothing, a snapshot takes them out of the side file. */
const MOST_QUIET_CALLS = 100;
/** The same prompt twice within this time is one event, reported through two settings files. */
const DUPLICATE_MS = 2000;

/** Ignored files are listed once a turn, and again before a command like these, in case there are new ones. */
const MAY_DELETE = /\b(rm|rmdir|clean|del|rimraf|Remove-Item|delete)\b/i;

interface Look {
  working: WorkingTree;
  refs: RefChange[];
  /** Call once the refs are recorded. */
  remember(): void;
}

/** A key may be a tool's whole input, which is neither small nor fit to be stored. */
const shortKey = (key: string): string => `${key.length}:${process.getBuiltinModule("node:zlib").crc32(key)}`;

export class TurnRecorder {
  private readonly repo: Repo;
  private readonly speaker: Speaker;

  /** `title` names a turn that began in another worktree. */
  constructor(
    private readonly recorder: Recorder,
    private readonly taker: Taker,
    private readonly host: Host,
    private readonly event: HookEvent,
    private readonly state: Conversation,
    private readonly title?: string,
  ) {
    this.repo = recorder.repo;
    this.speaker = { agent: host.name, conversation: event.conversation };
    if (taker.noteFolder !== undefined) addNoteFolder(this.repo, taker.noteFolder);
  }

  /** What may be stored of a prompt, a reply or a command. */
  private quote(text: string | undefined, bytes = MAX_PROMPT_BYTES): string | undefined {
    return text?.trim() && this.repo.config.flag("checkpoint.recordPrompts", true)
      ? maskAndCut(text, bytes)
      : undefined;
  }

  private titleOf(text: string | undefined): string {
    return text ? `${this.host.name}: ${shorten(firstLine(text), 120)}` : this.host.name;
  }

  private ownCalls(): OpenCall[] {
    return this.recorder.calls.state.open.filter(
      ({ agent, conversation }) => agent === this.speaker.agent && conversation === this.speaker.conversation,
    );
  }

  /** Captures the whole tree, or just `paths`, and what the open calls have done to refs. */
  private async look(paths?: string[], relist = false): Promise<Look> {
    const [working, refs] = await Promise.all([
      paths ? this.recorder.capturePaths(paths) : this.recorder.capture({ relist }),
      paths ? undefined : lookAtRefs(this.repo),
    ]);
    const isInCall = this.recorder.calls.state.open.some((open) => !open.paths);
    return { working, refs: isInCall ? (refs?.changes ?? []) : [], remember: () => refs?.remember() };
  }

  private async take(
    { working, refs, remember }: Look,
    label: Label,
    request: Partial<SnapshotRequest> = {},
  ): Promise<Taken> {
    const taken = await takeSnapshot(this.recorder, {
      ...request,
      taker: this.taker,
      working,
      label: { ...label, agent: this.host.name, refs: refs.length > 0 ? refs : undefined },
      unlessSame: refs.length > 0 ? undefined : request.unlessSame,
    });
    remember();
    if (taken.created && request.details) addToOutline(this.state, taken.snapshot.id);
    return taken;
  }

  /** Takes a snapshot and closes calls whose end was never reported. `isKnown` says of each that it ran until now. */
  private async takeClosing(
    calls: readonly OpenCall[],
    isKnown: (open: OpenCall) => boolean,
    take: () => Promise<Taken>,
  ): Promise<Taken> {
    const { state } = this.recorder.calls;
    state.unconfirmed.push(...calls.filter((open) => !isKnown(open)).map(({ call }) => call.id));
    state.quiet.push(...calls.map(({ call }) => call));
    const taken = await take();
    this.recorder.calls.close(calls);
    return taken;
  }

  private async beginTurn(prompt: string | undefined): Promise<string> {
    const { state, recorder } = this;
    const title = prompt === undefined ? (this.title ?? this.host.name) : this.titleOf(prompt);
    const look = await this.look(undefined, true);
    const { lastStep } = recorder.calls.state;
    if (state.turn && lastStep !== state.toldOf) {
      const notice = await stepsNotice(
        this.repo,
        (await recorder.timeline()).tip,
        [state.toldOf, state.turn.id],
        look.working,
      );
      if (notice) state.context.push(notice);
      if (lastStep) addToOutline(state, lastStep);
    }
    const label: Label = { kind: "prompt", message: title, reportsCalls: state.reportsCalls || undefined };
    const { snapshot } = await this.takeClosing(
      this.ownCalls(),
      () => false,
      () => this.take(look, label, { details: { prompt } }),
    );
    Object.assign(state, {
      turn: { id: snapshot.id, title, hasEnded: false },
      toldOf: lastStep,
      reply: undefined,
    });
    rememberHostTurn(state, this.event.turn, snapshot.id);
    return snapshot.id;
  }

  async prompt(): Promise<void> {
    const { state, event } = this;
    const { turn } = state;
    const prompt = event.isInjected || event.isSubagent ? undefined : this.quote(event.prompt);
    const { tip } = await this.recorder.timeline();
    const isDuplicate =
      turn &&
      tip?.id === turn.id &&
      tip.message === this.titleOf(prompt) &&
      Date.now() - Date.parse(tip.time) < DUPLICATE_MS;
    const isMidTurn = turn && !turn.hasEnded && turnCalled(state, event.turn) === turn.id;
    if (!turn || !(event.isInjected || event.isSubagent || isMidTurn || isDuplicate))
      return void (await this.beginTurn(prompt));
    rememberHostTurn(state, event.turn, turn.id);
    if (!event.isSubagent) turn.hasEnded = false;
    const isNews = prompt !== undefined && !isDuplicate;
    await this.take(
      await this.look(),
      { kind: "message", message: this.titleOf(prompt), turn: turn.id },
      isNews ? { details: { prompt } } : { unlessSame: "files" },
    );
  }

  reply(): void {
    this.state.reply = this.quote(this.event.reply);
  }

  /** The turn that a call belongs to. One whose prompt was not seen here begins now. */
  private async turnOfEvent(): Promise<string> {
    const { state, event } = this;
    const isSameTurn = event.turn === undefined || event.isSubagent || state.hostTurns.length === 0;
    return (
      turnCalled(state, event.turn) ?? (isSameTurn ? state.turn?.id : undefined) ?? this.beginTurn(undefined)
    );
  }

  private async newCall({ key, tool, command }: ToolCall, paths: string[] | undefined): Promise<OpenCall> {
    const call = {
      id: `${await this.turnOfEvent()}/${newId().slice(0, 5)}`,
      tool: shorten(tool, 200),
      command: this.quote(paths?.join("\n") ?? command, MAX_COMMAND_BYTES),
    };
    return {
      ...this.speaker,
      call,
      key: shortKey(key),
      since: Date.now(),
      paths,
      isSubagent: this.event.isSubagent,
    };
  }

  private callLabel(kind: "call" | "before-call", call: Call): Label {
    const message = this.titleOf(`${call.tool} ${firstLine(call.command ?? "")}`);
    return { kind, message, call, turn: turnOfCall(call.id) };
  }

  /** `paths` are those that an edit names in this worktree. */
  async beforeCall(tool: ToolCall, paths: string[] | undefined): Promise<void> {
    const open = await this.newCall(tool, paths);
    const { snapshot } = await this.take(
      await this.look(paths, MAY_DELETE.test(tool.command ?? "")),
      this.callLabel("before-call", open.call),
      {
        unlessSame: paths ? "files" : "everything",
      },
    );
    this.recorder.calls.state.open.push({
      ...open,
      from: snapshot.commit,
      worktrees: paths ? undefined : linkedWorktreeRoots(this.repo),
    });
  }

  /** The snapshot of a parallel call may hold the edit already. `revert` still needs one that names this call. */
  private async hasEdited({ from, paths = [] }: OpenCall, working: WorkingTree): Promise<boolean> {
    const { tip } = await this.recorder.timeline();
    if (paths.length === 0 || from === undefined || from === tip?.commit) return false;
    const { objects } = this.repo;
    const start = await objects.commit(from);
    if (!start) return false;
    for (const path of paths) {
      const [was, is] = [await fileAt(objects, start.tree, path), await fileAt(objects, working.tree, path)];
      if (!sameEntry(was, is)) return true;
    }
    return false;
  }

  /** `cwd` is where the agent is. */
  async afterCall(tool: ToolCall, paths: string[] | undefined, cwd: string): Promise<void> {
    const { recorder, state } = this;
    const { calls } = recorder;
    let open = this.ownCalls().findLast(({ key }) => key === shortKey(tool.key));
    if (!open) {
      open = await this.newCall(tool, paths);
      // Its start went unrecorded, so what has changed since the last snapshot may be older than the call.
      if (!paths && this.ownCalls().every((other) => other.paths)) calls.state.unconfirmed.push(open.call.id);
      calls.state.open.push(open);
    }
    // It has run for long, but now its end is known.
    if (hasExpired(open)) open.since = Date.now();
    const look = await this.look(open.paths);
    const { marks, notice } = await discardedBy(recorder, open, look.working, {
      refs: look.refs,
      command: tool.command ?? "",
      cwd,
    });
    const call = { ...open.call, ...marks, failed: tool.failed || undefined };
    const needsId =
      calls.state.quiet.length >= MOST_QUIET_CALLS || (await this.hasEdited(open, look.working));
    const unlessSame = needsId ? undefined : open.paths ? "files" : "everything";
    const { created } = await this.take(look, this.callLabel("call", call), { unlessSame });
    calls.close([open]);
    if (!created) calls.state.quiet.push(call);
    if (open.paths && !tool.failed) calls.noteEdit(call.id, open.paths);
    if (notice) for (const reader of [state.context, state.message]) reader.push(notice);
    const made = open.worktrees
      ? linkedWorktreeRoots(this.repo).filter((root) => !open.worktrees!.includes(root))
      : [];
    state.worktrees = [...new Set([...state.worktrees, ...made])];
  }

  /** A call of the to-do tool, which changes no file. */
  async noteCall(tool: ToolCall): Promise<void> {
    if (this.state.turn) this.recorder.calls.state.quiet.push((await this.newCall(tool, undefined)).call);
  }

  async endTurn(): Promise<void> {
    const { state, event } = this;
    const turn = state.turn?.hasEnded && !event.continued ? undefined : state.turn;
    if (event.isSubagent) return;
    const label: Label = {
      kind: "turn",
      message: turn?.title ?? this.titleOf(this.quote(event.prompt)),
      turn: turn?.id,
      reportsCalls: state.reportsCalls || undefined,
      ending: event.ending,
    };
    const details = { reply: this.quote(event.reply) ?? state.reply };
    const look = await this.look();
    // A subagent may go on working after the reply. An edit that reported no end has been denied, or has failed.
    const open = this.ownCalls().filter(({ isSubagent }) => !isSubagent);
    await this.takeClosing(
      open,
      ({ paths }) => !paths,
      () => this.take(look, label, { details, unlessSame: turn ? undefined : "files" }),
    );
    if (turn) turn.hasEnded = true;
    state.reply = undefined;
    const { calls } = this.recorder;
    calls.state.edited = calls.state.edited.filter(({ call }) => turnOfCall(call) !== turn?.id);
  }

  async endConversation(): Promise<void> {
    const open = this.ownCalls();
    if (open.length === 0) return;
    const look = await this.look();
    const label: Label = {
      kind: "message",
      message: `${this.host.name}: the conversation ended`,
      turn: turnOfCall(open[0]!.call.id),
    };
    await this.takeClosing(
      open,
      () => false,
      () => this.take(look, label, { unlessSame: "files" }),
    );
  }

  async compaction(kind: "compact" | "summary"): Promise<void> {
    const { state, event, host } = this;
    const summary = kind === "summary" ? this.quote(event.summary, MAX_SUMMARY_BYTES) : undefined;
    const message = `${host.name}: ${kind === "compact" ? "before" : "after"} compaction`;
    const { tip } = await this.recorder.timeline();
    const isDuplicate =
      tip?.message === message &&
      tip.conversation === event.conversation &&
      Date.now() - Date.parse(tip.time) < DUPLICATE_MS;
    const isNews =
      kind === "compact" ? !isCompactionUncertain(host, event) && !isDuplicate : summary !== undefined;
    const turn = state.turn?.hasEnded ? undefined : state.turn?.id;
    await this.take(
      await this.look(),
      { kind: "compact", message, turn },
      { details: summary ? { summary } : undefined, unlessSame: isNews ? undefined : "files" },
    );
  }
}
