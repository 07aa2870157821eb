// Detects a branch switch or a pull between two snapshots. Undo stops there, because it would take those changes
// back too.
import type { Repo } from "../../git/repo.js";
import type { State } from "../files/state.js";

type Position = Pick<State, "head" | "branch">;

export const describeBranch = (branch: string | null): string => branch ?? "a detached HEAD";

/** The reflog's subjects since HEAD was last at `commit`, or nothing if it does not reach that far. */
async function movesSince(repo: Repo, commit: string | null): Promise<string[] | undefined> {
  const args = [
    "log --walk-reflogs --no-show-signature --no-color",
    "--format=%H %gs",
    "-n1000",
    "HEAD",
    "--",
  ];
  const entries = await repo.git.lines(args, { accept: [128] });
  const end = commit === null ? entries.length : entries.findIndex((entry) => entry.startsWith(commit));
  return end === -1 ? undefined : entries.slice(0, end).map((entry) => entry.slice(entry.indexOf(" ") + 1));
}

async function gainedRemoteCommits(repo: Repo, from: string, to: string): Promise<boolean> {
  const counted = (...more: string[]): Promise<string[]> =>
    repo.git.lines(["rev-list --count", to, "--not", from, ...more, "--"]);
  return (await counted())[0] !== (await counted("--remotes"))[0];
}

/** Names the branch switch or pull that lies between two positions, if there is one. */
export async function crossing(repo: Repo, then: Position, now: Position): Promise<string | undefined> {
  if (then.branch !== now.branch)
    return `a branch switch, from ${describeBranch(then.branch)} to ${describeBranch(now.branch)}`;
  if (then.head === now.head || now.head === null) return undefined;
  const moves = await movesSince(repo, then.head);
  if (!moves)
    return then.head && (await gainedRemoteCommits(repo, then.head, now.head)) ? "a pull" : undefined;
  const foreign = now.branch === null ? /^(pull|merge|rebase|checkout)\b/ : /^(pull|merge|rebase)\b/;
  const verb = moves.map((move) => foreign.exec(move)?.[1]).find(Boolean);
  return verb && `a ${verb}`;
}
