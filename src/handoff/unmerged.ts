// Whether deleting a handoff would lose work.
import { isRegular, sameEntry, type Entry } from "../git/objects.js";
import { isAncestor } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import type { TreeChange } from "../git/trees.js";
import { pathsOf } from "../os/paths.js";
import { mergeBytes } from "../snapshots/patch/merge.js";
import type { Handoff } from "./record.js";

/** Whether `target` has a change, also by a squash: it has had that very version, or merging the change adds nothing. */
async function hasChange(
  repo: Repo,
  target: string,
  base: string | undefined,
  { path, before, after }: TreeChange,
): Promise<boolean> {
  const later = await repo.git.lines(["rev-list", target, ...(base ? [`^${base}`] : []), "--", path]);
  for (const { tree } of await repo.objects.commits([target, ...later])) {
    const entry = await repo.objects.fileAt(tree, path);
    if (sameEntry(entry, after)) return true;
    if (!entry || !before || !after || ![entry, before, after].every(({ mode }) => isRegular(mode))) continue;
    const read = ({ oid }: Entry): Promise<Buffer> => repo.objects.content(oid);
    const sides: [Buffer, Buffer, Buffer] = [await read(entry), await read(before), await read(after)];
    if ((await mergeBytes(repo, sides, true))?.equals(sides[0])) return true;
  }
  return false;
}

async function lackedBy(
  repo: Repo,
  targets: readonly string[],
  base: string | undefined,
  changes: readonly TreeChange[],
): Promise<string[]> {
  let lacked = [...changes];
  for (const target of targets) {
    const still: TreeChange[] = [];
    for (const change of lacked) if (!(await hasChange(repo, target, base, change))) still.push(change);
    lacked = still;
  }
  return pathsOf(lacked);
}

/**
 * The files with changes that only the handoff holds. `tips` are its branch's, here and on the remote. `kept` are the
 * commits of the branches that stay, and `mains` those among them into which it may have been squashed.
 */
export async function unmergedFiles(
  repo: Repo,
  handoffs: readonly Handoff[],
  tips: readonly string[],
  kept: readonly string[],
  mains: readonly string[],
): Promise<string[]> {
  const { objects, git } = repo;
  const between = async (from: string | undefined, to: string): Promise<TreeChange[]> =>
    objects.diff(await objects.treeOf(from ?? null), await objects.treeOf(to));
  const unmerged: string[] = [];
  for (const tip of new Set([...tips, ...handoffs.map(({ head }) => head)])) {
    const only = await git.lines(["rev-list --stdin"], { input: [tip, ...kept.map((oid) => `^${oid}`)] });
    // What a later tip has changed again need not have been merged.
    let isSuperseded = false;
    for (const other of tips) isSuperseded ||= other !== tip && (await isAncestor(repo, tip, other));
    if (only.length === 0 || isSuperseded) continue;
    const [base] = mains.length > 0 ? await git.lines(["merge-base", tip, ...mains], { accept: [1] }) : [];
    unmerged.push(...(await lackedBy(repo, mains, base, await between(base, tip))));
  }
  for (const { head, commit } of handoffs) {
    // Whoever took it may have changed the work before committing it to the branch.
    const carriedOn = new Set<string>();
    for (const tip of tips)
      if (await isAncestor(repo, head, tip))
        for (const { path } of await between(head, tip)) carriedOn.add(path);
    const work = (await between(head, commit.oid)).filter(({ path }) => !carriedOn.has(path));
    unmerged.push(...(await lackedBy(repo, [...tips, ...mains], head, work)));
  }
  return [...new Set(unmerged)].sort();
}
