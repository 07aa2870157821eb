import { diff } from "../../actions/diff.js";
import type { Input, Output } from "../command.js";

export async function run({ args: [from, to], rest, options, terminal, has }: Input): Promise<Output> {
  const result = await diff({
    ...options,
    from,
    to,
    paths: rest,
    stat: has("stat"),
    color: terminal.hasColor,
  });
  return { json: { ...result, patch: result.patch.toString() }, text: [result.patch], isAnswer: true };
}
