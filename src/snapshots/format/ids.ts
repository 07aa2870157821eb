// The ids of snapshots, turns and calls. Each is text, and the compiler keeps one from being used as another.
import type * as v from "valibot";
import type { Id } from "../../git/objects.js";
import { matching } from "../../text/schemas.js";

export type SnapshotId = Id<"snapshot">;
/** The letters of the snapshot at the turn's prompt. */
export type TurnId = Id<"turn">;
/** `<turn>/<letters of its own>`. */
export type CallId = Id<"call">;

export const ID_LENGTH = 8;

/** Letters from `k` to `z`, which never look like a hash or a number. */
export function newId(): string {
  return Array.from({ length: ID_LENGTH }, () => String.fromCharCode(107 + Math.random() * 16)).join("");
}

export const turnBegunAt = (prompt: SnapshotId): TurnId => prompt as string;
export const promptIdOf = (turn: TurnId): SnapshotId => turn as string;
export const turnOfCall = (call: CallId): TurnId => call.split("/")[0]!;

export const callIdSchema = (): v.GenericSchema<CallId> => matching(/./s);
export const snapshotIdSchema = <T extends string = SnapshotId>(): v.GenericSchema<T> =>
  matching(/^[k-z]{8}$/);
