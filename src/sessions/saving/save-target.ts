// Chooses the session that a save of notes goes to, and starts one where a goal asks for it.
import { usageError } from "../../errors.js";
import type { Repo } from "../../git/repo.js";
import { findSession, isFolder, isSafeFolder, latestRecord } from "../catalog.js";
import { currentSession, noCurrentSession } from "../current.js";
import type { Notes } from "./input.js";
import { kebabCase, newSession, stateFolder } from "../layout.js";
import { sessionAt, type Session } from "../session.js";

async function sprintNamed(repo: Repo, slug: string): Promise<Session> {
  const state = stateFolder(repo);
  if (state === undefined)
    throw usageError(
      "--sprint is for the .ai_state layout, which this project does not use",
      "use --session instead",
    );
  const folder = `${state}/sprints/${slug}`;
  if (slug.includes("/") || !isSafeFolder(folder))
    throw usageError(`"${slug}" cannot be a sprint's name`, "give its slug, such as 2026-06-22-login");
  const known = await findSession(repo, slug);
  return known?.index === undefined ? sessionAt(folder) : known;
}

async function sessionForGoal(repo: Repo, goal: string): Promise<Session> {
  const name = [...kebabCase(goal).split("-").slice(0, 6).join("-")].slice(0, 40).join("") || "session";
  for (let attempt = 1; ; attempt++) {
    const session = newSession(repo, attempt === 1 ? name : `${name}-${attempt}`);
    if (!isFolder(repo, session.folder) && !(await latestRecord(repo, session.id))) return session;
  }
}

/** The session that a save goes to. `chosen` means that the save also makes it the current one. */
export async function sessionToSave(
  repo: Repo,
  options: { session?: string | undefined; conversation?: string | undefined; amend?: boolean | undefined },
  notes: Notes,
): Promise<{ session: Session; chosen: boolean }> {
  if (notes.sprint !== undefined) {
    if (options.session !== undefined)
      throw usageError("--sprint and --session both name where to save", "give one of them");
    return { session: await sprintNamed(repo, notes.sprint), chosen: true };
  }
  const session = await currentSession(repo, {
    session: options.session,
    conversation: options.conversation,
  });
  if (session) return { session, chosen: false };
  if (!notes.goal?.trim() || options.amend) throw await noCurrentSession(repo);
  return { session: await sessionForGoal(repo, notes.goal), chosen: true };
}
