// Up to where a session's notes can have summarised the turns. Starting it, or giving it a goal, summarises none.
import type { Repo } from "../git/repo.js";
import type { Summarised } from "../turns/recent.js";
import { latestRecord } from "./catalog.js";
import type { SessionFacts } from "./record.js";

const NOTHING = "nothing";

export function summarisedBy({
  baseline,
  saved,
  savedAt,
  summarised,
}: Partial<SessionFacts> = {}): Summarised {
  // The snapshot of a session's start is its baseline.
  if (summarised === NOTHING || (summarised === undefined && saved === baseline)) return {};
  const [snapshot, time] = summarised?.split(" ") ?? [saved, savedAt];
  return { snapshot, time };
}

/** For a save that summarises no more than the notes with these facts did. */
export function sameSummary(facts: SessionFacts | undefined): Pick<SessionFacts, "summarised"> {
  const { snapshot, time } = summarisedBy(facts);
  return { summarised: snapshot && time ? `${snapshot} ${time}` : NOTHING };
}

export const summarisedIn = async (repo: Repo, session: string): Promise<Summarised> =>
  summarisedBy((await latestRecord(repo, session))?.facts);
