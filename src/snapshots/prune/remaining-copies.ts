// Names whatever still has a pruned path or its content, so that nobody takes a secret for gone when it is not.
import { join } from "node:path";
import { blobId } from "../../git/objects.js";
import { listRefs } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { statIfPresent } from "../../os/files.js";
import { stashEntries } from "../rollback/ref-changes.js";
import { allTimelines } from "../timeline/timeline.js";
import { allWorktrees } from "../timeline/worktrees.js";
import { batchesOf } from "./chain.js";

export interface RemainingCopy {
  /** `ref` is a branch, a tag, or a ref of a session, handoff or gate. `latest` is the version that `--session` leaves. */
  kind: "latest" | "ref" | "stash" | "reflog" | "snapshots" | "index" | "file" | "backup";
  /** The ref, the stash entry, the commit, the path in the snapshots, the file on disk, or a ref in the backup. */
  name: string;
  /** For the kind `backup`: its folder. */
  backup?: string;
}

export interface Search {
  path: string;
  blobs: ReadonlySet<string>;
  /** What the timelines and their keep refs point to after the prune. */
  timelines: readonly string[];
  /** Other refs that the prune moves, with their new values. */
  moved: ReadonlyMap<string, string>;
}

const USERS_REFS = ["--exclude=refs/checkpoint*", "--exclude=refs/stash", "--all"];

/** The commits that gave the path some content. */
export async function commitsWith(
  repo: Repo,
  path: string,
  range: readonly string[],
  tips: string[] = [],
): Promise<string[]> {
  const args = ["rev-list --full-history --stdin", ...range, "--", path];
  const oids = await repo.git.lines(args, { input: tips });
  const entries = await Promise.all(
    oids.map(async (oid) => repo.objects.entryAt((await repo.objects.commit(oid))?.tree, path)),
  );
  return oids.filter((_, at) => entries[at]);
}

async function usersHistory(repo: Repo, path: string, ours: string[]): Promise<RemainingCopy[]> {
  const refs = new Set<string>();
  const committed = await commitsWith(repo, path, USERS_REFS);
  for (const batch of batchesOf(committed)) {
    const contains = batch.map((oid) => `--contains=${oid}`);
    for (const ref of await repo.git.lines(["for-each-ref --format=%(refname)", ...contains]))
      if (!/^refs\/(checkpoint|stash$)/.test(ref)) refs.add(ref);
  }
  if (committed.length > 0 && refs.size === 0) refs.add("HEAD");
  const copies = [...refs].map((name): RemainingCopy => ({ kind: "ref", name }));
  const stashes = (await stashEntries(repo)).map(([oid]) => oid);
  for (const [at, oid] of stashes.entries())
    if ((await commitsWith(repo, path, [oid, "--not", ...USERS_REFS])).length > 0)
      copies.push({ kind: "stash", name: `stash@{${at}}` });
  const others = [...stashes, ...ours].map((oid) => `^${oid}`);
  const [logged] = await commitsWith(repo, path, ["--reflog", "--not", ...USERS_REFS], others);
  return logged ? [...copies, { kind: "reflog", name: logged }] : copies;
}

/** The paths under which these commits have one of the blobs, apart from what the user's refs hold. */
async function pathsWithBlobs(
  repo: Repo,
  tips: readonly string[],
  blobs: ReadonlySet<string>,
): Promise<string[]> {
  if (tips.length === 0 || blobs.size === 0) return [];
  const args = ["rev-list --objects --missing=allow-any --stdin --not", ...USERS_REFS];
  const paths = (await repo.git.lines(args, { input: tips })).flatMap((line) => {
    const split = line.indexOf(" ");
    return split !== -1 && blobs.has(line.slice(0, split)) ? line.slice(split + 1) : [];
  });
  return [...new Set(paths)];
}

/** The refs that still lead to the content. It searches by halving the list, because usually none or one does. */
async function refsWith(
  repo: Repo,
  refs: [string, string][],
  path: string,
  blobs: ReadonlySet<string>,
): Promise<string[]> {
  const tips = refs.map(([, oid]) => oid);
  const holds =
    tips.length > 0 &&
    ((await pathsWithBlobs(repo, tips, blobs)).length > 0 ||
      (await commitsWith(repo, path, ["--not", ...USERS_REFS], tips)).length > 0);
  if (!holds) return [];
  if (refs.length === 1) return [refs[0]![0]];
  const half = refs.length >> 1;
  return [
    ...(await refsWith(repo, refs.slice(0, half), path, blobs)),
    ...(await refsWith(repo, refs.slice(half), path, blobs)),
  ];
}

async function onDisk(repo: Repo, path: string): Promise<RemainingCopy[]> {
  const copies: RemainingCopy[] = [];
  for (const { root, gitDir } of allWorktrees(repo)) {
    const name = gitDir === repo.gitDir ? path : join(root ?? gitDir, path);
    const env = { GIT_DIR: gitDir };
    if (
      statIfPresent(join(gitDir, "index")) &&
      (await repo.git.lines(["ls-files --", path], { env })).length > 0
    )
      copies.push({ kind: "index", name });
    if (root !== undefined && statIfPresent(join(root, path))) copies.push({ kind: "file", name });
  }
  return copies;
}

export async function findRemainingCopies(
  repo: Repo,
  { path, timelines, moved, ...search }: Search,
): Promise<RemainingCopy[]> {
  repo.progress("Looking for other copies");
  const blobs = new Set(search.blobs);
  blobs.delete(blobId(repo.hash));
  const stored = await listRefs(repo, "refs/checkpoint/", "refs/checkpoint-rescued-*");
  const ours = await refsWith(repo, [...new Map([...stored, ...moved])], path, blobs);
  const snapshots = (await allTimelines(repo)).map(({ tip }) => tip!.commit);
  return [
    ...(await usersHistory(repo, path, [...stored.values(), ...snapshots])),
    ...ours.map((name): RemainingCopy => ({ kind: "ref", name })),
    ...(await pathsWithBlobs(repo, timelines, blobs)).map((name): RemainingCopy => ({
      kind: "snapshots",
      name,
    })),
    ...(await onDisk(repo, path)),
  ];
}
