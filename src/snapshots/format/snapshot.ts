// What a snapshot commit says, as pure functions. docs/storage.md describes the format.
import type { Commit, CommitId } from "../../git/objects.js";
import { formatMessage, hasKnownFormat, parseMessage, type Trailers } from "../../git/trailers.js";
import {
  readJsonTrailers,
  TRAILERS,
  writeJsonTrailers,
  type Activity,
  type Call,
  type Picked,
  type RefChange,
  type TakenBack,
} from "./activity.js";
import { turnBegunAt, type SnapshotId, type TurnId } from "./ids.js";
import { formatScope, parseScope, type Kind, type Scope } from "./kinds.js";

const FORMAT = 1;

export const MAIN_TIMELINE = "refs/checkpoints";
/** Used when git would find something else under the name `checkpoints`. */
export const FALLBACK_TIMELINE = "refs/checkpoint-timeline";
export const WORKTREE_TIMELINE = "refs/checkpoints-wt-";
export const KEEP_SUFFIX = "-keep";

export interface Snapshot {
  /** Eight letters from `k` to `z`. */
  id: SnapshotId;
  commit: CommitId;
  /** ISO 8601, in UTC. */
  time: string;
  /** What took it, such as `manual`, `safety` or `rollback`. Later versions may add kinds. */
  kind: string;
  message: string;
  name: string | null;
  /** The commit that was checked out. */
  head: CommitId | null;
  branch: string | null;
  session: string | null;
}

interface CommonLabel extends Activity {
  message?: string | undefined;
  name?: string | null | undefined;
  session?: string | null | undefined;
  agent?: string | undefined;
  conversation?: string | undefined;
  model?: string | undefined;
}

/** The fields that only some kinds of snapshot have. */
interface KindFields {
  turn: TurnId;
  /** The turn's conversation reports its calls. */
  reportsCalls: true;
  /** Why the turn ended, if not by a reply. */
  ending: "error" | "interrupt";
  call: Call;
  /** What the operation after it went on to do to branches and the stash. */
  plannedRefs: RefChange[];
  /** The snapshot or commit that the operation went to, or took out. */
  target: string;
  safety: SnapshotId;
  scope: readonly Scope[];
  takenBack: TakenBack;
  picked: Picked;
}

type OfKind<K extends string, Own extends keyof KindFields = never> = { kind: K } & {
  [Field in keyof KindFields]?: Field extends Own ? KindFields[Field] | undefined : undefined;
};

/** The commands that change files. */
export type OperationKind = "rollback" | "revert" | "pick" | "take" | "undo" | "redo";
type OperationFields = "target" | "safety" | "scope" | "takenBack" | "picked";
export type OperationLabel = CommonLabel & OfKind<OperationKind, OperationFields>;

type Particular =
  | OfKind<"prompt", "reportsCalls">
  | OfKind<"turn", "turn" | "reportsCalls" | "ending">
  | OfKind<"message" | "compact", "turn">
  | OfKind<"before-call" | "call", "turn" | "call">
  | OfKind<"safety", "plannedRefs">
  | OfKind<"init", "target">
  | OfKind<OperationKind, OperationFields>;

type ByKind = Particular | OfKind<Exclude<Kind, Particular["kind"]>>;

/** What the command that takes a snapshot says about it. */
export type Label = CommonLabel & ByKind;

/** A kind from a later version, which can have any of the fields. */
type LaterKind = OfKind<string & {}, keyof KindFields>;

/** All that a snapshot's message says. */
export type Described = Omit<Snapshot, "commit" | "time" | "kind"> &
  Omit<CommonLabel, keyof Snapshot> &
  (ByKind | LaterKind) & {
    /** The snapshot that was taken just before, even if it has been pruned since. */
    previous: SnapshotId | undefined;
    details: string | undefined;
  };

export type SnapshotRecord = Described &
  Pick<Snapshot, "commit" | "time"> & {
    tree: string;
    parent: CommitId | undefined;
    /** Set if the snapshot does not record every ignore rule: when it was taken, by the file system's clock. */
    unsureBeforeMs?: number | undefined;
  };

/** File times advance in ticks, so they trail even a clock that is right by up to this much. */
const FILE_TICK_MS = 20;

export function snapshotMessage(record: Described): string {
  return formatMessage(record.message, {
    Format: String(FORMAT),
    Id: record.id,
    Previous: record.previous,
    Kind: record.kind,
    Name: record.name,
    Head: record.head,
    Branch: record.branch,
    Session: record.session,
    Agent: record.agent,
    Conversation: record.conversation,
    Model: record.model,
    Turn: record.turn,
    Target: record.target,
    Safety: record.safety,
    Scope: record.scope && formatScope(record.scope),
    Ending: record.ending,
    ...writeJsonTrailers(record),
    "Ignore-Rules": "all",
    Details: record.details,
  });
}

/**
 * Without `edits`, an undo's `steps` has those too, with an empty id for its own safety snapshot. The step that is its
 * target is a turn.
 */
function takenBackIn(trailers: Trailers): TakenBack | undefined {
  const found = TRAILERS.takenBack.read(trailers);
  const mayBeEdits = trailers.Kind === "undo" ? found?.steps.filter((step) => step !== trailers.Target) : [];
  return (
    found && {
      ...found,
      edits: found.edits ?? mayBeEdits!.map((step): string => step || (trailers.Safety ?? "")),
    }
  );
}

/** Returns nothing for a commit that is not a snapshot. */
export function parseSnapshot(commit: Commit): SnapshotRecord | undefined {
  const { text, trailers } = parseMessage(commit.message);
  const known = hasKnownFormat(trailers, FORMAT, `snapshot ${trailers.Id ?? commit.oid}`);
  if (!known || !trailers.Id) return undefined;

  const fileTime = commit.time * 1000 - (Number(trailers.Lag) || 0) - FILE_TICK_MS;
  return {
    id: trailers.Id,
    commit: commit.oid,
    time: new Date(commit.time * 1000).toISOString(),
    kind: trailers.Kind ?? "manual",
    message: text,
    name: trailers.Name ?? null,
    head: trailers.Head ?? null,
    branch: trailers.Branch ?? null,
    session: trailers.Session ?? null,
    tree: commit.tree,
    parent: commit.parents[0],
    previous: trailers.Previous,
    agent: trailers.Agent,
    conversation: trailers.Conversation,
    model: trailers.Model,
    turn: trailers.Turn,
    target: trailers.Target,
    safety: trailers.Safety,
    scope: trailers.Scope === undefined ? undefined : parseScope(trailers.Scope),
    details: trailers.Details,
    unsureBeforeMs: trailers["Ignore-Rules"] ? undefined : fileTime,
    ending: (["error", "interrupt"] as const).find((ending) => ending === trailers.Ending),
    ...readJsonTrailers(trailers),
    takenBack: takenBackIn(trailers),
  };
}

/** The turn that a snapshot was taken for. */
export const turnIdOf = ({ kind, id, turn }: Described): TurnId | undefined =>
  kind === "prompt" ? turnBegunAt(id) : turn;

/** The commits that a snapshot keeps alive besides its HEAD: those that a ref has let go of, and the ends of its moves. */
export function releasedCommits({ refs = [], plannedRefs = [], moves = [] }: Described): CommitId[] {
  return [
    ...[...refs, ...plannedRefs, ...moves].flatMap(({ from }) => from ?? []),
    ...moves.map(({ to }) => to),
  ];
}

export function publicSnapshot(record: SnapshotRecord): Snapshot {
  const { id, commit, time, kind, message, name, head, branch, session } = record;
  return { id, commit, time, kind, message, name, head, branch, session };
}

export function isTimelineRef(ref: string): boolean {
  if (ref === MAIN_TIMELINE || ref === FALLBACK_TIMELINE) return true;
  return ref.startsWith(WORKTREE_TIMELINE) && !ref.endsWith(KEEP_SUFFIX);
}
