// Runs the user's `git commit` on an index of its own, and then brings the real one up to date.
import { copyFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CheckpointError, messageOf } from "../../errors.js";
import { isRegular, sameEntry, type CommitId, type Entry } from "../../git/objects.js";
import { moveRefs, readHead } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import type { TreeChange } from "../../git/trees.js";
import { ObjectWriter } from "../../git/writer.js";
import { joinNul } from "../../os/bytes.js";
import { statIfPresent } from "../../os/files.js";
import { pause, withLock } from "../../os/lock.js";
import { pathsOf } from "../../os/paths.js";
import type { Environment } from "../../os/platform.js";
import { withTemporaryFolder } from "../../os/temporary.js";
import type { WorkingTree } from "../../snapshots/capture/capture.js";
import { parseRawDiff } from "../../snapshots/capture/user-index.js";
import { isBinary } from "../../snapshots/files/bytes.js";
import { findRenames } from "../../snapshots/files/render.js";
import { mergeFile } from "../../snapshots/patch/merge.js";
import { applyIndex, checkIndexIsFree, type IndexPlan } from "../../snapshots/rollback/staging.js";
import { some } from "../../text/words.js";
import { commitLock, committingFile, JUST_SAVED } from "./journal.js";
import { otherWorkIn } from "./other-work.js";

/** Runs git with these arguments and variables, in the top of the worktree. Resolves to why it failed, if it did. */
export type GitRunner = (args: readonly string[], env: Environment) => Promise<string | undefined>;

export interface NewCommit {
  tree: string;
  message: string;
  /** Whether the user sees the message in their editor first. */
  edits: boolean;
}

/** What is staged for a file once HEAD has gone from `before` to `after`. Where the two disagree, the staged lines stay. */
async function restaged(
  repo: Repo,
  staged: Entry | undefined,
  { before, after }: TreeChange,
): Promise<Entry | undefined> {
  if (!staged || !after || ![staged, after, before ?? after].every(({ mode }) => isRegular(mode)))
    return staged;
  const read = async (entry: Entry | undefined): Promise<Buffer> =>
    entry ? repo.objects.content(entry.oid) : Buffer.alloc(0);
  const sides: [Buffer, Buffer, Buffer] = [await read(staged), await read(before), await read(after)];
  const mode = staged.mode === before?.mode ? after.mode : staged.mode;
  if (sides.some(isBinary)) return { mode, oid: staged.oid === before?.oid ? after.oid : staged.oid };
  const writer = new ObjectWriter(repo);
  const oid = writer.add("blob", (await mergeFile(repo, sides, ["--ours"])).bytes);
  await writer.flush();
  return { mode, oid };
}

/** Maps each path whose entry differs from a tree's to that entry. */
async function stagedOver(repo: Repo, tree: string): Promise<Map<string, Entry | undefined>> {
  const { stdout } = await repo.git.run([
    "diff-index --cached --raw -z --no-renames --ita-invisible-in-index --ignore-submodules=none",
    tree,
    "--",
  ]);
  return new Map(parseRawDiff(stdout).map(({ path, after }) => [path, after.mode ? after : undefined]));
}

/** The new path of each changed file whose rename is staged. */
async function stagedRenames(
  repo: Repo,
  changes: readonly TreeChange[],
  staged: ReadonlyMap<string, Entry | undefined>,
): Promise<Map<string, string>> {
  const removed = changes.filter(
    ({ path, before, after }) => before && after && staged.has(path) && !staged.get(path),
  );
  if (removed.length === 0) return new Map();
  const head = await readHead(repo);
  const added: TreeChange[] = [];
  for (const [path, after] of staged)
    if (after && !(await repo.objects.fileAt(head.tree, path)))
      added.push({ path, before: undefined, after });
  return findRenames(new ObjectWriter(repo), [
    ...removed.map((change) => ({ ...change, after: undefined })),
    ...added,
  ]);
}

/** Gives the staging area what HEAD has gained since it had the tree `from`, and keeps all else that is staged. */
async function catchUp(repo: Repo, working: WorkingTree, from: string): Promise<void> {
  const changes = await repo.objects.diff(from, (await readHead(repo)).tree);
  const staged = changes.length > 0 ? await stagedOver(repo, from) : new Map<string, undefined>();
  const renames = await stagedRenames(repo, changes, staged);
  const plan: IndexPlan = new Map();
  for (const change of changes) {
    const path = renames.get(change.path) ?? change.path;
    const entry = staged.has(path) ? await restaged(repo, staged.get(path), change) : change.after;
    if (!staged.has(path) || !sameEntry(entry, staged.get(path)))
      plan.set(path, entry ? [{ ...entry, path }] : []);
  }
  // An editor that runs `git status` holds the index for a moment.
  for (let tries = 0; tries < 50 && statIfPresent(join(repo.gitDir, "index.lock")); tries++) await pause(100);
  await applyIndex(repo, working, plan);
  committingFile.remove(repo);
}

export function finishCommit(repo: Repo, working: WorkingTree): Promise<void> {
  return withLock(commitLock(repo), {}, async () => {
    const record = committingFile.read(repo);
    if (record?.branch === working.branch) await catchUp(repo, working, record.from);
    else committingFile.remove(repo);
  });
}

/** Makes `index` hold `tree`. It starts as a copy of the real one, so that git need not read the unchanged files. */
async function prepareIndex(repo: Repo, working: WorkingTree, index: string, tree: string): Promise<void> {
  const real = join(repo.gitDir, "index");
  const stats = statIfPresent(real);
  if (stats) {
    copyFileSync(real, index);
    // Git distrusts the entries that are as new as the index.
    utimesSync(index, stats.atime, stats.mtime);
  }
  const differing = await repo.objects.diff(await repo.objects.treeOf(working.head), tree);
  const paths = [...new Set(pathsOf([...differing, ...working.details.staged]))];
  const entries = await Promise.all(
    paths.map(async (path) => ({ path, entry: await repo.objects.fileAt(tree, path) })),
  );
  const rows = [
    ...paths.map((path) => `0 ${tree.replace(/./g, "0")}\t${path}`),
    ...entries.flatMap(({ path, entry }) => (entry ? `${entry.mode.toString(8)} ${entry.oid}\t${path}` : [])),
  ];
  await repo.git.run(["update-index -z --index-info"], {
    input: joinNul(rows),
    env: { GIT_INDEX_FILE: index },
    config: ["core.splitIndex=false"],
  });
}

/** After the editor, git would take a line such as "#12 is mended" for a comment, and drop it. */
const editFlags = (message: string): string[] => [
  "--edit",
  ...(/^#/m.test(message) ? ["--cleanup=scissors"] : []),
];

const failed = (reason: string): CheckpointError =>
  new CheckpointError("commit-failed", `nothing was committed: ${reason}`, "mend that and try again");

/**
 * Makes all of the commits or none. `check` may refuse one, given the variables that name its index. `working` has to be
 * the files as they were just saved.
 */
export function makeCommits(
  repo: Repo,
  working: WorkingTree,
  commits: readonly NewCommit[],
  runGit: GitRunner,
  check: (env: Environment) => Promise<void>,
): Promise<CommitId[]> {
  const job = async (folder: string): Promise<CommitId[]> => {
    const { head, branch } = working;
    const from = await repo.objects.treeOf(head);
    const made: CommitId[] = [];
    const [index, draft] = [join(folder, "index"), join(folder, "message")];
    const env = { GIT_INDEX_FILE: index, [JUST_SAVED]: "1" };
    /** A commit whose parent is not the one that its tree was made for would take back what came between. */
    let restoreTo = head;
    checkIndexIsFree(repo);
    committingFile.write(repo, { from, branch });
    try {
      for (const [at, { tree, message, edits }] of commits.entries()) {
        const parent = made.at(-1) ?? head;
        const planned = await repo.objects.diff(commits[at - 1]?.tree ?? from, tree);
        // A hook may have added to the commit before.
        const writer = new ObjectWriter(repo);
        const wanted = await writer.editTree(
          await repo.objects.treeOf(parent),
          new Map(planned.map(({ path, after }) => [path, after])),
        );
        await writer.flush();
        await prepareIndex(repo, working, index, wanted);
        await check(env);
        writeFileSync(draft, `${message}\n`);
        const failure = await runGit(
          ["commit", "--quiet", "--file", draft, ...(edits ? editFlags(message) : [])],
          env,
        );
        if (failure !== undefined) throw failed(failure);
        const commit = (await repo.objects.commit("HEAD"))!;
        made.push(commit.oid);
        if ((commit.parents[0] ?? null) !== parent) {
          restoreTo = commit.parents[0] ?? null;
          throw failed("HEAD moved meanwhile");
        }
        const changed = pathsOf(await repo.objects.diff(wanted, commit.tree));
        const swept = await otherWorkIn(repo, wanted, commit.tree, working.tree);
        if (swept.length > 0)
          throw new CheckpointError(
            "hook-added-work",
            `nothing was committed, because a hook of yours added other uncommitted work in ${some(swept)}`,
            "commit or stash that work first, or have the hook work on what is staged alone, as lint-staged does",
          );
        if (changed.length > 0) repo.warn(`a hook changed what is committed of ${some(changed)}`);
      }
    } catch (error) {
      const ref = branch === null ? "HEAD" : `refs/heads/${branch}`;
      if (made.length > 0)
        await moveRefs(new ObjectWriter(repo), [{ ref, from: made.at(-1), to: restoreTo ?? undefined }]);
      committingFile.remove(repo);
      throw error;
    }
    await catchUp(repo, working, from).catch((error: unknown) => {
      const message = `${some(made)} was committed, but the staging area does not have it yet: ${messageOf(error)}`;
      throw new CheckpointError(
        "unfinished",
        message,
        "mend that, and finish it with `git checkpoint commit`",
        error,
      );
    });
    return made;
  };
  return withLock(commitLock(repo), {}, () => withTemporaryFolder(job));
}
