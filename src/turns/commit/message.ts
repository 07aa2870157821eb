// Drafts a commit's message from what was asked and what was answered.
import { readDetails } from "../../snapshots/files/state.js";
import { firstLine, inert, shorten } from "../../text/words.js";
import { promptOf } from "../describe.js";
import type { LocalTurn } from "./candidates.js";

const WIDTH = 72;

/** Without Markdown's marks for headings, and wrapped. */
const asParagraphs = (text: string): string =>
  inert(text.replaceAll("\r\n", "\n"))
    .replace(/^#+ +/gm, "")
    .replace(/^.*$/gm, (line) =>
      /^\s/.test(line) ? line : line.replace(new RegExp(`(?=.{${WIDTH + 1}})(.{1,${WIDTH}}) `, "g"), "$1\n"),
    )
    .trim();

export async function draftMessage(turns: readonly Pick<LocalTurn, "turn" | "history">[]): Promise<string> {
  const prompts = await Promise.all(
    turns.map(async ({ turn, history }) =>
      asParagraphs(firstLine((await promptOf(history.repo, turn)) ?? "")).replaceAll("\n", " "),
    ),
  );
  const replies = await Promise.all(
    turns.map(async ({ turn, history }) =>
      asParagraphs((await readDetails(history.repo, turn.end?.details)).reply ?? ""),
    ),
  );
  const subject = shorten(
    prompts.find(Boolean) ?? `Changes by ${turns[0]!.turn.first.agent ?? "an agent"}`,
    WIDTH,
  );
  const body = turns.flatMap((_, at) => [
    prompts[at] === subject ? "" : asParagraphs(prompts[at]!),
    replies[at]!,
  ]);
  return [subject, ...body.filter(Boolean)].join("\n\n");
}
