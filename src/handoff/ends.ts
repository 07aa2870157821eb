// Which session a handoff comes from, and which one it goes to.
import { CheckpointError } from "../errors.js";
import type { Repo } from "../git/repo.js";
import { findSession } from "../sessions/catalog.js";
import { checkOut } from "../sessions/checkout.js";
import { currentSession, noCurrentSession } from "../sessions/current.js";
import { kindOfFile, withoutDate, type Session } from "../sessions/session.js";
import { findTimeline, walkBack } from "../snapshots/timeline/timeline.js";
import { targetNamed } from "./checks.js";

export interface Ends {
  from: Session | undefined;
  to: Session;
  /** What the branch is named after. */
  name: string;
}

interface Request {
  source?: string | undefined;
  target: string;
  turns?: boolean | undefined;
  conversation?: string | undefined;
}

/** The session that was current until this one was started. */
async function sessionBefore(repo: Repo, { id }: Session): Promise<Session | undefined> {
  for await (const { session } of walkBack(repo, (await findTimeline(repo)).tip))
    if (session !== id) return session ? findSession(repo, session) : undefined;
  return undefined;
}

export async function endsOf(repo: Repo, { source, target, turns, conversation }: Request): Promise<Ends> {
  const from = await currentSession(repo, { session: source, conversation });
  if (!from && !turns) {
    const { code, message, hint } = await noCurrentSession(repo);
    throw new CheckpointError(code, message, `${hint}; --turns hands off the latest turns without a session`);
  }
  const to = await targetNamed(repo, from, target);
  const name = withoutDate(to.id);
  if (source !== undefined || from?.id !== to.id) return { from, to, name };
  // The one name is the current session's. With notes it is what to hand off, and without them where to.
  const hasNotes = [...(await checkOut(repo, from)).merged.keys()].some(kindOfFile);
  return hasNotes
    ? { from, to: await targetNamed(repo, from, `${name}-handoff`), name }
    : { from: await sessionBefore(repo, to), to, name };
}
