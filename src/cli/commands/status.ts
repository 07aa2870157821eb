import { status } from "../../actions/notes/status.js";
import type { Input, Output } from "../command.js";
import { sessionOptions, withHeadings } from "../notes.js";

export async function run(input: Input): Promise<Output> {
  const result = await status(sessionOptions(input));
  const hint =
    "pick a session with `git checkpoint use <session>`, or make one with `git checkpoint start <name>`";
  return {
    json: result,
    text: withHeadings(result.text, input),
    hint: result.session === null ? hint : undefined,
    isAnswer: true,
  };
}
