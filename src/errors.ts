import { systemFailure } from "./system-errors.js";

/** The one error type that actions throw. Scripts may rely on `code`; `hint` says what to do next. */
export class CheckpointError extends Error {
  override readonly name = "CheckpointError";
  readonly code: string;
  readonly hint: string;

  constructor(code: string, message: string, hint: string, cause?: unknown) {
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
    this.hint = hint;
  }
}

export function usageError(message: string, hint: string): CheckpointError {
  return new CheckpointError("usage", message, hint);
}

export function newerFormatError(what: string, version: number | string): CheckpointError {
  return new CheckpointError(
    "newer-format",
    `${what} has format version ${version}, which this git-checkpoint cannot read`,
    "upgrade the tool; nothing was written",
  );
}

/** The `code` of a system error, such as `ENOENT`. */
export function systemCode(error: unknown): string | undefined {
  return error instanceof Error ? (error as { code?: string }).code : undefined;
}

/** What went wrong, in words that a user can be shown. */
export function messageOf(error: unknown): string {
  return systemFailure(error)?.message ?? (error instanceof Error ? error.message : String(error));
}

/** Like `messageOf`, for a caller that says itself what was being done. */
export const reasonOf = (error: unknown): string => systemFailure(error)?.reason ?? messageOf(error);

export function readOnlyError(detail: string, cause?: unknown): CheckpointError {
  return new CheckpointError(
    "read-only",
    `cannot write here, it is read-only or not yours: ${detail}`,
    "check the permissions; in an agent's sandbox, allow writes to .git or run the command outside it",
    cause,
  );
}

export function diskFullError(detail: string, cause?: unknown): CheckpointError {
  return new CheckpointError(
    "disk-full",
    `the disk is full: ${detail}`,
    "free some space and try again",
    cause,
  );
}

/** Gives any failure a code and a next step. */
export function explain(error: unknown): CheckpointError {
  if (error instanceof CheckpointError) return error;
  const failure = systemFailure(error);
  const code = failure?.code ?? systemCode(error);
  const message = messageOf(error);
  if (code === "EACCES" || code === "EPERM" || code === "EROFS") return readOnlyError(message, error);
  if (code === "ENOSPC" || code === "EDQUOT") return diskFullError(message, error);
  return new CheckpointError(
    "unexpected",
    failure ? message : `internal error: ${message}`,
    failure?.hint ?? "try again; if it persists, report it with the output that GIT_CHECKPOINT_DEBUG=1 adds",
    error,
  );
}

/** A gate holds the command, which exits as `gate check` would. */
export class GateHold extends CheckpointError {
  constructor(
    readonly exitCode: number,
    message: string,
    hint: string,
  ) {
    super("held", message, hint);
  }
}

/** For work whose failure only means that there is no result. */
export function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
