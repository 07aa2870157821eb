// `gate eval`: a check that fails becomes a question for a person.
import { spawn } from "node:child_process";
import { CheckpointError } from "../../errors.js";
import { Exit } from "../../gates/ledger.js";
import { digestOf } from "../../gates/pins.js";
import type { Repo } from "../../git/repo.js";
import { withPreview } from "../../snapshots/recorder.js";
import { secretsIn } from "../../sync/secrets.js";
import { shellWord } from "../../text/words.js";
import { inRepo } from "../context.js";
import { projectChanges, stateOfCommit } from "../notes/moments.js";
import type { Verdict } from "./check.js";
import { checkName } from "./open.js";
import { placeOf, type PlaceOptions } from "./place.js";
import { ensureGate } from "./request.js";
import { DEFAULT, exitOf, statusOf } from "./view.js";

/** The end of the output is where a check says what failed. */
const KEPT_BYTES = 2 ** 20;

export interface EvalOptions extends PlaceOptions {
  onOutput?: (chunk: Buffer) => void;
}

function runCheck(
  repo: Repo,
  [program = "", ...args]: readonly string[],
  onOutput: EvalOptions["onOutput"],
): Promise<{ status: number; output: string }> {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { cwd: repo.cwd, env: repo.env, stdio: ["ignore", "pipe", "pipe"] });
    let output = Buffer.alloc(0);
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk: Buffer) => {
        onOutput?.(chunk);
        output = Buffer.concat([output, chunk]).subarray(-KEPT_BYTES);
      });
    }
    child.on("error", (error) =>
      reject(
        new CheckpointError(
          "cannot-run",
          `cannot run ${program}: ${error.message}`,
          "check the command after --",
        ),
      ),
    );
    child.on("close", (status) => resolve({ status: status ?? 128, output: output.toString() }));
  });
}

async function withoutSecrets(report: string): Promise<Buffer> {
  const found = await secretsIn("output.txt", Buffer.from(report), "");
  if (found.length === 0) return Buffer.from(report);
  // A secret may run over several lines, so all from the first one on is left out.
  const first = Math.min(...found.map(({ line }) => line ?? 1));
  return Buffer.from(
    [
      ...report.split("\n").slice(0, first - 1),
      "[The rest is left out, because it may hold a secret.]\n",
    ].join("\n"),
  );
}

export function evaluate(
  name: string,
  command: readonly string[],
  options: EvalOptions = {},
): Promise<Verdict> {
  return inRepo(options, async (repo) => {
    const { run, stage = DEFAULT } = await placeOf(repo, options);
    checkName("gate", name);
    checkName("run", run);
    // Output holds times and the like, so "the same content" is the same files under the same command.
    const subject = await withPreview(repo, async (preview) => {
      const live = await preview.capture();
      // Compared with nothing rather than with HEAD, so that committing the files is no change.
      return digestOf([command, await projectChanges(preview.repo, await stateOfCommit(repo, null), live)]);
    });
    const { status, output } = await runCheck(repo, command, options.onOutput);
    if (status === 0) return { exitCode: Exit.passed, gates: [], problems: [] };
    const content = await withoutSecrets(
      `$ ${command.map(shellWord).join(" ")}\n${output}\n[exit status ${status}]\n`,
    );
    const found = await ensureGate(repo, {
      run,
      stage,
      name,
      reason: "EvalFailed",
      trigger: `eval ${name}`,
      subject,
      submissions: [{ label: "output", content }],
    });
    const gate = await statusOf(repo, found, false);
    return { exitCode: exitOf(gate), gates: [gate], problems: [`The check failed with status ${status}`] };
  });
}
