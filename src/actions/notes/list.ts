import { CheckpointError } from "../../errors.js";
import { requireTrust } from "../../gates/trust/trust.js";
import type { Repo } from "../../git/repo.js";
import { allSessions, isFolder, latestRecord } from "../../sessions/catalog.js";
import { readNotes } from "../../sessions/checkout.js";
import { currentSession } from "../../sessions/current.js";
import { peopleOfSessions, type People, type PeopleOf } from "../../sessions/people.js";
import type { Session } from "../../sessions/session.js";
import { asData, summarize } from "../../sessions/reading/summary.js";
import { action } from "../action.js";
import { flag } from "../fields.js";

export interface SessionEntry extends People {
  id: string;
  folder: string;
  current: boolean;
  /** False if the folder is missing here, and the session is known from its ref. */
  present: boolean;
  goal: string | null;
  stage: string | null;
  /** When notes were last saved with this tool. */
  savedAt: string | null;
  /** The session that it was handed off from. */
  source: string | null;
  closed: boolean;
}

export async function describeSession(
  repo: Repo,
  session: Session,
  current: Session | undefined,
  peopleOf: PeopleOf,
): Promise<SessionEntry> {
  const latest = await latestRecord(repo, session.id).catch(() => undefined);
  const entry = {
    id: session.id,
    folder: session.folder,
    current: session.folder === current?.folder,
    closed: latest?.facts.closed !== undefined,
    ...peopleOf(latest),
  };
  try {
    await requireTrust(repo, session, "read");
    const { book, record, fromRef } = await readNotes(repo, session);
    const { goal, stage } = asData(summarize(book));
    return {
      ...entry,
      present: !fromRef,
      goal,
      stage,
      savedAt: record?.facts.savedAt ?? null,
      source: record?.facts.source ?? null,
    };
  } catch (error) {
    if (!(error instanceof CheckpointError)) throw error;
    repo.warn(error.message);
    return {
      ...entry,
      present: isFolder(repo, session.folder),
      goal: null,
      stage: null,
      savedAt: null,
      source: null,
    };
  }
}

export const sessions = action(
  { all: flag("Also list closed sessions") },
  async (repo, input): Promise<{ session: string | null; sessions: SessionEntry[] }> => {
    const current = await currentSession(repo, { conversation: input.conversation }).catch(
      (error: Error) => void repo.warn(error.message),
    );
    const entries: SessionEntry[] = [];
    const peopleOf = await peopleOfSessions(repo);
    for (const session of await allSessions(repo, input.all ? "closed too" : "open"))
      entries.push(await describeSession(repo, session, current, peopleOf));
    return { session: current?.id ?? null, sessions: entries };
  },
);
