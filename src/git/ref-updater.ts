// Starts `git update-ref --stdin`. A server uses one such process for many snapshots.
import { messageOf } from "../errors.js";
import { shareLocksWith } from "../os/lock.js";
import { kept } from "./kept.js";
import type { Repo } from "./repo.js";
import type { GitOutput, PendingGit } from "./run.js";

const COMMAND = ["update-ref -m", "git checkpoint", "--stdin"];

export const commitsIn = (output: Buffer | string): number => String(output).split("commit: ok\n").length - 1;

function runKept({ git }: Repo, key: string, script: string): Promise<GitOutput> {
  const child = kept.processes!.take(key) ?? git.spawn(COMMAND, { shielded: true, outlastsLocks: true });
  const stopSharing = child.pid ? shareLocksWith(child.pid) : undefined;
  const transactions = script.match(/^commit$/gm)!.length;
  let [stdout, stderr] = ["", ""];
  return new Promise((resolve) => {
    const end = (status: number): void => {
      listen("off");
      stopSharing?.();
      kept.processes!.put(key, child);
      resolve({ stdout: Buffer.from(stdout), stderr, status });
    };
    const onOutput = (chunk: Buffer): unknown =>
      commitsIn((stdout += String(chunk))) === transactions && end(0);
    const onComplaint = (cause: Buffer | Error): unknown =>
      (stderr += cause instanceof Error ? messageOf(cause) : String(cause));
    const onClose = (): void => end(128);
    const listen = (how: "on" | "off"): void => {
      child.stdout[how]("data", onOutput);
      child.stderr[how]("data", onComplaint);
      child[how]("error", onComplaint)[how]("close", onClose);
    };
    listen("on");
    child.stdin.write(script);
  });
}

/** Git reads the clock only once, so a kept process moves only refs whose reflogs nobody reads. */
export function startUpdate(repo: Repo, refs: readonly string[]): PendingGit {
  const key =
    refs.length > 0 && refs.every((ref) => ref.startsWith("refs/checkpoint")) && repo.objects.stateKey();
  if (!key) return repo.git.start(COMMAND, { shielded: true, accept: [128] });
  return {
    finish: (script) =>
      script
        ? runKept(repo, `update-ref ${key}`, String(script))
        : Promise.resolve({ stdout: Buffer.alloc(0), stderr: "", status: 0 }),
  };
}
