// `--index` and `--head`: the only code that writes the user's index or moves their branch.
import { join } from "node:path";
import { CheckpointError } from "../../errors.js";
import { joinNul } from "../../git/bytes.js";
import { statIfPresent } from "../../git/files.js";
import { coveredBy } from "../../git/paths.js";
import { moveRefs, type Head } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { diffTrees, fileAt } from "../../git/trees.js";
import type { ObjectWriter } from "../../git/writer.js";
import type { Live } from "../capture/capture.js";
import type { Staged } from "../details.js";
import { treeOfCommit, type State } from "../state.js";

/** For each path that changes, its new index entries. */
export type IndexPlan = Map<string, Staged[]>;

export interface HeadPlan {
  from: Pick<Head, "commit" | "branch">;
  to: Pick<Head, "commit" | "branch">;
  /** Where the branch `to.branch` points now. */
  branchWas: string | undefined;
}

async function indexReader(
  repo: Repo,
  state: State,
): Promise<{ tree: string; at(path: string): Promise<Staged[]> }> {
  const tree = await treeOfCommit(repo, state.head);
  const staged = new Map<string, Staged[]>();
  for (const entry of state.details.staged)
    staged.set(entry.path, [...(staged.get(entry.path) ?? []), entry]);
  const at = async (path: string): Promise<Staged[]> =>
    (staged.get(path) ?? [{ path, ...(await fileAt(repo.objects, tree, path)) }]).filter(
      (entry) => entry.oid,
    );
  return { tree, at };
}

const row = ({ mode, oid, stage, path }: Staged): string =>
  `${mode!.toString(8)} ${oid} ${stage ?? 0}\t${path}`;

export async function planIndex(
  repo: Repo,
  live: State,
  target: State,
  covers: (path: string) => boolean,
): Promise<IndexPlan> {
  const [now, then] = await Promise.all([indexReader(repo, live), indexReader(repo, target)]);
  const suspects = [
    ...(await diffTrees(repo.objects, now.tree, then.tree)),
    ...live.details.staged,
    ...target.details.staged,
  ];
  const describe = (entries: Staged[]): string =>
    entries.map((entry) => `${row(entry)} ${entry.intentToAdd}`).join();
  const plan: IndexPlan = new Map();
  for (const path of new Set(suspects.map((suspect) => suspect.path).filter(covers))) {
    const entries = await then.at(path);
    if (describe(entries) !== describe(await now.at(path))) plan.set(path, entries);
  }
  return plan;
}

export function checkIndexIsFree(repo: Repo): void {
  if (!statIfPresent(join(repo.gitDir, "index.lock"))) return;
  const hint = "wait for that git command; if none is running, delete index.lock in the .git folder";
  throw new CheckpointError("index-locked", "another git command is using the staging area", hint);
}

export async function applyIndex(repo: Repo, live: Live, plan: IndexPlan): Promise<void> {
  if (plan.size === 0) return;
  const feed = async (args: string[], records: string[]): Promise<void> => {
    if (records.length > 0) await repo.git.run(args, { input: joinNul(records), shielded: true });
  };
  const entries = [...plan.values()].flat();
  const none = live.tree.replace(/./g, "0");
  const removals = [...plan.keys()].map((path) => `0 ${none}\t${path}`);
  await feed(
    ["update-index", "-z", "--index-info"],
    [...removals, ...entries.filter((entry) => !entry.intentToAdd).map(row)],
  );
  const isOnDisk = ({ path }: Staged): boolean => statIfPresent(`${repo.root}/${path}`) !== undefined;
  const intended = entries.filter((entry) => entry.intentToAdd && isOnDisk(entry)).map(({ path }) => path);
  await feed(
    ["add", "--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul"],
    intended,
  );
  const sparse = new Set(live.scan.mirror.sparseAbsent);
  const leftOut = entries.filter(
    (entry) => !entry.stage && !entry.intentToAdd && coveredBy(entry.path, sparse) && !isOnDisk(entry),
  );
  await feed(
    ["update-index", "-z", "--skip-worktree", "--stdin"],
    leftOut.map(({ path }) => path),
  );
  // Without file times in the new entries, plumbing such as `git diff-files` would call them modified.
  await repo.git.run(["update-index", "-q", "--unmerged", "--refresh"], { accept: [1], shielded: true });
}

export async function applyHead(writer: ObjectWriter, { from, to, branchWas }: HeadPlan): Promise<void> {
  const { git } = writer.repo;
  const options = { shielded: true };
  if (to.branch === null) {
    await git.run(
      ["update-ref", "-m", "git checkpoint", "--no-deref", "HEAD", to.commit!, from.commit ?? ""],
      options,
    );
    return;
  }
  const ref = `refs/heads/${to.branch}`;
  if ((to.commit ?? undefined) !== branchWas)
    await moveRefs(writer, [{ ref, from: branchWas, to: to.commit ?? undefined }]);
  const reason = `checkout: moving from ${from.branch ?? from.commit} to ${to.branch}`;
  if (to.branch !== from.branch) await git.run(["symbolic-ref", "-m", reason, "HEAD", ref], options);
}
