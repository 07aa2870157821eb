// Asks the rules about a change of stage. They are loaded only in a project that has any.
import { RULES_FILE } from "../../gates/committed-rules.js";
import type { Repo } from "../../git/repo.js";
import type { Notebook } from "../../sessions/notebook.js";
import { summarize } from "../../sessions/summary.js";
import type { Verdict } from "./check.js";
import { runNameOf } from "./view.js";

/** What keeps the session of `book` from moving to `stage`, if anything does. */
export async function stageHold(
  repo: Repo,
  book: Notebook,
  stage: string | undefined,
): Promise<Verdict | null> {
  if (stage === undefined || !(await repo.objects.read(`HEAD:${RULES_FILE}`))) return null;
  const from = summarize(book).stage;
  if (from?.toLowerCase() === stage.toLowerCase()) return null;
  return (await (await import("./stages.js")).holdOnStage(repo, runNameOf(book.session), from)) ?? null;
}
