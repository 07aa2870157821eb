// The gates that held a session when it was handed off hold the new session too. They stay in their own run, so
// that one decision settles both.
import type { Repo } from "../git/repo.js";
import { latestRecord } from "../sessions/catalog.js";
import { isInNoteHome } from "../sessions/merge/homes.js";
import type { Session } from "../sessions/session.js";
import { NAME } from "./storage/ledger.js";
import { findGate, type Found, type Run } from "./storage/runs.js";

/** Each as `<run>/<name>`. */
export async function inheritedNames(
  repo: Repo,
  session: Pick<Session, "id"> | undefined,
): Promise<string[]> {
  const names = session && (await latestRecord(repo, session.id))?.facts.gates?.split(" ");
  return (names ?? []).filter(
    (name) => name.includes("/") && name.split("/").every((part) => NAME.test(part)),
  );
}

export async function inheritedRuns(repo: Repo, session: Pick<Session, "id">): Promise<string[]> {
  return [...new Set((await inheritedNames(repo, session)).map((name) => name.split("/")[0]!))];
}

/** The inherited gates that still count beside the session's `own` run, and the names of those that this clone lacks. */
export async function inheritedGates(
  repo: Repo,
  session: Session | undefined,
  own: Run,
): Promise<{ found: Found[]; absent: string[] }> {
  const names = await inheritedNames(repo, session);
  const all = await Promise.all(names.map((name) => findGate(repo, name)));
  const counts = ({ gate }: Found): boolean => {
    const isAskedAgain =
      gate.trigger !== undefined && own.gates.some(({ trigger }) => trigger === gate.trigger);
    // The source's notes do not travel, so an approval of them would seem stale in every other clone.
    const isSettled = gate.phase === "Approved" && gate.pins.some(({ path }) => isInNoteHome(path ?? ""));
    return !isAskedAgain && !isSettled;
  };
  return {
    found: all.filter((found) => found !== undefined).filter(counts),
    absent: names.filter((_, at) => !all[at]),
  };
}
