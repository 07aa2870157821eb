// Runs programs through shells that stay open. Starting one from Node means copying Node's page tables, which in a
// long-lived process takes longer than most git commands. Not for Windows.
import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import type { Readable } from "node:stream";
import { shellWord } from "../text/words.js";
import { IdleProcesses } from "./idle-processes.js";
import { shareLocksWith } from "./lock.js";
import type { Environment } from "./platform.js";

export interface Command {
  words: readonly string[];
  cwd: string;
  env: Environment;
  input: Buffer | string | undefined;
  /** Our locks stay held until it has ended, even if this process is killed. */
  sharesLocks: boolean | undefined;
}

export interface Output {
  stdout: Buffer;
  stderr: string;
  status: number;
}

/** Input is spelt out in the command line. */
const MAX_INPUT_BYTES = 16_384;

const printing = (input: Buffer | string): string =>
  `printf '${Buffer.from(input)
    .toString("latin1")
    .replace(/[^\w /.]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`)}'`;

/** Resolves to all that a stream gives before `mark`, and to the status that follows it. */
function readUpTo(stream: Readable, mark: string): Promise<[bytes: Buffer, status: number]> {
  const chunks: Buffer[] = [];
  const length = mark.length + 3;
  let tail = "";
  return new Promise((resolve) => {
    const finish = (dropped: number, status: number): void => {
      stream.off("data", onData).off("close", onClose);
      const bytes = Buffer.concat(chunks);
      resolve([bytes.subarray(0, bytes.length - dropped), status]);
    };
    const onClose = (): void => finish(0, 128);
    const onData = (chunk: Buffer): void => {
      chunks.push(chunk);
      tail += chunk.toString("latin1");
      const at = tail.indexOf(mark);
      if (at === -1) tail = tail.slice(-length);
      else if (tail.length >= at + length)
        finish(tail.length - at, Number(tail.slice(at + mark.length, at + length)));
    };
    if (stream.destroyed) onClose();
    else stream.on("data", onData).on("close", onClose);
  });
}

export class Shells {
  private readonly idle = new IdleProcesses();
  private readonly mark = crypto.randomUUID();

  /** `env` is what the shells start with. A command line holds only what differs from it. */
  constructor(private readonly env: Environment) {}

  private lineFor({ words, cwd, env, input }: Command): string | undefined {
    const changed = Object.keys({ ...this.env, ...env }).filter((name) => env[name] !== this.env[name]);
    if (changed.some((name) => !/^[a-z_]\w*$/i.test(name)) || (input?.length ?? 0) > MAX_INPUT_BYTES)
      return undefined;
    const steps = [
      `cd -P ${shellWord(cwd)}`,
      ...changed.map((name) =>
        env[name] === undefined ? `unset ${name}` : `export ${name}=${shellWord(env[name])}`,
      ),
      `exec ${words.map(shellWord).join(" ")}`,
    ].join(" && ");
    const run = input?.length ? `${printing(input)} 2>/dev/null | (${steps})` : `(${steps}) </dev/null`;
    const line = `${run}; printf '%s%03d' ${this.mark} $?; printf '%s000' ${this.mark} >&2\n`;
    return line.includes("\0") ? undefined : line;
  }

  private open(): ChildProcessWithoutNullStreams {
    // In a group of its own, Ctrl-C cannot make git leave its lock files behind. It ends when its input does.
    const shell = spawn("/bin/sh", [], { cwd: "/", env: this.env, detached: true });
    shell.on("error", () => {}).stdin.on("error", () => {});
    return shell;
  }

  /** Nothing if the command cannot be written as a line for a shell. */
  run(command: Command): Promise<Output> | undefined {
    const line = this.lineFor(command);
    if (line === undefined) return undefined;
    const shell = this.idle.take("") ?? this.open();
    const stopSharing = command.sharesLocks && shell.pid ? shareLocksWith(shell.pid) : undefined;
    shell.stdin.write(line);
    const outputs = [readUpTo(shell.stdout, this.mark), readUpTo(shell.stderr, this.mark)] as const;
    return Promise.all(outputs).then(([[stdout, status], [stderr]]) => {
      stopSharing?.();
      this.idle.put("", shell);
      return { stdout, stderr: stderr.toString(), status };
    });
  }
}
