// `_index.md` holds one stage for whichever sprint is current. A sprint that becomes current must not get past a flow
// rule by inheriting it.
import type { Repo } from "../git/repo.js";
import type { Notebook } from "../sessions/notes/notebook.js";
import { loggedKeys } from "../sessions/notes/position.js";
import { rulesAt } from "./rules/committed-rules.js";

const USUAL_STAGES = "brainstorm roadmap plan design impl runtime-verify review polish ship".split(" ");

/** By the usual order, or else by that of the rules. Nothing if neither has both. */
function precedes(a: string, b: string, ruled: readonly string[]): boolean | undefined {
  const [first, second] = [a.toLowerCase(), b.toLowerCase()];
  if (first === second) return false;
  const order = [USUAL_STAGES, ruled.map((stage) => stage.toLowerCase())].find(
    (stages) => stages.includes(first) && stages.includes(second),
  );
  return order && order.indexOf(first) < order.indexOf(second);
}

/**
 * Sets the stage of a sprint that has just become current, where flow rules make it matter: to the one that its log
 * gives, or for a new sprint to the first whose rule it would skip. `wanted` is what the same save asks for.
 * Resolves to whether it changed the index.
 */
export async function enterSprint(repo: Repo, book: Notebook, wanted?: string): Promise<boolean> {
  const front = book.open("index")?.front;
  // Broken rules hold every change of stage by themselves.
  const flow = front && (await rulesAt(repo).catch(() => undefined))?.flow;
  if (!front || !flow?.length) return false;
  const ruled = flow.map(({ after }) => after);
  const inherited = front.get("stage") ?? "";
  const goal = wanted ?? inherited;
  const skipped = ruled
    .filter((stage) => precedes(stage, goal, ruled) ?? (goal !== "" && goal === inherited))
    .sort((a, b) => Number(precedes(b, a, ruled) ?? 0) - Number(precedes(a, b, ruled) ?? 0));
  const stage = new Map(loggedKeys(book)).get("stage") ?? skipped[0] ?? goal;
  if (stage === inherited) return false;
  front.set("stage", stage);
  if (wanted === undefined)
    repo.warn(
      `${book.session.id} is at stage ${stage}, not ${inherited || "none"}, because the flow rules apply to each sprint`,
    );
  return true;
}
