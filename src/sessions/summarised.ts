// Up to where a session's notes can have summarised the turns. Starting it, or giving it a goal, summarises none.
import type { SessionFacts } from "./record.js";

/** With neither, they summarise nothing. */
export interface Summarised {
  snapshot?: string | undefined;
  time?: string | undefined;
}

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
