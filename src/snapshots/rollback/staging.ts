// `--index` and `--head`: the only code that writes the user's index or moves their branch.
import { join } from "node:path";
import { CheckpointError } from "../../errors.js";
import { moveRefs, type Head } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import type { ObjectWriter } from "../../git/writer.js";
import { joinNul } from "../../os/bytes.js";
import { statIfPresent } from "../../os/files.js";
import { ancestorsOf, coveredBy, pathsOf } from "../../os/paths.js";
import { groupBy } from "../../text/maps.js";
import type { WorkingTree } from "../capture/capture.js";
import { Disk } from "../capture/disk.js";
import type { State } from "../files/state.js";
import type { Staged } from "../format/details.js";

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
  const tree = await repo.objects.treeOf(state.head);
  const staged = groupBy(state.details.staged, ({ path }) => path);
  const at = async (path: string): Promise<Staged[]> =>
    (staged.get(path) ?? [{ path, ...(await repo.objects.fileAt(tree, path)) }]).filter((entry) => entry.oid);
  return { tree, at };
}

const row = ({ mode, oid, stage, path }: Staged): string =>
  `${mode!.toString(8)} ${oid} ${stage ?? 0}\t${path}`;

export async function planIndex(
  repo: Repo,
  working: State,
  target: State,
  covers: (path: string) => boolean,
): Promise<IndexPlan> {
  const [now, then] = await Promise.all([indexReader(repo, working), indexReader(repo, target)]);
  const suspects = [
    ...(await repo.objects.diff(now.tree, then.tree)),
    ...working.details.staged,
    ...target.details.staged,
  ];
  const describe = (entries: Staged[]): string =>
    entries.map((entry) => `${row(entry)} ${entry.intentToAdd}`).join();
  const plan: IndexPlan = new Map();
  for (const path of new Set(pathsOf(suspects).filter(covers))) {
    const entries = await then.at(path);
    if (describe(entries) !== describe(await now.at(path))) plan.set(path, entries);
  }
  // Git drops a staged file where a folder has to be, covered or not. Undo has to know of that.
  for (const folder of new Set([...plan.values()].flat().flatMap(({ path }) => ancestorsOf(path))))
    if ((await now.at(folder)).length > 0) plan.set(folder, []);
  return plan;
}

export function checkIndexIsFree(repo: Repo): void {
  if (!statIfPresent(join(repo.gitDir, "index.lock"))) return;
  const hint = "wait for that git command; if none is running, delete index.lock in the .git folder";
  throw new CheckpointError("index-locked", "another git command is using the staging area", hint);
}

/**
 * Which of `paths` the user has marked with each flag of `git update-index`. Replacing an entry would lose those
 * marks.
 */
async function marksOn(
  repo: Repo,
  paths: ReadonlySet<string>,
): Promise<Record<"assumed" | "skipped", string[]>> {
  const rows = (await repo.git.fields(["ls-files -v -z"])).filter((listed) => paths.has(listed.slice(2)));
  const tagged = (tag: RegExp): string[] =>
    rows.filter((listed) => tag.test(listed)).map((listed) => listed.slice(2));
  // In a sparse checkout, that mark is git's own and follows the disk.
  return {
    assumed: tagged(/^[hs]/),
    skipped: repo.config.flag("core.sparseCheckout", false) ? [] : tagged(/^s/i),
  };
}

export async function applyIndex(repo: Repo, working: WorkingTree, plan: IndexPlan): Promise<void> {
  if (plan.size === 0) return;
  const feed = async (args: string[], records: string[]): Promise<void> => {
    if (records.length > 0) await repo.git.run(args, { input: joinNul(records), shielded: true });
  };
  const entries = [...plan.values()].flat();
  const plain = entries.filter((entry) => !entry.stage && !entry.intentToAdd).map(({ path }) => path);
  const marks = await marksOn(repo, new Set(plain));
  const none = working.tree.replace(/./g, "0");
  const removals = [...plan.keys()].map((path) => `0 ${none}\t${path}`);
  await feed(
    ["update-index -z --index-info"],
    [...removals, ...entries.filter((entry) => !entry.intentToAdd).map(row)],
  );
  const disk = new Disk(repo.root);
  // Given a folder, `git add` would take all that is in it, ignored files included.
  const isFile = (path: string): boolean => disk.stat(path)?.isDirectory() === false;
  const intended = entries.filter((entry) => entry.intentToAdd && isFile(entry.path)).map(({ path }) => path);
  await feed(["add --intent-to-add --force --pathspec-from-file=- --pathspec-file-nul"], intended);
  const sparse = new Set(working.scan.mirror.sparseAbsent);
  const leftOut = plain.filter((path) => coveredBy(path, sparse) && !disk.peek(path));
  await feed(["update-index -z --skip-worktree --stdin"], [...leftOut, ...marks.skipped]);
  await feed(["update-index -z --assume-unchanged --stdin"], marks.assumed);
  // Without file times in the new entries, plumbing such as `git diff-files` would call them modified.
  await repo.git.run(["update-index -q --unmerged --refresh"], { accept: [1], shielded: true });
}

export async function applyHead(writer: ObjectWriter, { from, to, branchWas }: HeadPlan): Promise<void> {
  const { git } = writer.repo;
  const options = { shielded: true };
  if (to.branch === null) {
    await git.run(
      ["update-ref -m", "git checkpoint", "--no-deref", "HEAD", to.commit!, from.commit ?? ""],
      options,
    );
    return;
  }
  const ref = `refs/heads/${to.branch}`;
  if ((to.commit ?? undefined) !== branchWas)
    await moveRefs(writer, [{ ref, from: branchWas, to: to.commit ?? undefined }]);
  const reason = `checkout: moving from ${from.branch ?? from.commit} to ${to.branch}`;
  if (to.branch !== from.branch) await git.run(["symbolic-ref -m", reason, "HEAD", ref], options);
}
