// What `status --all` prints.
import { statusOfAll, type WorktreeStatus } from "../../actions/review/worktrees.js";
import { usageError } from "../../errors.js";
import { pathsOf } from "../../os/paths.js";
import { describeAge } from "../../text/time.js";
import { inertLine, shorten, some } from "../../text/words.js";
import type { Options } from "../../turns/conversation.js";
import { padded, widest } from "../columns.js";
import type { Output } from "../command.js";
import type { Terminal } from "../terminal.js";

const LISTED_CONVERSATIONS = 5;

function linesOf(
  { folder, branch, isCurrent, conversations, changes }: WorktreeStatus,
  terminal: Terminal,
): string[] {
  const shown = conversations.filter(({ running }, at) => running || at < LISTED_CONVERSATIONS);
  const states = shown.map(({ running, time }) => (running ? "at work" : describeAge(time)));
  const agents = shown.map(({ agent }) => agent);
  return [
    `${isCurrent ? "*" : " "} ${terminal.paint("bold", folder)}  ${terminal.paint("cyan", branch ?? "(no branch)")}`,
    ...shown.map(({ agent, running, prompt }, at) =>
      `    ${inertLine(padded(agent, widest(agents)))}  ${terminal.paint(running ? "green" : "dim", padded(states[at]!, widest(states)))}  ${inertLine(shorten(prompt ?? "", 80))}`.trimEnd(),
    ),
    `    ${terminal.paint("dim", changes.length === 0 ? "nothing uncommitted" : `${changes.length} uncommitted: ${some(pathsOf(changes))}`)}`,
  ];
}

export async function describeAllWorktrees(
  options: Options & { session?: string | undefined },
  terminal: Terminal,
): Promise<Output> {
  if (options.session !== undefined)
    throw usageError("--all is about worktrees, and takes no session", "leave out one of them");
  const result = await statusOfAll(options);
  return {
    json: result,
    text: result.worktrees.flatMap((worktree) => linesOf(worktree, terminal)),
    isAnswer: true,
  };
}
