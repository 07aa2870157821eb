// `gate check --base` reads commits that are not checked out. A partial clone has to download what it reads of them.
import type { Repo } from "../../git/repo.js";
import { fileAt } from "../../git/trees.js";
import { treeOfCommit } from "../../snapshots/state.js";
import { fetchTrees } from "../../sync/partial.js";
import { callRemote } from "../../sync/transport.js";

/** The remote that has what this clone lacks, if it is a partial one. */
async function promisorOf(repo: Repo): Promise<string | undefined> {
  const args = ["config", "--name-only", "--get-regexp", "^remote\\..*\\.partialclonefilter$"];
  const [key] = await repo.git.lines(args, { accept: [1] });
  return key?.slice("remote.".length, key.lastIndexOf("."));
}

/** Makes sure of every folder of these commits, and of the file at `path` in each. */
export async function fetchIfPartial(repo: Repo, commits: readonly string[], path: string): Promise<void> {
  const remote = await promisorOf(repo);
  if (remote === undefined) return;
  for (const commit of new Set(commits)) {
    await fetchTrees(repo, remote, commit);
    const file = await fileAt(repo.objects, await treeOfCommit(repo, commit), path);
    if (file)
      await callRemote(repo, { remote, verb: `fetch ${path} from`, args: ["cat-file", "-s", file.oid] });
  }
}
