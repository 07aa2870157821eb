// What a snapshot commit says, as pure functions. docs/storage.md describes the format.
import type { Commit } from "../../git/objects.js";
import { formatMessage, hasKnownFormat, parseMessage } from "../../git/trailers.js";
import { activityTrailers, parseActivity, type Activity } from "./activity.js";
import { formatScope, parseScope, type Kind, type Scope } from "./kinds.js";

const FORMAT = 1;

export const MAIN_TIMELINE = "refs/checkpoints";
/** Used when git would find something else under the name `checkpoints`. */
export const FALLBACK_TIMELINE = "refs/checkpoint-timeline";
export const WORKTREE_TIMELINE = "refs/checkpoints-wt-";
export const KEEP_SUFFIX = "-keep";

export interface Snapshot {
  /** Eight letters from `k` to `z`. */
  id: string;
  commit: string;
  /** ISO 8601, in UTC. */
  time: string;
  /** What took it, such as `manual`, `safety` or `rollback`. Later versions may add kinds. */
  kind: string;
  message: string;
  name: string | null;
  /** The commit that was checked out. */
  head: string | null;
  branch: string | null;
  session: string | null;
}

/** What the taker of a snapshot says about it. */
export interface Label extends Activity {
  kind: Kind;
  message?: string | undefined;
  name?: string | null | undefined;
  session?: string | null | undefined;
  agent?: string | undefined;
  conversation?: string | undefined;
  /** The id of the snapshot at this turn's prompt. */
  turn?: string | undefined;
  /** For a step that changed files: where it went, what it saved first, and what it covered. */
  target?: string | undefined;
  safety?: string | undefined;
  scope?: readonly Scope[] | undefined;
}

export interface SnapshotRecord extends Snapshot, Omit<Label, keyof Snapshot> {
  /** One of ours, or a word from a later version. */
  kind: Kind | (string & {});
  tree: string;
  parent: string | undefined;
  /** The id of the snapshot that was taken just before, even if it has been pruned since. */
  previous: string | undefined;
  details: string | undefined;
  /** By how many milliseconds file times trailed `time`. */
  clockLag?: number | undefined;
}

export function snapshotMessage(record: Omit<SnapshotRecord, "commit" | "time" | "tree" | "parent">): string {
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
    Turn: record.turn,
    Target: record.target,
    Safety: record.safety,
    Scope: record.scope && formatScope(record.scope),
    ...activityTrailers(record),
    Lag: record.clockLag?.toString(),
    Details: record.details,
  });
}

/** Returns nothing for a commit that is not a snapshot. */
export function parseSnapshot(commit: Commit): SnapshotRecord | undefined {
  const { text, trailers } = parseMessage(commit.message);
  const known = hasKnownFormat(trailers, FORMAT, `snapshot ${trailers.Id ?? commit.oid}`);
  if (!known || !trailers.Id) return undefined;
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
    turn: trailers.Turn,
    target: trailers.Target,
    safety: trailers.Safety,
    scope: trailers.Scope === undefined ? undefined : parseScope(trailers.Scope),
    details: trailers.Details,
    clockLag: Number(trailers.Lag) || undefined,
    ...parseActivity(trailers),
  };
}

/** When a snapshot was taken, by the clock that gives files their times. */
export const fileTimeOf = ({ time, clockLag = 0 }: Pick<SnapshotRecord, "time" | "clockLag">): number =>
  Date.parse(time) - clockLag;

export function publicSnapshot(record: SnapshotRecord): Snapshot {
  const { id, commit, time, kind, message, name, head, branch, session } = record;
  return { id, commit, time, kind, message, name, head, branch, session };
}

export function isTimelineRef(ref: string): boolean {
  if (ref === MAIN_TIMELINE || ref === FALLBACK_TIMELINE) return true;
  return ref.startsWith(WORKTREE_TIMELINE) && !ref.endsWith(KEEP_SUFFIX);
}
