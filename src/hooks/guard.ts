// A hook must never get in the way: whatever goes wrong is written down for `status`, and not thrown.
import { CheckpointError, explain } from "../errors.js";
import { withRepo, type Repo, type Surroundings } from "../git/repo.js";
import type { Place } from "../git/side-file.js";
import {
  HOOK_TIME_LIMIT_MS,
  hookFailureFile,
  hooksAreOn,
  type HookFailure,
} from "../setup/health/hook-state.js";
import { orStrayError } from "../stray-errors.js";
import { isNowhere } from "./scope.js";

/** How long a hook waits for another command to let go of the timeline. */
export const HOOK_PATIENCE_MS = 8000;

export interface HookOutcome<T> {
  /** Missing if hooks are off here, or it failed. */
  value?: T;
  failure?: CheckpointError;
  /** There is no repository here, or its hooks are off. */
  isOff?: boolean;
  /** Where it ran, and the failure from before it. */
  place?: Place;
  earlier?: HookFailure | undefined;
}

const OVERLOAD = new Set(["busy", "timed-out"]);
const OVERLOAD_SHOWN_MS = 60 * 60 * 1000;

/**
 * Whether a success of the same hook ends a failure from before it began. Among many hooks at once some always
 * succeed, which says nothing of those that gave up.
 */
function isOver(repo: Repo, { time, overload }: HookFailure): boolean {
  if (overload && Math.abs(Date.now() - Date.parse(time)) < OVERLOAD_SHOWN_MS) return false;
  return hookFailureFile.read(repo)?.time === time;
}

/** Each process that holds a lock is a cause of its own, and so is each path that nothing covers. */
export const causeOf = ({ code, message }: CheckpointError): string =>
  code === "busy" || code === "not-covered" ? message : code;

function tooSlow(): CheckpointError {
  const hint = "run `git checkpoint` by hand to see what is slow; checkpoint.exclude leaves a folder out";
  return new CheckpointError("timed-out", `it gave up after ${HOOK_TIME_LIMIT_MS / 1000} seconds`, hint);
}

async function withinLimit<T>(repo: Repo, deadline: number, job: (repo: Repo) => Promise<T>): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const expiry = new Promise<never>(
    (_, reject) => (timer = setTimeout(() => reject(tooSlow()), deadline - Date.now())),
  );
  // A long stretch of reading files would keep the timer from firing.
  const progress = (): void => {
    if (Date.now() > deadline) throw tooSlow();
  };
  try {
    return await Promise.race([orStrayError(() => job({ ...repo, progress })), expiry]);
  } finally {
    clearTimeout(timer);
  }
}

/**
 * Runs a hook's job within the time limit, if hooks are on here, and records any failure. The job can `report`
 * one that need not stop it. The caller must exit afterwards.
 */
export async function guarded<T>(
  hook: string,
  options: Surroundings,
  job: (repo: Repo, report: (problem: CheckpointError | undefined) => void) => Promise<T>,
): Promise<HookOutcome<T>> {
  if (isNowhere(options)) return { isOff: true };
  const deadline = Date.now() + HOOK_TIME_LIMIT_MS;
  const run = async (repo: Repo): Promise<HookOutcome<T>> => {
    if (!hooksAreOn(repo)) return { isOff: true };
    const earlier = hookFailureFile.read(repo);
    let problem: CheckpointError | undefined;
    const outcome = await withinLimit(repo, deadline, (timed) =>
      job(timed, (reported) => (problem ??= reported)),
    ).then(
      (value): HookOutcome<T> => ({ value, failure: problem }),
      (error: unknown): HookOutcome<T> => ({ failure: explain(error) }),
    );
    const { failure } = outcome;
    try {
      if (failure)
        hookFailureFile.write(repo, {
          time: new Date().toISOString(),
          hook,
          message: failure.message,
          hint: failure.hint,
          ...(OVERLOAD.has(failure.code) && { overload: true }),
          ...(outcome.value === undefined && { cause: causeOf(failure) }),
        });
      else if (earlier?.hook === hook && isOver(repo, earlier)) hookFailureFile.remove(repo);
    } catch {
      // Where nothing can be written, the caller's warning is all that is left.
    }
    return { ...outcome, earlier, place: { stateDir: repo.stateDir, commonDir: repo.commonDir } };
  };
  return withRepo(options, run).catch(() => ({ isOff: true }));
}

export function unknownEvent(host: string, event: string): CheckpointError {
  return new CheckpointError(
    "unknown-event",
    `"${host} ${event}" is not a hook that this version knows`,
    "run `git checkpoint init` again",
  );
}
