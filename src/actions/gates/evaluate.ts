// `gate eval`: a check that fails becomes a question for a person.
import { usageError } from "../../errors.js";
import { digestOf } from "../../gates/content/pins.js";
import { projectFiles } from "../../gates/evals.js";
import { checkName } from "../../gates/open.js";
import { placeOf } from "../../gates/place.js";
import { ensureGate, withRun } from "../../gates/request.js";
import { runCheck, withoutSecrets } from "../../gates/run-check.js";
import { DEFAULT, exitOf, statusOf, type Verdict } from "../../gates/status.js";
import { Exit } from "../../gates/storage/ledger.js";
import { closeGate } from "../../gates/storage/store.js";
import type { Repo } from "../../git/repo.js";
import { shellWord } from "../../text/words.js";
import { action } from "../action.js";
import { argument, internal, required, RUN_AND_STAGE, texts } from "../fields.js";

/** Once the check passes, an approval of its failure is no longer needed, and so no longer holds work by going stale. */
function closeApprovals(repo: Repo, runName: string, trigger: string): Promise<void> {
  return withRun(repo, runName, async (current) => {
    let run = current;
    for (const gate of run.gates.filter(
      (own) => own.trigger === trigger && own.phase === "Approved" && !own.closedAt,
    ))
      ({ run } = await closeGate(repo, { run, gate }, "the check passes"));
  });
}

export const evaluate = action(
  {
    name: required(argument("name", "The name of the gate that a failure opens")),
    command: required(texts("The check", { value: "command", place: "rest" })),
    ...RUN_AND_STAGE,
    onOutput: internal<(chunk: Buffer) => void>("Gets the check's output as it comes"),
  },
  async (repo, input): Promise<Verdict> => {
    const { name, command } = input;
    if (command.length === 0)
      throw usageError(
        "gate eval needs a command",
        "for example: git checkpoint gate eval tests -- npm test",
      );
    const { run, stage = DEFAULT } = await placeOf(repo, input);
    checkName("gate", name);
    checkName("run", run);
    // Output holds times and the like, so "the same content" is the same files under the same command.
    const files = await projectFiles(repo);
    const [subject, project, trigger] = [digestOf([command, files]), digestOf(files), `eval ${name}`];
    const { status, output } = await runCheck(repo, command, input.onOutput);
    if (status === 0) {
      await closeApprovals(repo, run, trigger);
      return { exitCode: Exit.passed, gates: [], problems: [] };
    }
    const content = await withoutSecrets(
      `$ ${command.map(shellWord).join(" ")}\n${output}\n[exit status ${status}]\n`,
    );
    const found = await ensureGate(repo, {
      run,
      stage,
      name,
      reason: "EvalFailed",
      trigger,
      project,
      conversation: input.conversation,
      subject,
      submissions: [{ label: "output", content }],
    });
    const gate = await statusOf(repo, found, false);
    return { exitCode: exitOf(gate), gates: [gate], problems: [`The check failed with status ${status}`] };
  },
);
