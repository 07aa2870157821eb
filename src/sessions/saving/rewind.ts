// Protects other people's notes when a session folder is put back to an earlier version, by `rollback` or by git.
// That takes back this worktree's own notes; those from other worktrees and clones are merged in again.
import { sameEntry } from "../../git/objects.js";
import { isAncestor } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { readRecord } from "../catalog.js";
import { sameFolder, type Contents, type Folder } from "../folder.js";
import type { SessionRecord } from "../record.js";
import { kindOfFile } from "../session.js";

/** The commits before and after some notes that came from another worktree or clone. */
export type MergedRange = [from: string, to: string];

const SEARCHED_COMMITS = 200;

/**
 * Whether the folder is the version in `files`. Comparing the history is enough if there is one, because every save
 * adds to it.
 */
function isVersion(folder: Folder, files: Folder): boolean {
  const journal = [...folder.keys()].find(
    (path) => kindOfFile(path) === "history" || kindOfFile(path) === "log",
  );
  return journal === undefined
    ? sameFolder(files, folder)
    : sameEntry(files.get(journal), folder.get(journal));
}

/** The nearest commit, from `latest` back, with the same notes as the folder. */
export async function findVersion(
  repo: Repo,
  latest: string,
  folder: Folder,
): Promise<SessionRecord | undefined> {
  const commits = new Set([latest]);
  for (const oid of commits) {
    const record = await readRecord(repo, oid);
    if (!record) continue;
    if (isVersion(folder, await repo.objects.files(record.commit.tree))) return record;
    if (commits.size < SEARCHED_COMMITS) for (const parent of record.commit.parents) commits.add(parent);
  }
  return undefined;
}

/** The latest commit after `known`, up to `latest`, with exactly the folder's files, as when git has brought them. */
export async function findLaterVersion(
  repo: Repo,
  known: string,
  latest: string,
  folder: Folder,
): Promise<SessionRecord | undefined> {
  if (known === latest) return undefined;
  const range = ["--topo-order", "--ancestry-path", `-n${SEARCHED_COMMITS}`, `${known}..${latest}`];
  for (const oid of await repo.git.lines(["rev-list", ...range, "--"])) {
    const record = await readRecord(repo, oid);
    if (record && sameFolder(folder, await repo.objects.files(record.commit.tree))) return record;
  }
  return undefined;
}

/**
 * The folder, with the notes from elsewhere that a rollback took out merged in again. `base` is the commit that it
 * last matched.
 */
export async function withMergedRanges(
  contents: Contents,
  folder: Folder,
  base: SessionRecord,
  mergedRanges: readonly MergedRange[],
): Promise<Folder> {
  const { repo } = contents;
  const filesOf = async (oid: string): Promise<Folder> =>
    repo.objects.files((await readRecord(repo, oid))?.commit.tree);
  const version = mergedRanges.length > 0 && (await findVersion(repo, base.commit.oid, folder))?.commit.oid;
  if (!version || version === base.commit.oid) return folder;
  const { mergeFolders } = await import("../merge/folders.js");
  for (const [from, to] of mergedRanges) {
    // What `prune` has rewritten is no longer part of the session.
    const isKept = (await readRecord(repo, to)) && (await isAncestor(repo, to, base.commit.oid));
    if (isKept && !(await isAncestor(repo, to, version)))
      folder = await mergeFolders(contents, await filesOf(from), folder, await filesOf(to));
  }
  return folder;
}
