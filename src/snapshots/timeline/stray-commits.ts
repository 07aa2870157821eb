// Finds the commits that no sound ref leads to any more.
import type { Commit } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { GitError } from "../../git/run.js";
import { parseMessage } from "../../git/trailers.js";
import { parseSnapshot } from "../format/snapshot.js";

/** Nothing, if the object is missing or corrupt. */
export function readableCommit(repo: Repo, oid: string | undefined): Promise<Commit | undefined> {
  if (oid === undefined) return Promise.resolve(undefined);
  return repo.objects.commit(oid).catch((error: unknown) => {
    if (error instanceof GitError) return undefined;
    throw error;
  });
}

/** Every readable commit that neither a branch nor one of `sound` leads to. */
export async function strayCommits(repo: Repo, sound: readonly string[]): Promise<Commit[]> {
  const lenient = { accept: [1, 128] };
  const [objects, reachable] = await Promise.all([
    repo.git.lines(["cat-file --batch-all-objects --unordered", "--batch-check=%(objecttype) %(objectname)"]),
    Promise.all([
      repo.git.lines(["rev-list --branches --remotes"], lenient),
      repo.git.lines(["rev-list --stdin"], { input: sound }),
    ]),
  ]);
  const known = new Set(reachable.flat());
  const stray: Commit[] = [];
  for (const line of objects.filter((object) => object.startsWith("commit "))) {
    const oid = line.slice("commit ".length);
    const commit = known.has(oid) ? undefined : await readableCommit(repo, oid);
    if (commit) stray.push(commit);
  }
  return stray;
}

/** The lines of descent among `commits`, each oldest first. The one that ends latest comes first. */
export function chainsOf(commits: readonly Commit[]): Commit[][] {
  const byOid = new Map(commits.map((commit) => [commit.oid, commit]));
  const parents = new Set(commits.map((commit) => commit.parents[0]));
  const chainTo = (tip: Commit): Commit[] => {
    const chain: Commit[] = [];
    for (let at: Commit | undefined = tip; at; at = byOid.get(at.parents[0] ?? "")) chain.push(at);
    return chain.reverse();
  };
  return commits
    .filter(({ oid }) => !parents.has(oid))
    .map(chainTo)
    .sort((a, b) => b.at(-1)!.time - a.at(-1)!.time || b.length - a.length);
}

export const isSnapshot = (commit: Commit): boolean => parseSnapshot(commit) !== undefined;

/** The chain that a timeline most likely was: one that ends at the HEAD which its keep commit last saw, else the first. */
export function likeliestChain(chains: readonly Commit[][], keep: Commit | undefined): Commit[] {
  const headOf = ({ message }: Commit): string | undefined => parseMessage(message).trailers.Head;
  return chains.find((chain) => keep && headOf(chain.at(-1)!) === headOf(keep)) ?? chains[0] ?? [];
}
