// What the lasting record keeps of a turn.
import { readDetails } from "../../snapshots/files/state.js";
import { shorten } from "../../text/words.js";
import { checksOf } from "../commands/ran.js";
import { messagesOf, modelOf, promptOf } from "../describe.js";
import type { History, Turn } from "../history.js";
import type { RecordedTurn } from "./record.js";

const MOST_CHECKS = 8;

export async function describeForRecord(history: History, turn: Turn): Promise<RecordedTurn> {
  const { repo } = history;
  const { agent = null, conversation = null } = turn.first;
  const checks = (await checksOf(history, turn))
    .slice(-MOST_CHECKS)
    .map(({ command, ending }) => ({ command: shorten(command, 200), ending }));
  return {
    agent,
    conversation,
    model: modelOf(turn),
    time: turn.last.time,
    prompt:
      [await promptOf(repo, turn), ...(await messagesOf(repo, turn))].filter(Boolean).join("\n\n") ||
      undefined,
    reply: (await readDetails(repo, turn.end?.details)).reply,
    checks: checks.length > 0 ? checks : undefined,
  };
}
