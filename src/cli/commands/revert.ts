import { revert } from "../../actions/revert.js";
import type { Input, Output } from "../command.js";
import { describeStep, stepOptions } from "./rollback.js";

export async function run(input: Input): Promise<Output> {
  const result = await revert(input.args[0]!, stepOptions(input));
  // The usual hint offers a rollback to the target, which is the state being taken out.
  return { ...describeStep(result, input, "undo", "to take out"), hint: undefined };
}
