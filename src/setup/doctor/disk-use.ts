// How much room the snapshots take in the git folder, with what has been dropped and not yet freed.
import { join } from "node:path";
import { objectFiles } from "../../backup/objects.js";
import type { Repo } from "../../git/repo.js";
import { filesBelow, statIfPresent } from "../../os/files.js";
import { describeSize } from "../../text/words.js";
import { ourRefs } from "./our-refs.js";

const bytesOf = (folder: string, files: readonly string[]): number =>
  files.reduce((sum, file) => sum + (statIfPresent(join(folder, file))?.size ?? 0), 0);

/** Lost objects are for the check of the refs to report. */
async function reachableBytes(repo: Repo, flags: string, input: readonly string[] = []): Promise<number> {
  const args = [`rev-list --objects --disk-usage --missing=allow-any --ignore-missing --stdin ${flags}`];
  return Number((await repo.git.lines(args, { input }))[0] ?? 0);
}

export async function describeDiskUse(repo: Repo): Promise<string> {
  const store = join(repo.commonDir, "objects");
  const tips = [...(await ourRefs(repo)).values()].flatMap((oid) => oid ?? []);
  const ours = await reachableBytes(repo, "--not --branches --tags --remotes", tips);
  const needed = await reachableBytes(repo, "--all --reflog --indexed-objects").catch(() =>
    reachableBytes(repo, "--all"),
  );
  const unneeded = Math.max(
    0,
    bytesOf(
      store,
      objectFiles(store).filter((file) => !file.endsWith(".idx")),
    ) - needed,
  );
  const [all, state] = [store, repo.stateDir].map((folder) =>
    describeSize(bytesOf(folder, filesBelow(folder))),
  );
  return `${all} in git's objects, of which ${describeSize(ours)} in snapshots and notes, and ${describeSize(unneeded)} no longer needed, until git gc frees it; ${state} in caches and state`;
}
