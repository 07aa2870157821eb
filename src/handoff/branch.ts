// A handoff's branch, as ordinary git commands have left it and will find it.
import { isAncestor, moveRefs } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { ObjectWriter } from "../git/writer.js";

/** Whether the branch has ever had this commit, by its reflog. If it lacks it now, it was rewritten here. */
export async function wasOnBranch(repo: Repo, branch: string, commit: string): Promise<boolean> {
  const earlier = await repo.git.lines(["rev-list --walk-reflogs", `refs/heads/${branch}`, "--"]);
  const input = [commit, ...earlier.map((oid) => `^${oid}`), ""].join("\n");
  return (await repo.git.lines(["rev-list -n1 --stdin"], { input })).length === 0;
}

export async function upstreamRemote(repo: Repo, branch: string): Promise<string | undefined> {
  return (await repo.git.lines(["config --get", `branch.${branch}.remote`], { accept: [1] }))[0];
}

/** Makes `git pull`, `git push` and `git status` work on the branch. An upstream that it has already stays. */
export async function setUpstream(repo: Repo, branch: string, remote: string, tip: string): Promise<void> {
  const ref = `refs/heads/${branch}`;
  if ((await upstreamRemote(repo, branch)) === undefined) {
    await repo.git.run(["config", `branch.${branch}.merge`, ref], { shielded: true });
    await repo.git.run(["config", `branch.${branch}.remote`, remote], { shielded: true });
  }
  const [tracking] = await repo.git.lines(["for-each-ref --format=%(upstream)", ref]);
  if (tracking !== `refs/remotes/${remote}/${branch}`) return;
  const from = await repo.objects.idOf(tracking);
  // A rewritten branch is left to `git fetch`, which tells the user so.
  if (from === undefined || (from !== tip && (await isAncestor(repo, from, tip))))
    await moveRefs(new ObjectWriter(repo), [{ ref: tracking, from, to: tip }]);
}
