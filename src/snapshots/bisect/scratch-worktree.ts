// A worktree in a temporary folder, which can be made to hold one point after another.
import { cpSync, renameSync, rmdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { attempt } from "../../errors.js";
import type { Repo } from "../../git/repo.js";
import { osPath } from "../../os/bytes.js";
import { makeFolder, namesIn, removeAll, statIfPresent } from "../../os/files.js";
import { ancestorsOf } from "../../os/paths.js";
import { withTemporaryFolder } from "../../os/temporary.js";
import { Disk } from "../capture/disk.js";
import type { State } from "../files/state.js";
import { addUncommittedWork, commitUnder, withLinked } from "../worktree-at.js";
import type { LocalFiles } from "./local-files.js";

export class ScratchWorktree {
  readonly root: string;
  /** The local paths that hold nothing of the present point. */
  private readonly copied = new Set<string>();

  constructor(
    private readonly repo: Repo,
    /** The temporary folder, which has room for other files beside the worktree. */
    readonly folder: string,
    private readonly local: LocalFiles,
  ) {
    this.root = join(folder, "worktree");
  }

  /**
   * Git's record of the worktree moves into the temporary folder too. So the repository does not list it, and
   * nothing is left there however this process ends.
   */
  async create(commit: string): Promise<void> {
    const { repo, root } = this;
    await repo.git.run(["worktree add --quiet --detach --no-checkout", root, commit]);
    const record = await withLinked(repo, root, ({ gitDir }) => Promise.resolve(gitDir));
    const moved = join(this.folder, "git");
    cpSync(record, moved, { recursive: true });
    removeAll(record);
    attempt(() => rmdirSync(dirname(record)));
    writeFileSync(join(moved, "commondir"), `${repo.commonDir}\n`);
    writeFileSync(join(moved, "gitdir"), `${join(root, ".git")}\n`);
    removeAll(join(root, ".git"));
    writeFileSync(join(root, ".git"), `gitdir: ${moved}\n`);
  }

  /** Removes all that the last command left. Only the copied folders are kept, since they are slow to copy. */
  async moveTo(target: State): Promise<void> {
    const { repo, root, local } = this;
    const aside = (at: number): string => join(this.folder, `aside-${at}`);
    for (const [at, path] of local.paths.entries())
      if (this.copied.has(path) && new Disk(root).folder(path))
        renameSync(osPath(`${root}/${path}`), aside(at));
    this.copied.clear();

    const commit = await commitUnder(repo, target);
    await withLinked({ ...repo, progress: () => {} }, root, async (linked) => {
      await linked.git.run(["checkout --quiet --force --detach --no-recurse-submodules", commit]);
      await linked.git.run(["clean --quiet -ffdx"]);
      await addUncommittedWork(linked, target);
    });

    for (const [at, path] of local.paths.entries()) {
      const [disk, place] = [new Disk(root), `${root}/${path}`];
      if (ancestorsOf(path).some((folder) => disk.stat(folder) && !disk.folder(folder))) continue;
      makeFolder(dirname(place));
      // Git leaves an empty folder for a submodule.
      if (disk.folder(path) && namesIn(place).length === 0) removeAll(place);
      const isFree = !statIfPresent(place);
      if (isFree && statIfPresent(aside(at))) renameSync(aside(at), osPath(place));
      else await local.copy(path, root);
      if (isFree && statIfPresent(place)) this.copied.add(path);
    }
  }
}

export function withScratchWorktree<T>(
  repo: Repo,
  start: State,
  local: LocalFiles,
  job: (scratch: ScratchWorktree) => Promise<T>,
): Promise<T> {
  return withTemporaryFolder(async (folder) => {
    const scratch = new ScratchWorktree(repo, folder, local);
    await scratch.create(await commitUnder(repo, start));
    return job(scratch);
  });
}
