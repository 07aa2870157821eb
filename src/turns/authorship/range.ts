// The turns behind a range of commits.
import { CheckpointError, usageError } from "../../errors.js";
import type { Commit, CommitId } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { compareText } from "../../os/paths.js";
import { groupBy, remembered } from "../../text/maps.js";
import type { Authorship, KnownTurn } from "./authorship.js";
import type { ChangedLines } from "./changed-lines.js";
import type { MadeHere } from "./made-here.js";
import { saysSomething } from "./matching.js";
import { OUTSIDE } from "./record.js";

export interface TurnBehind extends KnownTurn {
  commits: string[];
  paths: string[];
}

export interface WorkBehind {
  /** Oldest first. */
  turns: TurnBehind[];
  /** The files with lines that a person or another program wrote, and those with lines of which that is not known. */
  byHand: string[];
  unknown: string[];
}

/** Reads `<from>..[<to>]`. An empty end is HEAD. */
export async function resolveRange(
  repo: Repo,
  typed: string,
): Promise<{ from: CommitId; to: CommitId; hasEnd: boolean }> {
  const [, from, to] = /^(.*?)\.\.\.?(.*)$/.exec(typed) ?? [];
  if (from === undefined)
    throw usageError(
      `"${typed}" is not a range of commits`,
      "write <from>..<to>, such as main..HEAD; paths go after --",
    );
  const resolve = async (name: string): Promise<CommitId> => {
    const oid = await repo.objects.idOf(`${name || "HEAD"}^{commit}`);
    if (oid) return oid;
    throw new CheckpointError(
      "unknown-point",
      `no commit matches "${name || "HEAD"}"`,
      "name a branch, a tag or a hash; `git fetch` brings a remote's",
    );
  };
  return { from: await resolve(from), to: await resolve(to!), hasEnd: to !== "" };
}

export const commitsInRange = async (repo: Repo, from: string, to: string): Promise<Commit[]> =>
  repo.objects.commits(
    await repo.git.lines(["rev-list --reverse --topo-order --no-merges", to, `^${from}`, "--"]),
  );

/**
 * `commits` are oldest first, and `uncommitted` follows them. With `result`, the change from the first to the last, only
 * what is left in that counts.
 */
export async function workBehind(
  authorship: Authorship,
  commits: readonly Commit[],
  uncommitted?: MadeHere,
  result?: readonly ChangedLines[],
): Promise<WorkBehind> {
  const found = new Map<string | undefined, { commits: Set<string>; paths: Set<string> }>();
  const left =
    result &&
    new Map(result.map((file) => [file.path, { file, hashes: groupBy(file.added, ({ hash }) => hash) }]));
  const newPaths = new Map<string, string>();
  const all = [...commits, ...(uncommitted ? [uncommitted.commit] : [])];
  for (const [at, commit] of all.toReversed().entries()) {
    authorship.repo.progress(`Reading commits (${at} of ${all.length})`);
    const made = commit === uncommitted?.commit ? uncommitted : undefined;
    for (const file of await authorship.linesOf(commit)) {
      const path = newPaths.get(file.path) ?? file.path;
      if (file.renamedFrom !== undefined) newPaths.set(file.renamedFrom, path);
      const end = left?.get(path);
      if (left && !end) continue;
      const { authors, removers } = await authorship.ofFile(commit, file.path, made);
      const meant = file.added.some(({ text }) => saysSomething(text))
        ? file.added.filter(({ text }) => saysSomething(text))
        : file.added;
      const writers = meant
        .filter(({ hash }) => !end || end.hashes.get(hash)?.pop())
        .map(({ line }) => authors.get(line));
      const isUnexplained = file.added.length === 0 && removers.length === 0;
      for (const author of new Set([...writers, ...removers, ...(isUnexplained ? [undefined] : [])])) {
        const entry = remembered(found, author, () => ({
          commits: new Set<string>(),
          paths: new Set<string>(),
        }));
        entry.paths.add(path);
        if (!made) entry.commits.add(commit.oid);
      }
    }
  }
  const turns: TurnBehind[] = [];
  for (const [author, { commits: own, paths }] of [...found].reverse()) {
    const turn = author === undefined || author === OUTSIDE ? undefined : await authorship.turnOf(author);
    if (turn) turns.push({ ...turn, commits: [...own].reverse(), paths: [...paths].sort() });
  }
  const pathsBy = (author: string | undefined): string[] => [...(found.get(author)?.paths ?? [])].sort();
  return {
    turns: turns.sort((a, b) => compareText(a.time, b.time)),
    byHand: pathsBy(OUTSIDE),
    unknown: pathsBy(undefined),
  };
}

/** A turn as a command's JSON has it. */
export interface ListedTurn extends Pick<
  TurnBehind,
  "id" | "agent" | "model" | "time" | "commits" | "paths"
> {
  /** The id under which `log` lists it. Null once it is pruned. */
  snapshot: string | null;
  prompt: string | null;
  reply: string | null;
}

export const listedTurn = ({
  id,
  snapshot,
  agent,
  model,
  time,
  prompt,
  reply,
  commits,
  paths,
}: TurnBehind): ListedTurn => ({
  id,
  snapshot: snapshot ?? null,
  agent,
  model,
  time,
  prompt: prompt ?? null,
  reply: reply ?? null,
  commits,
  paths,
});
