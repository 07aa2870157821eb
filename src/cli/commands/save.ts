import { save } from "../../actions/save.js";
import type { Input, Output } from "../command.js";

export async function run(input: Input): Promise<Output> {
  const name = input.value("name");
  const result = await save({ ...input.options, message: input.values("message").join("\n\n"), name });
  const id = input.terminal.paint("yellow", result.id);
  const saved = `Saved snapshot ${id}${name === undefined ? "" : ` as ${input.terminal.paint("cyan", name)}`}`;
  return { json: result, text: [result.created ? saved : `Nothing has changed since snapshot ${id}`] };
}
