// The library. Each function is an action, with the fields that it cannot do without as arguments of their own.
import type { Options } from "./turns/conversation.js";
import { handoff as handOff, type HandoffInput } from "./actions/handoff/handoff.js";
import { take as takeHandoff, type TakeInput, type TakeResult } from "./actions/handoff/take.js";
import { log as listSnapshots, type LogEntry, type LogOptions } from "./actions/log.js";
import type { NotesResult } from "./actions/notes/save-notes.js";
import { start as startSession, use as useSession, type Selected } from "./actions/notes/select.js";
import { revert as takeOut, type RevertInput } from "./actions/take-back/revert.js";
import { rollback as rollBack, type RollbackInput } from "./actions/take-back/rollback.js";
import { save as saveSnapshot, type SaveOptions } from "./actions/save.js";
import { readFile as readFileAt, show as showPoint, type ShowResult } from "./actions/show.js";
import type { StepResult } from "./actions/take-back/step.js";
import type { HandoffResult } from "./actions/handoff/handoff.js";
import type { Notes } from "./sessions/saving/input.js";
import type { PatchStyle } from "./snapshots/files/render.js";
import type { RollbackResult } from "./snapshots/rollback/operation.js";
import type { SaveResult } from "./snapshots/take-snapshot.js";

import { strict } from "./actions/action.js";
import { recover as recoverProject } from "./actions/recover.js";
import { commit as commitTurns } from "./actions/review/commit.js";
import { redo as redoStep, undo as undoStep } from "./actions/take-back/undo.js";
import { pick as pickPoints, type PickInput, type PickResult } from "./actions/review/pick.js";

export type { CommitResult } from "./actions/review/commit.js";
export { diff, type DiffOptions, type DiffResult } from "./actions/diff.js";
export { sessions, type SessionEntry } from "./actions/notes/list.js";
export { restore, type RestoreOptions, type RestoreResult } from "./actions/notes/restore.js";
export { status, type StatusResult } from "./actions/notes/status.js";
export type { RecoverOptions } from "./actions/recover.js";
export type { StepOptions, StepResult } from "./actions/take-back/step.js";
export type { UndoOptions } from "./actions/take-back/undo.js";
export { CheckpointError } from "./errors.js";
export type { Snapshot } from "./snapshots/format/snapshot.js";
export type {
  HandoffResult,
  LogEntry,
  LogOptions,
  Notes,
  NotesResult,
  PickResult,
  RollbackResult,
  SaveOptions,
  SaveResult,
  ShowResult,
  TakeResult,
};

export type RollbackOptions = Omit<RollbackInput, "point">;
export type RevertOptions = Omit<RevertInput, "point">;
export type HandoffOptions = Omit<HandoffInput, "source" | "target">;
export type TakeOptions = Omit<TakeInput, "session">;

/** Takes back the latest step that changed project files. Repeating it walks further back. */
export const undo = strict(undoStep);

/** Reverses the latest undo, unless project files have changed since. */
export const redo = strict(redoStep);

/** Commits some turns' changes, and leaves all other work uncommitted. */
export const commit = strict(commitTurns);

/** Rebuilds a lost `.git`, or a whole lost project. It overwrites no file that exists. */
export const recover = strict(recoverProject);

/** Snapshots the working tree. With no change, message, name or notes, it creates nothing. */
export function save(options: SaveOptions & { notes: Notes }): Promise<NotesResult>;
export function save(options?: SaveOptions): Promise<SaveResult>;
export function save(options?: SaveOptions): Promise<SaveResult> {
  return saveSnapshot(options);
}

/** Lists snapshots, newest first. */
export function log(options: LogOptions = {}): ReturnType<typeof listSnapshots> {
  return listSnapshots({ ...options, count: options.count === Infinity ? undefined : options.count });
}

/** What a snapshot says, and what it changed. */
export function show(
  point: string,
  options?: Options & PatchStyle & { turn?: boolean | undefined },
): Promise<ShowResult> {
  return showPoint({ ...options, point });
}

/** One file's bytes at a point. */
export function readFile(point: string, path: string, options?: Options): Promise<Buffer> {
  return readFileAt({ ...options, point, path });
}

/** Makes the files match a point, after saving them as they are. */
export function rollback(point: string, options?: RollbackOptions): Promise<RollbackResult> {
  return strict(rollBack)({ ...options, point });
}

/** Takes out what one snapshot or call changed, or a whole turn, and keeps everything since. */
export function revert(point: string, options?: RevertOptions): Promise<StepResult> {
  return strict(takeOut)({ ...options, point });
}

/** Applies turns or calls here, from any worktree or from before an undo. */
export function pick(points: readonly string[], options?: Omit<PickInput, "points">): Promise<PickResult> {
  return strict(pickPoints)({ ...options, points });
}

/** Creates a session and selects it. */
export function start(name: string, options?: Options & { goal?: string | undefined }): Promise<Selected> {
  return startSession({ ...options, name });
}

/** Selects a session, or with `null` none. */
export function use(session: string | null, options?: Options): Promise<Selected> {
  return useSession({ ...options, session: session ?? undefined });
}

/** Makes a new session and a branch from which someone else can carry on. */
export function handoff(source: string, target: string, options?: HandoffOptions): Promise<HandoffResult> {
  return strict(handOff)({ ...options, source, target });
}

/** Fetches a handoff, switches to its branch, and brings back its uncommitted work and its notes. */
export function take(session: string, options?: TakeOptions): Promise<TakeResult> {
  return strict(takeHandoff)({ ...options, session });
}
