// Runs the command of `gate eval`, and keeps its output for a gate to pin.
import { CheckpointError, reasonOf } from "../errors.js";
import type { Repo } from "../git/repo.js";
import { secretsIn } from "../secrets/scan.js";
import { startProgram } from "../os/start-program.js";

/** The end of the output is where a check says what failed. */
const KEPT_BYTES = 2 ** 20;

export function runCheck(
  repo: Repo,
  [program = "", ...args]: readonly string[],
  onOutput: ((chunk: Buffer) => void) | undefined,
): Promise<{ status: number; output: string }> {
  return new Promise((resolve, reject) => {
    const child = startProgram(program, args, {
      cwd: repo.cwd,
      env: repo.env,
      stdio: ["ignore", "pipe", "pipe"],
      windowsHide: true,
    });
    let output = Buffer.alloc(0);
    for (const stream of [child.stdout!, child.stderr!]) {
      stream.on("data", (chunk: Buffer) => {
        onOutput?.(chunk);
        output = Buffer.concat([output, chunk]).subarray(-KEPT_BYTES);
      });
    }
    child.on("error", (error) =>
      reject(
        new CheckpointError(
          "cannot-run",
          `cannot run ${program}: ${reasonOf(error)}`,
          "check the command after --",
        ),
      ),
    );
    child.on("close", (status) => resolve({ status: status ?? 128, output: output.toString() }));
  });
}

export async function withoutSecrets(report: string): Promise<Buffer> {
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
