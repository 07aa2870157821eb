// Chooses which HEAD commits the keep ref still protects from `git gc` after a prune.
import type { Repo } from "../../git/repo.js";

/** The HEAD commits that exist and that `keep` still holds. One that an earlier prune let go is not taken up again. */
export async function heldHeads(
  repo: Repo,
  heads: Set<string>,
  keep: string | undefined,
): Promise<Set<string>> {
  const found = await repo.objects.commits([...heads]);
  const held = new Set(found.flatMap((commit) => commit?.oid ?? []));
  if (keep === undefined || held.size === 0) return held;
  for (const oid of await repo.git.lines(["rev-list --stdin"], { input: [...held, `^${keep}`] }))
    held.delete(oid);
  return held;
}

/**
 * The commits that were amended or rebased away and have `path` in the part of their history that no ref of
 * the user's leads to. Holding one would keep the content alive.
 */
export async function abandonedWith(repo: Repo, heads: Set<string>, path: string): Promise<Set<string>> {
  if (heads.size === 0) return new Set();
  const list = (...args: string[]): Promise<string[]> =>
    repo.git.lines(["rev-list --stdin --not --exclude=refs/checkpoint* --all", ...args], {
      input: [...heads],
    });
  const tainted = new Set(await list("--full-history", "--", path));
  for (const line of await list("--parents", "--topo-order", "--reverse")) {
    const [oid, ...parents] = line.split(" ");
    if (parents.some((parent) => tainted.has(parent))) tainted.add(oid!);
  }
  return new Set([...heads].filter((oid) => tainted.has(oid)));
}
