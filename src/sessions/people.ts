// Who made each session, and who holds it.
import { listRefs } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { readRecord } from "./catalog.js";
import type { SessionRecord } from "./record.js";
import { HANDOFF_REFS, handoffRef, SESSION_REFS } from "./session.js";

export interface People {
  /** As `Name <email>`. Null for a folder that was never saved. */
  author: string | null;
  /** Whoever last took its handoff, and null until someone has. A session without a handoff is its author's. */
  holder: string | null;
}

export type PeopleOf = (record: SessionRecord | undefined) => People;

/** Reads the first commit of every session in one go, and resolves to a look-up. */
export async function peopleOfSessions(repo: Repo): Promise<PeopleOf> {
  const roots = await repo.git.lines(["rev-list --max-parents=0", `--glob=${SESSION_REFS}*`, "--"]);
  // Whoever reads a damaged session reports it.
  const records = await Promise.all(roots.map((oid) => readRecord(repo, oid).catch(() => undefined)));
  const authors = new Map(records.map((root) => [root?.facts.origin, root?.commit.author]));
  const handoffs = await listRefs(repo, HANDOFF_REFS);
  return (record) => {
    const { origin, holder, source, session } = record?.facts ?? {};
    const author = authors.get(origin) ?? null;
    const isHandoff = source !== undefined || (session !== undefined && handoffs.has(handoffRef(session)));
    return { author, holder: holder ?? (isHandoff ? null : author) };
  };
}

export const nameOfPerson = (identity: string): string => identity.replace(/ <.*/, "");
