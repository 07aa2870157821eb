// A partial clone downloads an object when git first needs it. The git that does our local work never does,
// so what it is going to need is asked for here, in the user's own environment.
import type { Repo } from "../git/repo.js";
import { callRemote } from "./transport.js";

/** Lets every file through. With `--no-filter`, git would demand the old objects that the clone lacks too. */
export const OPEN_FILTER = "--filter=blob:limit=1g";

export async function isPartialClone(repo: Repo, remote: string): Promise<boolean> {
  const args = ["config", "--get", `remote.${remote}.partialCloneFilter`];
  return (await repo.git.lines(args, { accept: [1] })).length > 0;
}

/** What these new commits need and the remote left out, because an older commit here has been promised it. */
export async function missingFrom(repo: Repo, tips: readonly string[]): Promise<string[]> {
  const args = ["rev-list", "--objects", "--missing=print", "--quiet", "--stdin", "--not", "--all"];
  const lines = await repo.git.lines(args, { input: tips });
  return lines.filter((line) => line.startsWith("?")).map((line) => line.slice(1));
}

export async function fetchTrees(repo: Repo, remote: string, commit: string): Promise<void> {
  const args = ["rev-list", "--objects", "--no-walk", "--filter=blob:none", "--quiet", commit, "--"];
  await callRemote(repo, { remote, verb: "fetch folders from", args });
}

/**
 * Downloads both versions of every file that differs. Asking git to count their lines makes it fetch them in one
 * request.
 */
export async function fetchDifferences(repo: Repo, remote: string, from: string, to: string): Promise<void> {
  const args = ["diff-tree", "-r", "--shortstat", from, to, "--"];
  await callRemote(repo, { remote, verb: "fetch files from", args });
}

/** The remote that has what this clone lacks, if it is a partial one. */
async function promisorOf(repo: Repo): Promise<string | undefined> {
  const args = ["config", "--name-only", "--get-regexp", "^remote\\..*\\.partialclonefilter$"];
  const [key] = await repo.git.lines(args, { accept: [1] });
  return key?.slice("remote.".length, key.lastIndexOf("."));
}

/** In a partial clone, downloads every tree of these commits, and then the files that `pathsIn` names in each. */
export async function fetchIfPartial(
  repo: Repo,
  commits: readonly string[],
  pathsIn: (commit: string) => string[] | Promise<string[]>,
): Promise<void> {
  const remote = await promisorOf(repo);
  if (remote === undefined) return;
  for (const commit of new Set(commits)) {
    await fetchTrees(repo, remote, commit);
    for (const path of await pathsIn(commit)) {
      const file = await repo.objects.fileAt(await repo.objects.treeOf(commit), path);
      if (file)
        await callRemote(repo, { remote, verb: `fetch ${path} from`, args: ["cat-file", "-s", file.oid] });
    }
  }
}
