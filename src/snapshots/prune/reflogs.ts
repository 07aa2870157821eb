import type { Repo } from "../../git/repo.js";

/** Our refs have reflogs under `core.logAllRefUpdates=always`, and those would hold what was dropped. */
export async function clearReflogs(repo: Repo, refs: readonly string[]): Promise<void> {
  for (const ref of refs) {
    if ((await repo.git.run(["reflog", "exists", ref], { accept: [1] })).status === 0)
      await repo.git.run(["reflog", "expire", "--expire=all", ref], { shielded: true });
  }
}
