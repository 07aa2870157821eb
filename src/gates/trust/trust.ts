// Notes by someone whom the rules do not list wait for a review before they reach an agent.
import type { Repo } from "../../git/repo.js";
import type { Session } from "../../sessions/session.js";
import { rulesAt } from "../rules/committed-rules.js";

/**
 * Throws if the session has unreviewed notes by an author outside `trust.authors`. `read` writes nothing; `use` and
 * `take` open a gate for the review, and `take` also covers the handoff's work.
 */
export async function requireTrust(
  repo: Repo,
  session: Session,
  purpose: "read" | "use" | "take",
): Promise<void> {
  // Broken rules stop a take. They do not keep people from their own notes.
  const rules = await rulesAt(repo).catch((error: unknown) =>
    purpose === "take" ? Promise.reject(error as Error) : undefined,
  );
  const authors = rules?.trust?.authors;
  if (authors) await (await import("./untrusted-authors.js")).holdUntrusted(repo, session, authors, purpose);
}
