// Finds out what git itself has done to the files since a snapshot: a switch, a pull, a merge and the like.
import { join } from "node:path";
import { sameEntry, type CommitId } from "../git/objects.js";
import { reflogOf } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import type { TreeChange } from "../git/trees.js";
import { readIfPresent, statIfPresent } from "../os/files.js";
import { keyedByPath } from "../os/paths.js";
import type { State } from "./files/state.js";
import type { GitMove } from "./format/activity.js";
import type { OpenCall } from "./open-calls.js";
import { seenRefsFile, STASH, stashEntries } from "./rollback/ref-changes.js";

type Position = Pick<State, "head" | "branch">;

/** By the start of a reflog entry. Any other entry is a commit of new work. */
const MOVES: [RegExp, string][] = [
  [/^checkout:/, "switch"],
  [/^pull\b/, "pull"],
  [/^(merge\b|commit \(merge\))/, "merge"],
  [/^rebase\b/, "rebase"],
  [/^(cherry-pick\b|commit \(cherry-pick\)|am\b)/, "cherry-pick"],
  [/^reset:/, "reset"],
];

/** How many commits with the same subject are compared with a message. */
const MOST_ALIKE = 20;

/** What a move brings was written elsewhere. A reset throws work away, so that is the doing of whoever ran it. */
export const bringsWork = ({ kind }: GitMove): boolean => kind !== "reset";

export const isUnderWay = (moves: readonly GitMove[] = []): boolean =>
  moves.some(({ isUnfinished }) => isUnfinished);

export const movesHead = ({ kind, isUnfinished }: GitMove): boolean =>
  !kind.endsWith("stash") && !isUnfinished;

export const describeBranch = (branch: string | null): string => branch ?? "a detached HEAD";

/** Such as `a pull and a rebase`. */
export function describeMoves(moves: readonly GitMove[]): string {
  const words: Record<string, string> = { switch: "a branch switch", unstash: "a stash entry put back" };
  return [...new Set(moves.filter(bringsWork).map(({ kind }) => words[kind] ?? `a ${kind}`))].join(" and ");
}

/** Without a reflog, only the commits themselves tell. */
async function guessMove(
  repo: Repo,
  then: Position,
  to: CommitId,
  branch: string | null,
): Promise<GitMove[]> {
  const from = then.head === null ? undefined : await repo.objects.idOf(then.head);
  if (then.branch !== branch) return [{ kind: "switch", from, to }];
  const counted = async (...more: string[]): Promise<string> =>
    (
      await repo.git.lines(["rev-list --count", to, "--not", ...(from ? [from] : []), ...more, "--"], {
        accept: [128],
      })
    ).join();
  return (await counted()) === (await counted("--remotes")) ? [] : [{ kind: "pull", from, to }];
}

/** The moves of HEAD, oldest first. A run of entries of one kind, as a rebase leaves, is one move. */
export async function movesOfHead(
  repo: Repo,
  then: Position,
  { head, branch }: Position,
): Promise<GitMove[]> {
  if (head === null || head === then.head) return [];
  const all = await reflogOf(repo, "HEAD", "-n1000");
  // HEAD may have moved on since.
  const entries = all.slice(
    Math.max(
      0,
      all.findIndex(([oid]) => oid === head),
    ),
  );
  const count = then.head === null ? entries.length : entries.findIndex(([oid]) => oid === then.head);
  if (count === -1 || entries[0]?.[0] !== head) return guessMove(repo, then, head, branch);
  const moves: GitMove[] = [];
  for (let at = count - 1; at >= 0; at--) {
    const [[to, subject], from, last] = [entries[at]!, entries[at + 1]?.[0], moves.at(-1)];
    const kind = MOVES.find(([start]) => start.test(subject))?.[1];
    if (kind !== undefined && last?.kind === kind && last.to === from) last.to = to;
    else if (kind !== undefined) moves.push({ kind, from, to });
  }
  return moves.filter(({ from, to }) => from !== to);
}

/** The git operation that is under way, if any, with the commit that it is bringing in. */
export async function gitOperationInProgress(
  repo: Repo,
): Promise<{ kind: string; commit: CommitId | undefined } | undefined> {
  const has = (file: string): boolean => statIfPresent(join(repo.gitDir, file)) !== undefined;
  if (has("rebase-merge") || has("rebase-apply"))
    return { kind: "rebase", commit: await repo.objects.idOf("REBASE_HEAD") };
  const heads = Object.entries({
    merge: "MERGE_HEAD",
    "cherry-pick": "CHERRY_PICK_HEAD",
    revert: "REVERT_HEAD",
  });
  const found = await Promise.all(
    heads.map(async ([kind, ref]) => ({ kind, commit: await repo.objects.idOf(ref) })),
  );
  return found.find(({ commit }) => commit);
}

/** `git cherry-pick --no-commit` leaves only the message of the last commit that it has picked. */
async function pickedWithoutCommit(repo: Repo, { head, details }: State): Promise<CommitId | undefined> {
  const message = readIfPresent(join(repo.gitDir, "MERGE_MSG"))?.toString().trim();
  if (!message || head === null || details.staged.length === 0) return undefined;
  const alike = await repo.git.lines(
    [
      `rev-list --fixed-strings -n${MOST_ALIKE}`,
      `--grep=${message.split("\n")[0]!}`,
      ...["--branches", "--remotes", "--tags", "--reflog", `^${head}`, "--"],
    ],
    { accept: [128] },
  );
  return (await repo.objects.commits(alike)).find((commit) => message.startsWith(commit.message.trim()))?.oid;
}

/**
 * `git merge --squash` leaves only its message, which starts with the commit that it has merged. A stash entry that comes
 * back with conflicts leaves only those.
 */
async function unfinishedMove(repo: Repo, state: State): Promise<GitMove[]> {
  const { head, details } = state;
  const operation = await gitOperationInProgress(repo);
  const squashed = /^commit (\w+)$/m.exec(String(readIfPresent(join(repo.gitDir, "SQUASH_MSG"))))?.[1];
  const picked = operation || squashed ? undefined : await pickedWithoutCommit(repo, state);
  if (picked) return [{ kind: "cherry-pick", to: picked, isUnfinished: true }];
  const isMerging = squashed !== undefined || details.staged.some(({ stage }) => stage);
  const kind = operation ? operation.kind : isMerging && "merge";
  const to = operation?.commit ?? (squashed && (await repo.objects.idOf(squashed))) ?? head;
  return kind && kind !== "revert" && to ? [{ kind, to, isUnfinished: true }] : [];
}

/** The stash entries whose files have all come back. One that is still there counts only if a call says that it applied one. */
async function unstashed(repo: Repo, then: State, now: State, wasAsked: boolean): Promise<GitMove[]> {
  const { objects } = repo;
  const seen = Object.keys(seenRefsFile.read(repo)?.stash ?? {});
  if (seen.length === 0 || (!wasAsked && (await objects.idOf(STASH)) === seen[0])) return [];
  const left = new Set(wasAsked ? [] : (await stashEntries(repo)).map(([oid]) => oid));
  const changed = keyedByPath(await objects.diff(then.tree, now.tree));
  const committed = await objects.treeOf(now.head);
  for (const entry of await objects.commits(seen.filter((oid) => !left.has(oid)))) {
    const [from, , untracked = null] = entry.parents;
    const stashed = [
      ...(await objects.diff(await objects.treeOf(from ?? null), entry.tree)),
      ...(await objects.diff(undefined, await objects.treeOf(untracked))),
    ];
    const isBack = async ({ path, after }: TreeChange): Promise<boolean> => {
      const file = await objects.fileAt(now.tree, path);
      return (
        sameEntry(file, after) ||
        (changed.has(path) && !sameEntry(file, await objects.fileAt(committed, path)))
      );
    };
    if (
      stashed.some(({ path }) => changed.has(path)) &&
      (await Promise.all(stashed.map(isBack))).every(Boolean)
    )
      return [{ kind: "unstash", from, to: entry.oid }];
  }
  return [];
}

/** What the snapshot of `now` has to record. `calls` are those that are open. */
export async function movesBetween(
  repo: Repo,
  then: State,
  now: State,
  calls: readonly OpenCall[],
): Promise<GitMove[] | undefined> {
  const wasAsked = calls.some(({ effects }) => effects?.appliesStash);
  const moves = await Promise.all([
    movesOfHead(repo, then, now),
    unstashed(repo, then, now, wasAsked),
    unfinishedMove(repo, now),
  ]);
  return moves.flat().length > 0 ? moves.flat() : undefined;
}

/** Names the branch switch or pull that lies between two positions, if there is one. */
export async function crossing(repo: Repo, then: Position, now: Position): Promise<string | undefined> {
  if (then.branch !== now.branch)
    return `a branch switch, from ${describeBranch(then.branch)} to ${describeBranch(now.branch)}`;
  const moves = await movesOfHead(repo, then, now);
  return describeMoves(moves.filter(({ kind }) => kind !== "switch" || now.branch === null)) || undefined;
}
