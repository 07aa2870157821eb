// What a commit on a handoff's ref says, as pure functions. docs/storage.md describes the format.
import type { Commit } from "../git/objects.js";
import { formatMessage, hasKnownFormat, parseMessage } from "../git/trailers.js";

const FORMAT = 1;

export interface HandoffFacts {
  session: string;
  /** The same as the session's. */
  origin: string;
  branch: string;
  /** The commit of that branch which the work lies on. It is the last parent; the others are earlier handoffs. */
  head: string;
}

export interface Handoff extends HandoffFacts {
  /** Its tree is that of `head`, with the uncommitted work. */
  commit: Commit;
  earlier: string[];
}

export function handoffMessage(message: string, { session, origin, branch, head }: HandoffFacts): string {
  return formatMessage(message, {
    Format: String(FORMAT),
    Kind: "handoff",
    Session: session,
    Origin: origin,
    Branch: branch,
    Head: head,
  });
}

/** Returns nothing for a commit that is not a handoff's. */
export function parseHandoff(commit: Commit): Handoff | undefined {
  const { trailers } = parseMessage(commit.message);
  const { Kind: kind, Session: session, Origin: origin, Branch: branch, Head: head } = trailers;
  if (!hasKnownFormat(trailers, FORMAT, `handoff ${session ?? commit.oid}`) || kind !== "handoff")
    return undefined;
  if (!session || !origin || !branch || !head || commit.parents.at(-1) !== head) return undefined;
  return { commit, session, origin, branch, head, earlier: commit.parents.slice(0, -1) };
}
