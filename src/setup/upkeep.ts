// The background jobs: when the daily one last ran, whether they may run, and what they ask of git.
import { join } from "node:path";
import { withRepo, type Repo, type Surroundings } from "../git/repo.js";
import type { ContentOf } from "../git/side-file.js";
import { removeAll, statIfPresent } from "../os/files.js";
import { userGit } from "./git/user-git.js";
import { packingMark, upkeepFile } from "./upkeep-file.js";

/** Git itself takes an older `gc.pid` to be left over from a crash. */
const LONGEST_GC_MS = 12 * 3_600_000;

export type UpkeepRecord = ContentOf<typeof upkeepFile>;

export const lastUpkeep = (repo: Repo): UpkeepRecord => upkeepFile.read(repo) ?? {};

/** Whoever has switched off git's own background work gets none from us either. */
export async function upkeepDisabledBy(repo: Repo): Promise<string | null> {
  const read = async (type: string, key: string): Promise<string | undefined> =>
    (await repo.git.lines(["config", `--type=${type}`, "--get", key], { accept: [1] }))[0];
  if (!repo.config.flag("checkpoint.enabled", true)) return "checkpoint.enabled";
  if (Number(await read("int", "gc.auto")) <= 0) return "gc.auto";
  return (await read("bool", "maintenance.auto")) === "false" ? "maintenance.auto" : null;
}

/** Git decides whether there is enough to pack. What `git maintenance` would do differs between versions. */
export async function maintain(repo: Repo): Promise<void> {
  await userGit(repo).run(["gc --auto --quiet"], { config: ["gc.autoDetach=false"] });
}

/**
 * Packs the loose objects, and joins small packs so that each is at least twice the size of the next.
 * Neither step drops an object, reachable or not.
 */
export function packObjects(surroundings: Surroundings): Promise<void> {
  return withRepo(surroundings, async (repo) => {
    const gc = statIfPresent(join(repo.commonDir, "gc.pid"));
    if (gc && Date.now() - gc.mtimeMs < LONGEST_GC_MS) return;
    const repack = ["repack -d -l -n -q --no-write-bitmap-index"];
    const options = { config: ["pack.threads=1"] };
    // Only the first step knows the objects' paths, which good deltas need. Git may refuse the second in a partial clone.
    await userGit(repo).run(repack, options);
    await userGit(repo).run([...repack, "--geometric=2"], options);
    removeAll(packingMark(repo));
  });
}
