import { texts } from "../../actions/fields.js";
import { asTurn } from "../../actions/run.js";
import { usageError } from "../../errors.js";
import { dieOf, ENDING, statusAfterSignal } from "../../os/processes.js";
import { scheduleUpkeep } from "../../hooks/upkeep-schedule.js";
import { command } from "../command.js";
import { runInForeground } from "../foreground.js";

const NOT_A_PROGRAM = "name a program; for shell syntax, use `git checkpoint run -- sh -c '...'`";

export default command({
  summary: "Run a command between two snapshots, as one turn",
  description:
    "Input, output, signals and the exit code pass through. `undo` then takes back all that the command changed.",
  examples: ["-- aider", "-- npx prettier --write ."],
  fields: { words: texts("The command to run", { value: "command", place: "rest" }) },
  async run({ words = [], ...options }, { terminal }) {
    if (!words[0])
      throw usageError("run needs a command after --", "for example: git checkpoint run -- aider");
    const outcome = await asTurn(words, options, () =>
      runInForeground(words, options, terminal, NOT_A_PROGRAM),
    );
    await scheduleUpkeep(options);
    if (typeof outcome === "number") return outcome;
    // A shell stops a script only if its child died of the signal too.
    terminal.endProgress();
    if (ENDING.includes(outcome)) dieOf(outcome);
    return statusAfterSignal(outcome);
  },
});
