// The tool calls that are under way in a worktree. Every snapshot, whoever takes it, records which of them could
// have written its changes. Change them only with the timeline's lock held.
import * as v from "valibot";
import { gitFolderTime } from "../git/file-clock.js";
import type { CommitId } from "../git/objects.js";
import type { Location } from "../git/places.js";
import type { Repo } from "../git/repo.js";
import { sideFile, type ContentOf } from "../git/side-file.js";
import { signatureOf } from "../os/files.js";
import { remembered } from "../text/maps.js";
import { objectIdSchema, textList } from "../text/schemas.js";
import { Disk } from "./capture/disk.js";
import { ANY_PATH, callSchema, nameSchema, type Activity } from "./format/activity.js";
import { callIdSchema, snapshotIdSchema, type CallId, type SnapshotId } from "./format/ids.js";

const TRAITS = [
  "removes",
  "removesUnnamed",
  "cleans",
  "formats",
  "runsGit",
  "appliesStash",
  "isBackground",
] as const;

/** A place outside this repository that a call acts on. */
export interface OtherPlace extends Location {
  /** For an edit: its files there. */
  paths?: string[] | undefined;
  /** Set for a file or a small folder, whose place is made for the turn. */
  file?: string | undefined;
  /** The files that such a place saves, from `root`. */
  names?: string[] | undefined;
  isOwn?: boolean | undefined;
  /** Set if nothing saves `root`: its signature before the call. */
  unsaved?: string | undefined;
  /** There is nothing at `root` yet. */
  isNew?: boolean | undefined;
}

export const otherPlaceSchema = (): v.GenericSchema<OtherPlace> =>
  v.object({
    root: v.string(),
    gitDir: v.optional(v.string()),
    paths: v.optional(textList()),
    file: v.optional(v.string()),
    names: v.optional(textList()),
    isOwn: v.optional(v.boolean()),
    unsaved: v.optional(v.string()),
    isNew: v.optional(v.boolean()),
  });

export const openCallsFile = sideFile({
  name: "calls.json",
  home: "worktree",
  holds: "the tool calls that are under way",
  ifDamaged: { report: "what those calls change counts as made outside their turns" },
  schema: () =>
    v.object({
      open: v.array(
        v.object({
          call: callSchema(),
          agent: v.string(),
          conversation: v.optional(v.string()),
          /** Pairs it with its after-event. */
          key: v.string(),
          since: v.number(),
          /** Set for an edit, which writes nowhere else. */
          paths: v.optional(textList()),
          /** What its command can do here. It is a writer only with `canWrite`. */
          effects: v.optional(
            v.object({
              canWrite: v.boolean(),
              names: v.array(nameSchema()),
              ...v.entriesFromList(TRAITS, v.optional(v.boolean())),
            }),
          ),
          /** It has returned, and stands for the command that it left running. */
          lingers: v.optional(v.boolean()),
          isSubagent: v.optional(v.boolean()),
          /** The commit of the snapshot that holds the files from before it. */
          from: v.optional(objectIdSchema<CommitId>()),
          /** The other places in which it is open too. */
          otherPlaces: v.optional(v.array(otherPlaceSchema())),
          /** The linked worktrees that existed then. */
          worktrees: v.optional(textList()),
        }),
      ),
      /** Files as edit calls left them, since the last whole scan. */
      edited: v.array(
        v.object({ call: callIdSchema(), path: v.string(), signature: v.string(), at: v.number() }),
      ),
      /** Calls that changed nothing, until the next snapshot takes them. The same goes for `unconfirmed`. */
      quiet: v.array(callSchema()),
      unconfirmed: v.array(callIdSchema()),
      /** A partial snapshot that a whole scan has found complete. */
      confirmed: v.optional(snapshotIdSchema<SnapshotId>()),
      /** The result of the latest operation. */
      lastStep: v.optional(snapshotIdSchema<SnapshotId>()),
    }),
});

/** A call whose end is never reported counts as open for this long. */
const LONGEST_CALL_MS = 60 * 60_000;
/** A change to an edited file this soon after the call may be a formatter's. */
const FORMATTER_MS = 2000;

export type OpenCall = CallState["open"][number];

export type CallEffects = NonNullable<OpenCall["effects"]>;

export type CallState = ContentOf<typeof openCallsFile>;

export const hasExpired = ({ since }: OpenCall, now: number): boolean =>
  Math.abs(now - since) > LONGEST_CALL_MS;

export const noCalls = (): CallState => ({ open: [], edited: [], quiet: [], unconfirmed: [] });

const orNothing = <T>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);

export class OpenCalls {
  state: CallState;
  private saved: string;

  constructor(private readonly repo: Repo) {
    this.state = openCallsFile.read(repo) ?? noCalls();
    this.saved = JSON.stringify(this.state);
  }

  save(): void {
    const text = JSON.stringify(this.state);
    if (text !== this.saved && !this.repo.scratch) openCallsFile.write(this.repo, this.state);
    this.saved = text;
  }

  /** The files as an edit call has just left them. */
  asEdited(call: CallId, paths: readonly string[]): CallState["edited"] {
    const disk = new Disk(this.repo.root);
    const at = gitFolderTime(this.repo);
    return paths.flatMap((path) => {
      const stats = disk.peek(path);
      return typeof stats === "object" ? { call, path, signature: signatureOf(stats), at } : [];
    });
  }

  private writers(partial: readonly string[] | undefined): Pick<Activity, "writers" | "justEdited"> {
    const { open, edited } = this.state;
    const isSeen = (path: string): boolean => partial?.includes(path) ?? true;
    const writers = new Map<string, CallId[]>();
    for (const { call, paths, effects } of open)
      for (const path of paths?.filter(isSeen) ?? (effects?.canWrite === false ? [] : [ANY_PATH]))
        remembered(writers, path, () => []).push(call.id);
    const disk = new Disk(this.repo.root);
    const justEdited = new Map<string, CallId[]>();
    for (const { call, path, signature, at } of edited) {
      const stats = isSeen(path) && !writers.has(path) && disk.peek(path);
      if (
        typeof stats === "object" &&
        signatureOf(stats) !== signature &&
        Math.max(stats.mtimeMs, stats.ctimeMs) < at + FORMATTER_MS
      )
        justEdited.set(path, [call]);
    }
    return {
      writers: writers.size > 0 ? writers : undefined,
      justEdited: justEdited.size > 0 ? justEdited : undefined,
    };
  }

  /** What a snapshot that follows `previous` has to record. */
  activity(previous: string | undefined, partial?: string[]): Activity {
    const { open, quiet, unconfirmed, confirmed } = this.state;
    return {
      ...this.writers(partial),
      hasEvidence: true,
      earlierCalls: orNothing(quiet),
      unconfirmed: orNothing([
        ...new Set([
          ...unconfirmed,
          ...open.filter((call) => hasExpired(call, Date.now())).map(({ call }) => call.id),
        ]),
      ]),
      confirmsPrevious: (confirmed !== undefined && confirmed === previous) || undefined,
      partial,
    };
  }

  /** Call once a whole scan has been published, or has found no change. */
  noteWholeScan(): void {
    const { state } = this;
    const expired = state.open.filter((call) => hasExpired(call, Date.now()));
    state.unconfirmed.push(...expired.map(({ call }) => call.id));
    state.open = state.open.filter((open) => !expired.includes(open));
    const now = state.edited.length > 0 ? gitFolderTime(this.repo) : 0;
    state.edited = state.edited.filter(({ at }) => Math.abs(now - at) < FORMATTER_MS);
  }

  /** Call once a snapshot has recorded `activity`. */
  notePublished(): void {
    Object.assign(this.state, { quiet: [], unconfirmed: [], confirmed: undefined });
  }
}
