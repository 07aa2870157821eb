// What a snapshot records of the tool calls around it, as pure functions. docs/storage.md describes each trailer.
import type { Trailers } from "../../git/trailers.js";

/** One use of a tool. */
export interface Call {
  /** `<turn>/<call>`: the id of the snapshot at its turn's prompt, and an id of its own. */
  id: string;
  tool: string;
  /** The command, the edited paths or the to-do list. Missing if prompts are not recorded. */
  command?: string | undefined;
  failed?: true | undefined;
  /** It threw away uncommitted content. */
  discarded?: true | undefined;
  /** Files and folders that its turn had made, and that it removed by name. */
  scratch?: string[] | undefined;
}

/** In `Writers`, stands for every path that is not listed. */
export const ANY_PATH = ".";

/** For each path, the ids of the calls that could have written to it since it was last looked at. */
export type Writers = Record<string, string[]>;

/** A branch that moved, or a stash entry that came or went. A missing side did not exist. */
export interface RefChange {
  ref: string;
  from?: string | undefined;
  to?: string | undefined;
  /** The message of a stash entry. */
  message?: string | undefined;
}

/** Which steps an `undo` or a `revert` took back, where it did not simply return to an earlier snapshot. */
export interface TakenBack {
  /** Turns by their id, and other changes by the snapshot that found them. "" is the step's own safety snapshot. */
  steps: string[];
  /** Set if it was limited to these. */
  paths?: readonly string[] | undefined;
}

export interface Activity {
  /** The call that the snapshot was taken for. */
  call?: Call | undefined;
  /** Calls since the previous snapshot that changed nothing. */
  earlierCalls?: Call[] | undefined;
  writers?: Writers | undefined;
  /** Calls that were closed without a sign of how long they ran. */
  unconfirmed?: string[] | undefined;
  /** The turn's conversation reports its calls. */
  reportsCalls?: true | undefined;
  /** Why the turn ended, if not by a reply. */
  ending?: "error" | "interrupt" | undefined;
  /** Only these paths were looked at. The others are as in the previous snapshot. */
  partial?: string[] | undefined;
  /** The previous snapshot is partial, but a whole scan has found it complete. */
  confirmsPrevious?: true | undefined;
  /** What `writers` did to branches and the stash. */
  refs?: RefChange[] | undefined;
  /** In a safety snapshot: what its step went on to do to branches and the stash. */
  plannedRefs?: RefChange[] | undefined;
  takenBack?: TakenBack | undefined;
}

const TRAILERS: Record<keyof Activity, string> = {
  call: "Call",
  earlierCalls: "Earlier-Calls",
  writers: "Writers",
  unconfirmed: "Unconfirmed",
  reportsCalls: "Reports-Calls",
  ending: "Ending",
  partial: "Partial",
  confirmsPrevious: "Confirms-Previous",
  refs: "Refs",
  plannedRefs: "Planned-Refs",
  takenBack: "Taken-Back",
};

const KEYS = Object.keys(TRAILERS) as (keyof Activity)[];

/** Each value is JSON, or a plain word. */
export function activityTrailers(activity: Activity): Trailers {
  const written = (value: unknown): string | undefined =>
    typeof value === "string" ? value : JSON.stringify(value);
  return Object.fromEntries(KEYS.map((key) => [TRAILERS[key], written(activity[key])]));
}

export function parseActivity(trailers: Trailers): Activity {
  const activity: Record<string, unknown> = {};
  for (const key of KEYS) {
    const text = trailers[TRAILERS[key]];
    if (text) activity[key] = key === "ending" ? text : JSON.parse(text);
  }
  return activity;
}

/** The commits that a snapshot keeps alive besides its HEAD, because a ref has let go of them. */
export function releasedCommits({ refs = [], plannedRefs = [] }: Activity): string[] {
  return [...refs, ...plannedRefs].flatMap(({ from }) => from ?? []);
}
