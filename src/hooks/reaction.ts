// What an agent's event means in one worktree. It reads no file, clock or repository: it takes the state and the
// event, yields each snapshot that it wants, is told how that went, and returns the new state with what to say.
import {
  isCompactionUncertain,
  type EventKind,
  type HookEvent,
  type Host,
  type ToolCall,
} from "../hosts/host.js";
import { crc32 } from "../os/bytes.js";
import { pathsOf } from "../os/paths.js";
import {
  filesElsewhere,
  LISTED_ELSEWHERE,
  type Call,
  type Elsewhere,
  type Name,
} from "../snapshots/format/activity.js";
import {
  promptIdOf,
  turnBegunAt,
  turnOfCall,
  type SnapshotId,
  type TurnId,
} from "../snapshots/format/ids.js";
import type { Label, SnapshotRecord } from "../snapshots/format/snapshot.js";
import {
  hasExpired,
  type CallEffects,
  type CallState,
  type OpenCall,
  type OtherPlace,
} from "../snapshots/open-calls.js";
import type { SnapshotRequest } from "../snapshots/take-snapshot.js";
import { groupBy } from "../text/maps.js";
import { firstLine, shorten } from "../text/words.js";
import { rememberHostTurn, turnCalled, type Conversation } from "../turns/conversation.js";
import type { Timing } from "../turns/evidence.js";
import type { Discarded } from "../turns/notices/discarded.js";
import type { Quotes } from "./quotes.js";

/** After this many calls that changed nothing, a snapshot takes them out of the side file. */
export const MOST_QUIET_CALLS = 100;
/** The same prompt twice within this time is one event, reported through two settings files. */
const DUPLICATE_MS = 2000;
/** Words that suggest deleting, in a command whose program is not known, such as `prisma migrate reset`. */
const MAY_DELETE = /\b(rm|rmdir|clean|del|rimraf|Remove-Item|delete|reset|checkout|restore|stash)\b/i;

export interface HookState {
  conversation: Conversation;
  /** Those of all conversations in this worktree. */
  calls: CallState;
}

export interface Happening {
  host: Host;
  kind: EventKind;
  facts: HookEvent;
  /** For an edit: the files that it names in this worktree. */
  paths: string[] | undefined;
  /** For any other call that can write: what it can do in this worktree. Missing if it only reads. */
  effects: CallEffects | undefined;
  /** The agent has hooks for its calls, so a turn owns only what they show. */
  hasCallHooks: boolean;
  /** The first line of the prompt, if the turn began in another worktree. */
  subject: string | undefined;
  now: number;
  newId(): string;
  /** The only text of the event that may be stored. */
  quotes: Quotes;
  tip: Pick<SnapshotRecord, "id" | "message" | "time" | "conversation"> | undefined;
  /** The id of the turn, if it belongs to a conversation in another place. */
  partOf?: TurnId | undefined;
  /** Before a call: where else it acts. */
  otherPlaces?: OtherPlace[] | undefined;
  /** After a call: what it has changed there. */
  elsewhere?: Elsewhere[] | undefined;
  /** The tops of the other linked worktrees. */
  worktrees: readonly string[];
}

export interface Save extends Pick<SnapshotRequest, "label" | "unlessSame" | "details"> {
  /** The calls as the snapshot has to record them. */
  calls: CallState;
  /** The only files to look at. */
  paths?: string[] | undefined;
  /** Files to save even if they are ignored. */
  named?: string[] | undefined;
  /** What the call may remove. */
  removed?: Name[] | undefined;
  /** The call that begins or ends here runs git. */
  runsGit?: boolean | undefined;
  /** If set, a large database that keeps changing is copied only if this text names it. */
  databasesNamedIn?: string | undefined;
  /** Asks for the evidence of this call, and what it has thrown away. */
  ending?: { open: OpenCall; timing: Timing };
  /** Asks which files were put back after these snapshots. */
  operationsSince?: (SnapshotId | undefined)[] | undefined;
}

export interface Saved {
  /** The new snapshot, or else the latest one. */
  snapshot: Pick<SnapshotRecord, "id" | "commit">;
  created: boolean;
  /** The time when it was done. */
  now: number;
  calls: CallState;
  /** The answer to `ending` or `operationsSince`. */
  notice?: string | undefined;
  marks?: Discarded["marks"];
  /** After an edit: its files as they are. */
  edited?: CallState["edited"];
  /** After a call that changed files: those that it is known to have changed. */
  changed?: string[] | undefined;
}

type Reaction<T = void> = Generator<Save, T, Saved>;

/** A key may be a tool's whole input, which is neither small nor fit to be stored. */
export const storedKey = (key: string): string => `${key.length}:${crc32(key)}`;

const subjectOf = (text: string | undefined): string | undefined =>
  text ? shorten(firstLine(text), 120) : undefined;

const joinedPlaces = (places: readonly Elsewhere[]): Elsewhere[] =>
  [...groupBy(places, ({ root, gitDir }) => gitDir ?? root).values()].map((same) => ({
    ...same[0]!,
    paths: [...new Set(same.flatMap(({ paths }) => paths))].slice(0, LISTED_ELSEWHERE),
  }));

class Reactor implements HookState {
  conversation: Conversation;
  calls: CallState;
  private readonly facts: HookEvent;

  constructor(
    state: HookState,
    private readonly event: Happening,
  ) {
    ({ conversation: this.conversation, calls: this.calls } = structuredClone(state));
    this.facts = event.facts;
  }

  *react(): Reaction {
    const { kind, paths, effects, hasCallHooks } = this.event;
    const { call, isSubagent, transcript } = this.facts;
    if (hasCallHooks || (kind === "before-call" && call?.effect !== "todo"))
      this.conversation.reportsCalls = true;
    if (!isSubagent) this.conversation.transcript = transcript ?? this.conversation.transcript;
    if (kind === "prompt") yield* this.prompt();
    else if (kind === "reply") this.conversation.reply = this.event.quotes.reply;
    else if (kind === "turn") yield* this.endTurn();
    else if (kind === "end") yield* this.endConversation();
    else if (kind === "compact" || kind === "summary") yield* this.compaction(kind);
    else if (kind === "subagent") this.conversation.parentOfSubagent = this.facts.conversation;
    else if (kind === "start") yield* this.endRun();
    else if (!call || (paths?.length === 0 && !this.event.otherPlaces?.length)) return;
    else if (!paths && !effects) {
      if (kind === "after-call" && this.conversation.turn) yield* this.listCall(call);
    } else if (kind === "before-call") yield* this.beforeCall(call);
    // Hooks that report only the ends of calls cannot tell a call's changes from earlier ones.
    else if (this.conversation.reportsCalls) yield* this.afterCall(call);
  }

  private title(subject: string | undefined): string {
    return subject ? `${this.event.host.name}: ${subject}` : this.event.host.name;
  }

  private ownCalls(): OpenCall[] {
    return this.calls.open.filter(
      ({ agent, conversation }) => agent === this.event.host.name && conversation === this.facts.conversation,
    );
  }

  private isRepeated(message: string): boolean {
    const { tip, now } = this.event;
    return (
      tip?.message === message &&
      tip.conversation === this.facts.conversation &&
      now - Date.parse(tip.time) < DUPLICATE_MS
    );
  }

  /** Takes a snapshot, and then closes these calls. */
  private *save(request: Omit<Save, "calls">, closing: readonly OpenCall[] = []): Reaction<Saved> {
    const model = this.facts.isSubagent || !this.facts.model ? undefined : shorten(this.facts.model, 100);
    const saved = yield {
      ...request,
      label: { ...request.label, agent: this.event.host.name, model },
      calls: this.calls,
    };
    this.calls = {
      ...saved.calls,
      open: saved.calls.open.filter((open) => !closing.some(({ call }) => call.id === open.call.id)),
    };
    return saved;
  }

  /** For calls whose end was never reported. */
  private giveUpOn(calls: OpenCall[]): OpenCall[] {
    this.calls.unconfirmed.push(...calls.map(({ call }) => call.id));
    this.calls.quiet.push(...calls.flatMap(({ call, lingers }) => (lingers ? [] : call)));
    return calls;
  }

  private *beginTurn(prompt: string | undefined): Reaction<TurnId> {
    const { conversation } = this;
    const { lastStep } = this.calls;
    const subject = subjectOf(prompt);
    const label: Save["label"] = {
      id: this.event.partOf && promptIdOf(this.event.partOf),
      kind: "prompt",
      message: this.title(subject),
      reportsCalls: conversation.reportsCalls || undefined,
    };
    const operationsSince =
      conversation.turn && lastStep !== conversation.toldOf
        ? [conversation.toldOf, promptIdOf(conversation.turn.id)]
        : undefined;
    const { snapshot, notice } = yield* this.save(
      { label, details: { prompt }, operationsSince },
      this.giveUpOn(this.ownCalls()),
    );
    if (notice) conversation.context.push(notice);
    const id = turnBegunAt(snapshot.id);
    Object.assign(conversation, {
      turn: { id, subject, hasEnded: false },
      toldOf: lastStep,
      key: { agent: this.event.host.name, conversation: this.facts.conversation },
      isOver: undefined,
      reply: undefined,
      otherPlaces: undefined,
      elsewhere: undefined,
      madeOutside: undefined,
      parentOfSubagent: undefined,
    });
    rememberHostTurn(conversation, this.facts.turn, id);
    return id;
  }

  private *prompt(): Reaction {
    const { conversation, facts } = this;
    const { turn } = conversation;
    const prompt = facts.isInjected || facts.isSubagent ? undefined : this.event.quotes.prompt;
    const message = this.title(subjectOf(prompt));
    const isDuplicate = turn && this.event.tip?.id === promptIdOf(turn.id) && this.isRepeated(message);
    const isMidTurn = turn && !turn.hasEnded && turnCalled(conversation, facts.turn) === turn.id;
    if (!turn || !(facts.isInjected || facts.isSubagent || isMidTurn || isDuplicate))
      return void (yield* this.beginTurn(prompt ?? this.event.subject));
    rememberHostTurn(conversation, facts.turn, turn.id);
    if (!facts.isSubagent) turn.hasEnded = false;
    const isNews = prompt !== undefined && !isDuplicate;
    yield* this.save({
      label: { kind: "message", message, turn: turn.id },
      databasesNamedIn: "",
      ...(isNews ? { details: { prompt } } : { unlessSame: "files" }),
    });
  }

  /** A call whose turn's prompt was not seen here begins that turn. */
  private *newCall({ key, tool }: ToolCall): Reaction<OpenCall> {
    const { conversation, facts } = this;
    const { host, paths, effects, now, subject, partOf } = this.event;
    const isSameTurn = facts.turn === undefined || facts.isSubagent || conversation.hostTurns.length === 0;
    const known = partOf
      ? conversation.turn?.id === partOf
        ? partOf
        : undefined
      : (turnCalled(conversation, facts.turn) ?? (isSameTurn ? conversation.turn?.id : undefined));
    const turn = known ?? (yield* this.beginTurn(this.event.quotes.prompt ?? subject));
    const call = {
      id: `${turn}/${this.event.newId().slice(0, 5)}`,
      tool: shorten(tool, 200),
      command: this.event.quotes.command,
    };
    return {
      agent: host.name,
      conversation: facts.conversation,
      call,
      key: storedKey(key),
      since: now,
      paths,
      effects,
      isSubagent: facts.isSubagent,
    };
  }

  private callLabel(kind: "call" | "before-call", call: Call): Label {
    return {
      kind,
      message: this.title(subjectOf(`${call.tool} ${call.command ?? ""}`)),
      call,
      turn: turnOfCall(call.id),
    };
  }

  /** For a call that writes no file. It needs no snapshot, until too many wait for one. */
  private *listCall(tool: ToolCall): Reaction {
    const { call } = yield* this.newCall(tool);
    this.calls.quiet.push({ ...call, failed: tool.failed || undefined, output: this.event.quotes.output });
    if (this.calls.quiet.length <= MOST_QUIET_CALLS) return;
    const label: Label = {
      kind: "message",
      message: this.title(`${MOST_QUIET_CALLS} calls`),
      turn: turnOfCall(call.id),
    };
    yield* this.save({ label, databasesNamedIn: "" });
  }

  private *beforeCall(tool: ToolCall): Reaction {
    const { paths, effects, worktrees } = this.event;
    const open = yield* this.newCall(tool);
    const command = paths?.join("\n") ?? tool.command ?? "";
    const mayDelete = Boolean(effects?.removes) || (!paths && MAY_DELETE.test(command));
    const { snapshot, now } = yield* this.save({
      label: this.callLabel("before-call", open.call),
      paths,
      named: effects && pathsOf(effects.names.filter(({ isGlob }) => !isGlob)),
      removed: effects?.removesUnnamed ? [{ path: "" }] : effects?.names.filter(({ isRemoved }) => isRemoved),
      runsGit: effects?.runsGit,
      unlessSame: paths ? "files" : "everything",
      databasesNamedIn: mayDelete ? undefined : command,
    });
    this.calls.open.push({
      ...open,
      since: now,
      from: snapshot.commit,
      worktrees: paths ? undefined : [...worktrees],
      otherPlaces: this.event.otherPlaces?.length ? this.event.otherPlaces : undefined,
    });
  }

  private *afterCall(tool: ToolCall): Reaction {
    const { conversation, event } = this;
    let open = this.ownCalls().findLast(({ key, lingers }) => !lingers && key === storedKey(tool.key));
    if (!open) {
      open = yield* this.newCall(tool);
      // Its start went unrecorded, so what has changed since the last snapshot may be older than the call.
      if (!event.paths) this.calls.unconfirmed.push(open.call.id);
      this.calls.open.push(open);
    }
    open.effects ??= event.effects;
    const timing = { from: open.since, to: event.now, ranMs: tool.ranMs };
    // It has run for long, but now its end is known.
    if (hasExpired(open, event.now)) open.since = event.now;
    const { paths, worktrees: earlier } = open;
    const outside = filesElsewhere(event.elsewhere).slice(0, LISTED_ELSEWHERE);
    const call = {
      ...open.call,
      failed: tool.failed || undefined,
      output: this.event.quotes.output,
      elsewhere: outside.length > 0 ? outside : undefined,
    };
    const elsewhere = event.elsewhere?.length
      ? joinedPlaces([...(conversation.elsewhere ?? []), ...event.elsewhere])
      : undefined;
    conversation.elsewhere = elsewhere ?? conversation.elsewhere;
    const unlessSame =
      elsewhere || this.calls.quiet.length >= MOST_QUIET_CALLS ? undefined : paths ? "files" : "everything";
    const ending = { open, timing };
    const saved = yield* this.save(
      {
        label: { ...this.callLabel("call", call), elsewhere },
        paths,
        unlessSame,
        ending,
        runsGit: open.effects?.runsGit,
        databasesNamedIn: "",
      },
      [open],
    );
    if (!saved.created) this.calls.quiet.push({ ...call, ...saved.marks });
    if (open.effects?.isBackground && open.effects.canWrite)
      this.calls.open.push({
        ...open,
        call: { ...call, id: `${call.id}&` },
        since: event.now,
        lingers: true,
      });
    if (paths && !tool.failed)
      this.calls.edited = [
        ...this.calls.edited.filter(({ path }) => !paths.includes(path)),
        ...(saved.edited ?? []),
      ];
    if (saved.notice)
      for (const reader of [conversation.context, conversation.message]) reader.push(saved.notice);
    const made = earlier ? event.worktrees.filter((root) => !earlier.includes(root)) : [];
    conversation.worktrees = [...new Set([...conversation.worktrees, ...made])];
  }

  private *endTurn(): Reaction {
    const { conversation, facts } = this;
    if (facts.isSubagent) return;
    const turn = conversation.turn?.hasEnded && !facts.continued ? undefined : conversation.turn;
    const message = this.title(turn ? turn.subject : subjectOf(this.event.quotes.prompt));
    const label: Label = {
      kind: "turn",
      message,
      turn: turn?.id,
      reportsCalls: conversation.reportsCalls || undefined,
      ending: facts.ending,
      elsewhere: turn && conversation.elsewhere,
    };
    // A subagent or a command in the background may go on after the reply. Any other open call was denied, or cut off.
    const open = this.giveUpOn(this.ownCalls().filter(({ isSubagent, lingers }) => !isSubagent && !lingers));
    yield* this.save(
      {
        label,
        details: { reply: this.event.quotes.reply ?? conversation.reply },
        unlessSame: turn ? undefined : "files",
      },
      open,
    );
    if (turn) turn.hasEnded = true;
    conversation.reply = undefined;
    this.calls.edited = this.calls.edited.filter(({ call }) => turnOfCall(call) !== turn?.id);
  }

  /** For an agent that reports no end of a turn, and has one id for the turns of all its runs. */
  private *endRun(): Reaction {
    const { conversation, facts } = this;
    conversation.reportsCalls = true;
    if (conversation.turn && !conversation.turn.hasEnded) yield* this.endTurn();
    conversation.hostTurns = conversation.hostTurns.map(([known, id]) => [
      known === facts.turn ? "" : known,
      id,
    ]);
  }

  private *endConversation(): Reaction {
    if (this.facts.isSingleRun) yield* this.endRun();
    if (this.conversation.turn && !this.facts.isSubagent) this.conversation.isOver = true;
    const [first, ...others] = this.ownCalls();
    if (!first) return;
    const label: Label = {
      kind: "message",
      message: this.title("the conversation ended"),
      turn: turnOfCall(first.call.id),
    };
    yield* this.save({ label, unlessSame: "files" }, this.giveUpOn([first, ...others]));
  }

  private *compaction(kind: "compact" | "summary"): Reaction {
    const { conversation, facts } = this;
    const summary = kind === "summary" ? this.event.quotes.summary : undefined;
    const message = this.title(`${kind === "compact" ? "before" : "after"} compaction`);
    const isNews =
      kind === "compact"
        ? !isCompactionUncertain(this.event.host, facts) && !this.isRepeated(message)
        : summary !== undefined;
    const turn = conversation.turn?.hasEnded ? undefined : conversation.turn?.id;
    yield* this.save({
      label: { kind: "compact", message, turn },
      details: summary ? { summary } : undefined,
      unlessSame: isNews ? undefined : "files",
      databasesNamedIn: "",
    });
  }
}

/** The notices to pass on are in the returned conversation's `context` and `message`. */
export function* react(state: HookState, event: Happening): Reaction<HookState> {
  const reactor = new Reactor(state, event);
  yield* reactor.react();
  return { conversation: reactor.conversation, calls: reactor.calls };
}
