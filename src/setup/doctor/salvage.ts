// Strings the intact commits of a damaged chain together again.
import { isComplete } from "../../git/storage/connectivity.js";
import type { Commit } from "../../git/objects.js";
import type { ObjectWriter } from "../../git/writer.js";

export interface Relinked {
  /** Oldest first. Hashes change after a gap; snapshot ids never do. */
  commits: Commit[];
  lost: Commit[];
}

export async function relink(writer: ObjectWriter, chain: readonly Commit[]): Promise<Relinked> {
  const result: Relinked = { commits: [], lost: [] };
  const isWhole = chain.length > 0 && (await isComplete(writer.repo, [chain.at(-1)!.oid]));
  for (const commit of chain) {
    if (!isWhole && !(await isComplete(writer.repo, [commit.tree]))) {
      result.lost.push(commit);
      continue;
    }
    const parents = result.commits.slice(-1).map(({ oid }) => oid);
    const { tree, time, message, author } = commit;
    const oid =
      parents[0] === commit.parents[0]
        ? commit.oid
        : writer.addCommit({ tree, time, message, author, parents });
    result.commits.push({ ...commit, parents, oid });
  }
  return result;
}
