import { take } from "../../actions/handoff/take.js";
import { count, inertLine, shellWord } from "../../text/words.js";
import type { Input, Output } from "../command.js";
import { withHeadings } from "../notes.js";

export async function run(input: Input): Promise<Output> {
  const worktree = input.value("worktree");
  const result = await take(input.args[0]!, {
    ...input.options,
    worktree,
    remote: input.value("remote"),
    force: input.has("force"),
  });
  const closing = [
    `Took ${result.session} on branch ${result.branch}: wrote ${count(result.restored.length, "file")}, removed ${result.removed.length}`,
    ...(worktree === undefined
      ? [`Your previous state is snapshot ${result.safety}`, "To reverse this: git checkpoint undo"]
      : [
          `It is in ${result.worktree}`,
          `To reverse this: git worktree remove --force ${shellWord(result.worktree)}`,
        ]),
  ];
  return { json: result, text: [...withHeadings(result.text, input), "", ...closing.map(inertLine)] };
}
