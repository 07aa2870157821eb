// The one place where git is started to talk to a remote. It runs in the user's own environment, so that
// their hooks, credential helpers and SSH settings apply.
import { CheckpointError, messageOf } from "../errors.js";
import type { Repo } from "../git/repo.js";
import { failureOf, GitError } from "../git/run.js";
import { remoteLock } from "../git/side-paths.js";
import { withLock } from "../os/lock.js";

/** Long enough to type a passphrase, or for a pre-push hook to run tests without a word. */
const SILENCE_MS = 10 * 60_000;
const PROGRESS_LINE =
  /^(remote: )?(\w+ing (objects|deltas)|Total \d|Delta compression)|^(hint:|To |From |Done$)/;

export class TransportError extends CheckpointError {
  constructor(
    remote: string,
    verb: string,
    readonly output: string,
  ) {
    const lines = output.split(/[\r\n]+/).map((line) => line.trim().replace(/^(fatal|error): /, ""));
    const cause = lines.filter((line) => line !== "" && !PROGRESS_LINE.test(line)).slice(-12);
    super(
      "remote-failed",
      `could not ${verb} ${remote}: ${cause.join("\n").replace(/(?<=:\/\/)[^/@\s]+@/g, "") || "git gave no reason"}`,
      `check the connection and your access with \`git ls-remote ${remote}\`, then try again; nothing here was lost`,
    );
  }
}

export interface Call {
  remote: string;
  /** Completes "could not … origin". */
  verb: string;
  args: string[];
  config?: string[];
}

export async function callRemote(repo: Repo, { remote, verb, args, config = [] }: Call): Promise<string> {
  const { simpleGit } = await import("simple-git");
  const env = Object.fromEntries(Object.entries(repo.env).filter(([, value]) => value !== undefined));
  // Either may be relative to a folder other than the top, where git is started.
  if (env.GIT_DIR || env.GIT_WORK_TREE)
    Object.assign(env, { GIT_DIR: repo.gitDir, GIT_WORK_TREE: repo.root });
  const git = simpleGit({
    baseDir: repo.root,
    config,
    // simple-git guards against untrusted settings and variables. These are the user's own, so they are allowed.
    allowEnvironment: Object.keys(env),
    allowConfig: ["*"],
    unsafe: { allowUnsafeConfigEnvCount: true, allowAbbreviatedOptions: true },
    timeout: { block: SILENCE_MS },
    progress: ({ stage, progress }) => repo.progress(`${remote}: ${stage} ${progress}%`),
    errors: (error, { exitCode, stdOut, stdErr }) =>
      exitCode === 0 || (error instanceof Error && "plugin" in error)
        ? error
        : Buffer.concat([...stdErr, ...stdOut, Buffer.from("\n")]),
  });
  repo.progress(`Contacting ${remote}`);
  try {
    return await git.env(env).raw(args);
  } catch (error) {
    const local = failureOf(args[0]!, messageOf(error));
    const isLocal = args[0] === "fetch" && !(local instanceof GitError);
    throw isLocal ? local : new TransportError(remote, verb, messageOf(error));
  }
}

/** Every ref that is at `address` now, with its value. */
export async function listRemote(repo: Repo, remote: string, address = remote): Promise<Map<string, string>> {
  const listing = await callRemote(repo, {
    remote,
    verb: "reach",
    args: ["ls-remote", "--refs", "--", address],
  });
  return new Map([...listing.matchAll(/^(\w+)\t(.+)$/gm)].map(([, oid, ref]) => [ref!, oid!]));
}

/**
 * Runs `job` with the lock on refs/checkpoint/remotes. It is taken before any other, so that a slow remote holds up
 * no save.
 */
export function withRemoteLock<T>(repo: Repo, job: () => Promise<T>): Promise<T> {
  const onWait = (): void => repo.progress("Waiting for another push or pull");
  return withLock(remoteLock(repo), { onWait }, job);
}
