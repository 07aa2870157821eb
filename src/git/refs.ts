import { rmSync } from "node:fs";
import { join } from "node:path";
import { CheckpointError } from "../errors.js";
import { readIfPresent, statIfPresent } from "../os/files.js";
import { pause } from "../os/lock.js";
import type { Discovery } from "./discovery.js";
import { emptyTree, type CommitId } from "./objects.js";
import { commitsIn, startUpdate } from "./ref-updater.js";
import type { Repo } from "./repo.js";
import { failureOf, GitError, type PendingGit } from "./run.js";
import type { ObjectWriter } from "./writer.js";

/**
 * One ref update, made only if the ref still has the value `from`. `undefined` stands for a ref that does not
 * exist.
 */
export interface RefMove {
  ref: string;
  from: string | undefined;
  to: string | undefined;
}

export interface Head {
  /** Null before the first commit. */
  commit: CommitId | null;
  tree: string;
  /** Null when HEAD is detached. */
  branch: string | null;
}

/** Git holds a ref's lock for milliseconds; one this old was left by a killed process. */
const ABANDONED_AFTER_MS = 3000;
const PATIENCE_MS = 10_000;

export async function currentBranch(repo: Repo): Promise<string | null> {
  let target = readIfPresent(join(repo.gitDir, "HEAD"))
    ?.toString()
    .trim()
    .replace(/^ref: /, "");
  // With reftable, the file only holds a placeholder.
  if (target === undefined || target === "refs/heads/.invalid") {
    [target] = await repo.git.lines(["symbolic-ref -q HEAD"], { accept: [1] });
  }
  return target?.startsWith("refs/heads/") ? target.slice("refs/heads/".length) : null;
}

export async function readHead(repo: Repo): Promise<Head> {
  const [commit, branch] = await Promise.all([repo.objects.commit("HEAD"), currentBranch(repo)]);
  return { commit: commit?.oid ?? null, tree: commit?.tree ?? emptyTree(repo.hash), branch };
}

/** Maps each ref that matches a pattern to its value. */
export async function listRefs(repo: Repo, ...patterns: string[]): Promise<Map<string, string>> {
  const lines = await repo.git.lines(["for-each-ref", "--format=%(refname) %(objectname)", ...patterns]);
  return new Map(lines.map((line) => line.split(" ") as [string, string]));
}

export async function isAncestor(repo: Repo, older: CommitId, newer: CommitId): Promise<boolean> {
  return older === newer || (await repo.git.succeeds(["merge-base --is-ancestor", older, newer]));
}

function script(repo: Repo, moves: readonly RefMove[]): string {
  const none = emptyTree(repo.hash).replace(/./g, "0");
  const lines = moves.map(({ ref, from, to }) => `update ${ref} ${to ?? none} ${from ?? none}\n`);
  return `start\n${lines.join("")}commit\n`;
}

/** Clears a lock that a killed process left on one of our refs. The user's locks are never touched. */
function clearAbandonedLocks(repo: Repo, moves: readonly RefMove[]): void {
  for (const { ref } of moves.filter((move) => move.ref.startsWith("refs/checkpoint"))) {
    const file = join(repo.commonDir, `${ref}.lock`);
    const stats = statIfPresent(file);
    if (stats && Math.abs(Date.now() - stats.mtimeMs) > ABANDONED_AFTER_MS) rmSync(file, { force: true });
  }
}

async function refFailure(repo: Repo, error: GitError): Promise<CheckpointError> {
  const repair = "repair it with `git checkpoint doctor --fix`";
  // A ref whose commit is gone reads as absent, so git refuses to create it however often that is tried.
  const [, ref] = /'(refs\/checkpoint\S*)': reference already exists/.exec(error.stderr) ?? [];
  if (ref && (await repo.git.run(["cat-file -e", ref], { accept: [1, 128] })).status === 1)
    return new CheckpointError("damaged-ref", `${ref} points to a commit that is lost`, repair, error);
  if (/but expected|already exists/.test(error.stderr)) {
    return new CheckpointError(
      "ref-moved",
      error.message,
      "something else changed it meanwhile; try again",
      error,
    );
  }
  if (/reference broken|unable to resolve/.test(error.stderr)) {
    return new CheckpointError("damaged-ref", error.message, repair, error);
  }
  return error;
}

const withMovedRefs = new WeakSet<Discovery>();

/** Whether this opening of the repository has moved any ref. */
export const hasMovedRefs = (repo: Repo): boolean => withMovedRefs.has(repo.discovery);

/** Stores the writer's objects, then applies each transaction in turn, wholly or not at all. */
export async function moveRefs(writer: ObjectWriter, ...transactions: (readonly RefMove[])[]): Promise<void> {
  const { repo } = writer;
  const start = (): PendingGit =>
    startUpdate(
      repo,
      transactions.flat().map(({ ref }) => ref),
    );
  withMovedRefs.add(repo.discovery);
  const stored = writer.flush();
  let git = start();
  await stored.catch(async (error: unknown) => {
    await git.finish();
    throw error;
  });
  let pending = transactions.filter((moves) => moves.length > 0);
  for (const deadline = Date.now() + PATIENCE_MS; ; git = start()) {
    const { status, stdout, stderr } = await git.finish(pending.map((moves) => script(repo, moves)).join(""));
    if (status === 0) return;
    pending = pending.slice(commitsIn(stdout));
    const locked = /\.lock': File exists|cannot lock references|data is locked/.test(stderr);
    if (!locked || Date.now() > deadline) {
      const error = failureOf("update-ref", stderr);
      throw error instanceof GitError ? await refFailure(repo, error) : error;
    }
    clearAbandonedLocks(repo, pending.flat());
    await pause(100);
  }
}

export const remotesOf = (repo: Repo): Promise<string[]> => repo.git.lines(["remote"]);

/** Each entry's commit and message, newest first. */
export async function reflogOf(
  repo: Repo,
  ref: string,
  ...flags: string[]
): Promise<[oid: CommitId, message: string][]> {
  const args = ["log --walk-reflogs --no-show-signature --no-color", "--format=%H %gs", ...flags, ref, "--"];
  const lines = await repo.git.lines(args, { accept: [128] });
  return lines.map((line) => [line.slice(0, line.indexOf(" ")), line.slice(line.indexOf(" ") + 1)]);
}

/** The refs of the project's default branch that exist here: the remote's first, and then the local one. */
export async function defaultBranches(repo: Repo): Promise<string[]> {
  const heads = await repo.git.lines(["for-each-ref --format=%(symref)", "refs/remotes/*/HEAD"]);
  const named = heads
    .filter(Boolean)
    .sort((a, b) => Number(b.includes("/origin/")) - Number(a.includes("/origin/")))[0];
  const names = named
    ? [named.replace(/^refs\/remotes\/[^/]+\//, "")]
    : [...(await repo.git.lines(["config --get init.defaultBranch"], { accept: [1] })), "main", "master"];
  for (const name of names) {
    const refs = [...(await listRefs(repo, `refs/remotes/*/${name}`, `refs/heads/${name}`)).keys()];
    if (refs.length > 0)
      return [
        ...new Set([named ?? [], refs.filter((ref) => ref.includes("/origin/")), refs.reverse()].flat()),
      ];
  }
  return [];
}
