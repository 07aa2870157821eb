// What a commit on a session's ref says, as pure functions. docs/storage.md describes the format.
import type { Commit } from "../git/objects.js";
import { formatMessage, hasKnownFormat, parseMessage } from "../git/trailers.js";

const FORMAT = 1;

/**
 * What a commit's trailers say about its session. Each commit repeats these from its parent, unless it changes
 * them.
 */
export interface SessionFacts {
  session: string;
  folder: string;
  /** Random, and fixed when the session starts. Two sessions of one name differ in it. */
  origin: string;
  /** The snapshot, or else the commit, from which Work Artifacts are worked out. */
  baseline?: string | undefined;
  /** The session that this one was handed off from. */
  source?: string | undefined;
  /** The snapshot taken with the latest notes, when that was, and what was checked out. */
  saved?: string | undefined;
  savedAt?: string | undefined;
  head?: string | undefined;
  branch?: string | undefined;
  /** Set if the latest save summarised nothing: `saved` and `savedAt` of the last one that did, with a space between, or `nothing`. */
  summarised?: string | undefined;
  /** The snapshot taken with the latest review (for one by hand, a snapshot or commit before it), and the highest number that a finding has had. */
  reviewed?: string | undefined;
  findings?: string | undefined;
  /** When the session was closed, while it is. */
  closed?: string | undefined;
  /** Who last took its handoff. */
  holder?: string | undefined;
  /** The gates that held its source at the handoff, as `<run>/<name>` with spaces between. */
  gates?: string | undefined;
}

export interface SessionRecord {
  commit: Commit;
  kind: string;
  message: string;
  facts: SessionFacts;
}

const TRAILERS: Record<keyof SessionFacts, string> = {
  session: "Session",
  folder: "Folder",
  origin: "Origin",
  baseline: "Baseline",
  source: "Source",
  saved: "Saved",
  savedAt: "Saved-At",
  summarised: "Summarised",
  head: "Head",
  branch: "Branch",
  reviewed: "Reviewed",
  findings: "Findings",
  closed: "Closed",
  holder: "Holder",
  gates: "Gates",
};
const KEYS = Object.keys(TRAILERS) as (keyof SessionFacts)[];

export function recordMessage(kind: string, message: string, facts: SessionFacts): string {
  return formatMessage(message, {
    Format: String(FORMAT),
    Kind: kind,
    ...Object.fromEntries(KEYS.map((key) => [TRAILERS[key], facts[key]])),
  });
}

/** Returns nothing for a commit that is not a session's. */
export function parseRecord(commit: Commit): SessionRecord | undefined {
  const { text, trailers } = parseMessage(commit.message);
  const known = hasKnownFormat(trailers, FORMAT, `session ${trailers.Session ?? commit.oid}`);
  if (!known || !trailers.Session || !trailers.Folder || !trailers.Origin) return undefined;
  const facts = Object.fromEntries(
    KEYS.map((key) => [key, trailers[TRAILERS[key]]]),
  ) as unknown as SessionFacts;
  return { commit, kind: trailers.Kind ?? "save", message: text, facts };
}
