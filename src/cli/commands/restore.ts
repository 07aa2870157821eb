import { restore } from "../../actions/notes/restore.js";
import type { Input, Output } from "../command.js";
import { sessionOptions, withHeadings } from "../notes.js";

export async function run(input: Input): Promise<Output> {
  const result = await restore({
    ...sessionOptions(input),
    at: input.value("at"),
    history: input.has("history"),
    // `--session` says which session is current, so there is no other one to mix with.
    peek: input.has("peek") || input.has("session"),
    budget: input.number("budget"),
  });
  return { json: result, text: withHeadings(result.text, input), isAnswer: true };
}
