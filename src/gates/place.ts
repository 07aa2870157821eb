// Decides which run and stage a gate command is about.
import type { Repo } from "../git/repo.js";
import { allSessions } from "../sessions/catalog.js";
import { currentSession } from "../sessions/current.js";
import type { Session } from "../sessions/session.js";
import { runNameOf } from "./status.js";
import { DEFAULT } from "./storage/ledger.js";

export const DEFAULT_PLACE = { run: DEFAULT, stage: DEFAULT };

export interface PlaceOptions {
  conversation?: string | undefined;
  run?: string | undefined;
  stage?: string | undefined;
}

/** The run and the stage that apply: those given, or else the current session's. */
export async function placeOf(
  repo: Repo,
  options: PlaceOptions,
): Promise<{ run: string; stage: string | undefined }> {
  const session = await currentSession(repo, { conversation: options.conversation });
  const run = options.run ?? runNameOf(session);
  if (options.stage !== undefined || !session || run !== runNameOf(session))
    return { run, stage: options.stage };
  const [{ readNotes }, { summarize }] = await Promise.all([
    import("../sessions/checkout.js"),
    import("../sessions/reading/summary.js"),
  ]);
  return { run, stage: summarize((await readNotes(repo, session)).book).stage ?? undefined };
}

/** The session that a run belongs to, if any. */
export async function sessionOfRun(
  repo: Repo,
  run: string,
  options: PlaceOptions,
): Promise<Session | undefined> {
  const sessions =
    options.run === undefined
      ? [await currentSession(repo, { conversation: options.conversation })]
      : await allSessions(repo, "closed too");
  return sessions.find((session) => runNameOf(session) === run);
}
