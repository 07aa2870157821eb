// What a snapshot records of the tool calls around it, as pure functions. docs/storage.md describes each trailer.
import * as v from "valibot";
import type { CommitId } from "../../git/objects.js";
import type { Location } from "../../git/places.js";
import type { Trailers } from "../../git/trailers.js";
import { once, parseStored, pathMap, textList } from "../../text/schemas.js";
import type { Skipped } from "./details.js";
import type { CallId, SnapshotId, TurnId } from "./ids.js";

/** A file, folder or glob that a command says it writes. */
export interface Name {
  path: string;
  isGlob?: boolean | undefined;
  /** The command changes every file that it covers. */
  changesAll?: boolean | undefined;
  /** The call deletes it, moves it away, or puts an older one in its place. */
  isRemoved?: boolean | undefined;
}

/** What ties changes to a call that can write anywhere. It is recorded when the call ends. */
export interface Evidence {
  /** Those of its names that cover a change. */
  names?: Name[] | undefined;
  /** It was over within about 2 seconds. */
  isQuick?: boolean | undefined;
  /** Files that changed while it was open, and not by it. */
  ruledOut?: string[] | undefined;
  formats?: boolean | undefined;
  runsGit?: boolean | undefined;
}

/** One use of a tool. */
export interface Call {
  id: CallId;
  tool: string;
  /** The command, the edited paths or the to-do list. Missing if prompts are not recorded. */
  command?: string | undefined;
  failed?: true | undefined;
  /** The end of what a failed command printed. It is recorded and erased along with the command. */
  output?: string | undefined;
  /** It threw away uncommitted content. */
  discarded?: true | undefined;
  /** Files and folders that its conversation had made, and that it removed by name. */
  scratch?: string[] | undefined;
  evidence?: Evidence | undefined;
  /** The files in other places that it changed, by absolute paths. */
  elsewhere?: string[] | undefined;
}

/** In `Writers`, stands for every path that is not listed. */
export const ANY_PATH = ".";

/** For each path, the calls that could have written to it since it was last looked at. */
export type Writers = ReadonlyMap<string, CallId[]>;

export const writersOf = ({ writers }: Activity, path: string): CallId[] =>
  writers?.get(path) ?? writers?.get(ANY_PATH) ?? [];
export const allWriters = ({ writers, justEdited }: Activity): CallId[] =>
  [...(writers?.values() ?? []), ...(justEdited?.values() ?? [])].flat();

/** Git has changed the files from what one commit holds to what another does. */
export interface GitMove {
  /** `switch`, `pull`, `merge`, `rebase`, `cherry-pick`, `reset`, or `stash` and `unstash`, of which one end is the entry. */
  kind: string;
  /** Missing before the first commit. */
  from?: CommitId | undefined;
  to: CommitId;
  /** It is still under way, as at a conflict. `to` is then what it brings in. */
  isUnfinished?: boolean | undefined;
}

/** A branch that moved, or a stash entry that came or went. A missing side did not exist. */
export interface RefChange {
  ref: string;
  from?: CommitId | undefined;
  to?: CommitId | undefined;
  /** The message of a stash entry. */
  message?: string | undefined;
}

/** What an `undo` or a `revert` took out. */
export interface TakenBack {
  steps: TurnId[];
  /** Edits outside any turn, by the snapshot that found them. That can be a prompt's, which has the id of its turn. */
  edits: SnapshotId[];
  calls?: readonly CallId[] | undefined;
  /** Set if it was limited to these. */
  paths?: readonly string[] | undefined;
  hunks?: readonly string[] | undefined;
  /** The files that it had to leave as they were. */
  left?: readonly Skipped[] | undefined;
}

/** What a `pick` put in. */
export interface Picked extends Omit<TakenBack, "edits"> {
  /** The snapshots and commits that hold it. */
  points: string[];
}

/** A turn lists this many of its files in each other place. */
export const LISTED_ELSEWHERE = 20;

/** Another place in which a turn has changed files. It has the turn under the same id. */
export interface Elsewhere extends Location {
  /** Some of those files, from that place's top. */
  paths: string[];
  /** It is the agent's own plan, memory or settings, or an editor's state. */
  isOwn?: boolean | undefined;
  /** Nothing saved it. `root` is then the file or folder itself. */
  isUnsaved?: boolean | undefined;
  /** The turn made the file at `root`, so it is left, and counts as no change. */
  isNew?: boolean | undefined;
}

/** What any snapshot can record, whoever takes it. */
export interface Activity {
  /** Calls since the previous snapshot that changed nothing. */
  earlierCalls?: Call[] | undefined;
  writers?: Writers | undefined;
  /** Files that changed again within moments of these edits, as when a formatter follows. */
  justEdited?: Writers | undefined;
  /** Since the previous snapshot, oldest first. */
  moves?: GitMove[] | undefined;
  /** Set if evidence and moves were recorded. Without it, a shell command is the author of all that changed during it. */
  hasEvidence?: true | undefined;
  /** Calls that were closed without a sign of how long they ran. */
  unconfirmed?: CallId[] | undefined;
  /** Only these paths were looked at. The others are as in the previous snapshot. */
  partial?: string[] | undefined;
  /** The previous snapshot is partial, but a whole scan has found it complete. */
  confirmsPrevious?: true | undefined;
  /** What `writers` did to branches and the stash. */
  refs?: RefChange[] | undefined;
  /** The same in submodules and nested repositories, by folder. It is recorded only for a call that runs git. */
  nestedRefs?: ReadonlyMap<string, RefChange[]> | undefined;
  /** For a turn's snapshot, all such places so far. For an operation, those that it changed too. */
  elsewhere?: Elsewhere[] | undefined;
}

export const elsewhereSchema = (): v.GenericSchema<Elsewhere[]> =>
  v.array(
    v.object({
      root: v.string(),
      gitDir: v.optional(v.string()),
      paths: textList(),
      isOwn: flag(),
      isUnsaved: flag(),
      isNew: flag(),
    }),
  );

/** Their files, by absolute paths. A place stands for those that are not listed. */
export const filesElsewhere = (places: readonly Elsewhere[] = []): string[] =>
  places.flatMap(({ root, paths, isOwn, isNew }) =>
    isOwn || isNew ? [] : paths.length > 0 ? paths.map((path) => `${root}/${path}`) : root,
  );

const flag = (): v.GenericSchema<boolean | undefined> => v.optional(v.boolean());

export const nameSchema = (): v.GenericSchema<Name> =>
  v.object({ path: v.string(), isGlob: flag(), changesAll: flag(), isRemoved: flag() });

export const callSchema = (): v.GenericSchema<Call> =>
  v.looseObject({
    id: v.string(),
    tool: v.string(),
    command: v.optional(v.string()),
    failed: v.optional(v.literal(true)),
    output: v.optional(v.string()),
    discarded: v.optional(v.literal(true)),
    scratch: v.optional(textList()),
    elsewhere: v.optional(textList()),
    evidence: v.optional(
      v.object({
        names: v.optional(v.array(nameSchema())),
        isQuick: flag(),
        ruledOut: v.optional(textList()),
        formats: flag(),
        runsGit: flag(),
      }),
    ),
  });

function refChanges(): v.GenericSchema<RefChange[]> {
  const text = v.optional(v.string());
  return v.array(v.object({ ref: v.string(), from: text, to: text, message: text }));
}

type StepParts = Required<Omit<TakenBack, "edits">>;

function stepParts(): { [Key in keyof StepParts]: v.GenericSchema<TakenBack[Key]> } {
  const texts = v.optional(textList());
  const file = v.object({ path: v.string(), reason: v.string(), branch: v.optional(v.string()) });
  return { steps: textList(), calls: texts, paths: texts, hunks: texts, left: v.optional(v.array(file)) };
}

/** A trailer whose value is JSON. */
export interface JsonTrailer<T> {
  read(trailers: Trailers): T | undefined;
  write(value: T | undefined): Trailers;
}

export function jsonTrailer<T>(key: string, build: () => v.GenericSchema<unknown, T>): JsonTrailer<T> {
  const schema = once(build);
  return {
    read: ({ [key]: text }) =>
      text ? parseStored(schema(), text, `the trailer Checkpoint-${key}`) : undefined,
    write: (value) => ({ [key]: JSON.stringify(value instanceof Map ? Object.fromEntries(value) : value) }),
  };
}

export const TRAILERS = {
  call: jsonTrailer("Call", callSchema),
  earlierCalls: jsonTrailer("Earlier-Calls", () => v.array(callSchema())),
  writers: jsonTrailer<Writers>("Writers", () => pathMap(textList())),
  justEdited: jsonTrailer<Writers>("Just-Edited", () => pathMap(textList())),
  moves: jsonTrailer<GitMove[]>("Moves", () =>
    v.array(
      v.object({ kind: v.string(), from: v.optional(v.string()), to: v.string(), isUnfinished: flag() }),
    ),
  ),
  hasEvidence: jsonTrailer("Evidence", () => v.literal(true)),
  unconfirmed: jsonTrailer("Unconfirmed", textList),
  reportsCalls: jsonTrailer("Reports-Calls", () => v.literal(true)),
  partial: jsonTrailer("Partial", textList),
  confirmsPrevious: jsonTrailer("Confirms-Previous", () => v.literal(true)),
  refs: jsonTrailer("Refs", refChanges),
  nestedRefs: jsonTrailer<ReadonlyMap<string, RefChange[]>>("Nested-Refs", () => pathMap(refChanges())),
  elsewhere: jsonTrailer("Elsewhere", elsewhereSchema),
  plannedRefs: jsonTrailer("Planned-Refs", refChanges),
  takenBack: jsonTrailer<Omit<TakenBack, "edits"> & Partial<TakenBack>>("Taken-Back", () =>
    v.object({ ...stepParts(), edits: v.optional(textList()) }),
  ),
  picked: jsonTrailer<Picked>("Picked", () => v.object({ ...stepParts(), points: textList() })),
};

type JsonFields = { [Field in keyof typeof TRAILERS]?: ReturnType<(typeof TRAILERS)[Field]["read"]> };
const FIELDS = Object.entries(TRAILERS) as [keyof JsonFields, JsonTrailer<unknown>][];

export const readJsonTrailers = (trailers: Trailers): JsonFields =>
  Object.fromEntries(FIELDS.map(([field, trailer]) => [field, trailer.read(trailers)]));

export const writeJsonTrailers = (record: JsonFields): Trailers =>
  Object.fromEntries(FIELDS.flatMap(([field, trailer]) => Object.entries(trailer.write(record[field]))));
