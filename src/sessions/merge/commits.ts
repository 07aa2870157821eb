// Joins two commits that have diverged. The result depends only on the two, so every clone makes the same one.
import type { Commit } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import type { ObjectWriter } from "../../git/writer.js";
import { compareText } from "../../os/paths.js";
import { readRecord } from "../catalog.js";
import { Contents, type Folder } from "../folder.js";
import { recordMessage, type SessionFacts, type SessionRecord } from "../record.js";
import { mergeFolders, type FolderKind } from "./folders.js";

export const filesOf = async ({ objects }: Repo, commit: string): Promise<Folder> =>
  objects.files((await objects.commit(commit))?.tree);

/** Merges the files of some commits. Where they have several latest ancestors in common, those are merged first. */
export async function mergeFiles(
  contents: Contents,
  commits: readonly string[],
  holds: FolderKind,
): Promise<Folder> {
  const { repo } = contents;
  let merged: Folder = new Map();
  for (const [at, commit] of commits.entries()) {
    const files = await filesOf(repo, commit);
    const args = ["merge-base --all", commit, ...commits.slice(0, at)];
    const bases = at === 0 ? [] : (await repo.git.lines(args, { accept: [1] })).sort();
    merged =
      at === 0
        ? files
        : await mergeFolders(contents, await mergeFiles(contents, bases, holds), merged, files, holds);
  }
  return merged;
}

export function inOrder<T extends { commit: Commit }>(a: T, b: T): [older: T, newer: T] {
  return (a.commit.time - b.commit.time || compareText(a.commit.oid, b.commit.oid)) < 0 ? [a, b] : [b, a];
}

function mergeFacts(older: SessionFacts, newer: SessionFacts, base: SessionFacts | undefined): SessionFacts {
  const { saved, savedAt, summarised, head, branch } =
    (older.savedAt ?? "") > (newer.savedAt ?? "") ? older : newer;
  const isAhead = newer.reviewed === undefined || Number(older.findings ?? 0) > Number(newer.findings ?? 0);
  const { reviewed, findings } = isAhead ? older : newer;
  const changed = (key: "closed" | "holder"): string | undefined =>
    (newer[key] === base?.[key] ? older : newer)[key];
  return {
    ...newer,
    saved,
    savedAt,
    summarised,
    head,
    branch,
    reviewed,
    findings,
    closed: changed("closed"),
    holder: changed("holder"),
  };
}

export async function mergeSessions(
  writer: ObjectWriter,
  a: SessionRecord,
  b: SessionRecord,
): Promise<string> {
  const [older, newer] = inOrder(a, b);
  const contents = new Contents(writer.repo);
  const parents = [a.commit.oid, b.commit.oid].sort();
  const [common] = (await writer.repo.git.lines(["merge-base --all", ...parents], { accept: [1] })).sort();
  const base = common === undefined ? undefined : await readRecord(writer.repo, common);
  return writer.addCommit({
    tree: await contents.store(writer, await mergeFiles(contents, parents, "notes"), new Map()),
    parents,
    time: newer.commit.time,
    message: recordMessage(
      "merge",
      "Merge notes saved at the same time",
      mergeFacts(older.facts, newer.facts, base?.facts),
    ),
  });
}
