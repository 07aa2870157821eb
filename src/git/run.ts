// The one place where git is started for local work.
import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { CheckpointError, diskFullError, messageOf, readOnlyError } from "../errors.js";
import { splitNul } from "../os/bytes.js";
import { shareLocksWith } from "../os/lock.js";
import { HAS_PROCESS_GROUPS, type Environment } from "../os/platform.js";
import { kept } from "./kept.js";

export interface GitOptions {
  /** A list is given one item to a line. */
  input?: Buffer | string | readonly string[];
  env?: Environment;
  /** `key=value` settings for this call. */
  config?: readonly string[];
  /** Exit codes besides 0 that are answers, not failures. */
  accept?: readonly number[] | "any";
  /** Runs outside our process group, so that Ctrl-C cannot leave git's own lock files behind. */
  shielded?: boolean;
  /** For a shielded process that stays after its job. The caller shares its locks with it, job by job. */
  outlastsLocks?: boolean;
}

export interface GitOutput {
  stdout: Buffer;
  stderr: string;
  status: number;
}

/** A git process that has started and waits for its input. */
export interface PendingGit {
  finish(input?: Buffer | string): Promise<GitOutput>;
}

export class GitError extends CheckpointError {
  readonly stderr: string;

  constructor(command: string, stderr: string) {
    const cause = stderr
      .trim()
      .replace(/^(fatal|error): /gm, "")
      .split("\n")
      .slice(-3)
      .join("; ");
    super("git-failed", `git ${command} failed: ${cause || "it gave no reason"}`, "mend that and try again");
    this.stderr = stderr;
  }
}

export function failureOf(command: string, stderr: string): CheckpointError {
  const error = new GitError(command, stderr);
  // Git gives no cause when it could create a file or a ref's lock, but not write to it.
  const full =
    /No space left|Disk quota|Out of diskspace|unable to write file [^:]*$|couldn't write '.*\.lock'$/m;
  if (full.test(stderr)) return diskFullError(error.message, error);
  if (/not a git repository: /.test(stderr) && command !== "rev-parse" && command !== "config")
    return new CheckpointError(
      "git-failed",
      error.message,
      "if .git is damaged, `git checkpoint recover` rebuilds it from the backup",
      error,
    );
  const [, unfetched] = /could not fetch (\w+) from promisor remote/.exec(stderr) ?? [];
  if (unfetched)
    return new CheckpointError(
      "missing-object",
      `object ${unfetched} has not been downloaded into this partial clone`,
      "have git fetch the files first, for example with `git diff --stat <commit>`",
      error,
    );
  // Git does not say why it could not make a folder for a ref, or write a reftable, its settings or a stash entry.
  if (
    /unable to create directory for (?!.*: )|reftable: .*I\/O error|failed to write new configuration file|Cannot update refs\/stash/.test(
      stderr,
    )
  )
    return new CheckpointError(
      "read-only",
      `cannot write here, it is read-only or the disk is full: ${error.message}`,
      "check the permissions and the free space, and try again",
      error,
    );
  const denied =
    /Read-only file system|insufficient permission|[Uu]nable to (create|write|append).*Permission denied/;
  return denied.test(stderr) ? readOnlyError(error.message, error) : error;
}

export class Git {
  constructor(
    readonly binary: string,
    readonly cwd: string,
    readonly env: Environment,
    readonly config: readonly string[] = [],
  ) {}

  /** The same git, with more variables or settings on every call. */
  with({ env, config = [] }: Pick<GitOptions, "env" | "config">): Git {
    return new Git(this.binary, this.cwd, { ...this.env, ...env }, [...this.config, ...config]);
  }

  /** The first of `args` may be several fixed words, such as `rev-list --first-parent`. */
  private argumentsFor([words = "", ...args]: readonly string[], { config = [] }: GitOptions): string[] {
    return [
      ...[...this.config, ...config].flatMap((setting) => ["-c", setting]),
      ...words.split(" "),
      ...args,
    ];
  }

  spawn(args: readonly string[], options: GitOptions = {}): ChildProcessWithoutNullStreams {
    const child = spawn(this.binary, this.argumentsFor(args, options), {
      cwd: this.cwd,
      env: options.env ? { ...this.env, ...options.env } : this.env,
      detached: options.shielded === true && HAS_PROCESS_GROUPS,
      windowsHide: true,
    });
    if (options.shielded && !options.outlastsLocks && child.pid) child.on("exit", shareLocksWith(child.pid));
    // Git may exit before it has read everything. Its exit status tells the real story.
    child.stdin.on("error", () => {});
    return child;
  }

  private startChild(args: readonly string[], options: GitOptions): PendingGit["finish"] {
    const child = this.spawn(args, options);
    const out: Buffer[] = [];
    const err: Buffer[] = [];
    child.stdout.on("data", (chunk: Buffer) => out.push(chunk));
    child.stderr.on("data", (chunk: Buffer) => err.push(chunk));
    const exit = new Promise<number>((resolve) => {
      child.on("error", (error) => err.push(Buffer.from(messageOf(error))));
      child.on("close", (status) => resolve(status ?? 128));
    });
    return async (input) => {
      child.stdin.end(input);
      const status = await exit;
      return { stdout: Buffer.concat(out), stderr: Buffer.concat(err).toString(), status };
    };
  }

  start(args: readonly string[], options: GitOptions = {}): PendingGit {
    const { shells } = kept;
    const run: PendingGit["finish"] = shells
      ? (input) =>
          shells.run({
            words: [this.binary, ...this.argumentsFor(args, options)],
            cwd: this.cwd,
            env: { ...this.env, ...options.env },
            input,
            sharesLocks: options.shielded,
          }) ?? this.startChild(args, options)(input)
      : this.startChild(args, options);
    return {
      async finish(input?: Buffer | string): Promise<GitOutput> {
        const output = await run(input);
        if (output.status !== 0 && options.accept !== "any" && !options.accept?.includes(output.status))
          throw failureOf(args[0]!.split(" ")[0]!, output.stderr);
        return output;
      },
    };
  }

  run(args: readonly string[], { input, ...options }: GitOptions = {}): Promise<GitOutput> {
    const isList = typeof input === "object" && !Buffer.isBuffer(input);
    return this.start(args, options).finish(isList ? input.map((line) => `${line}\n`).join("") : input);
  }

  /** For a command that answers by its exit code. */
  async succeeds(args: readonly string[], options: GitOptions = {}): Promise<boolean> {
    return (await this.run(args, { accept: [1], ...options })).status === 0;
  }

  /** The output of a command with `-z`. */
  async fields(args: readonly string[], options: GitOptions = {}): Promise<string[]> {
    return splitNul((await this.run(args, options)).stdout);
  }

  async lines(args: readonly string[], options: GitOptions = {}): Promise<string[]> {
    const text = (await this.run(args, options)).stdout.toString();
    return text === "" ? [] : text.replace(/\n$/, "").split("\n");
  }
}
