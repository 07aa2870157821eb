// The second half of planning a rollback: compares the target files with the disk, and lists the writes and
// removals.
import type { Stats } from "node:fs";
import { join } from "node:path";
import { objectId } from "../../git/hash.js";
import { Mode } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { GitError } from "../../git/run.js";
import { entryAt, fileAt } from "../../git/trees.js";
import { filesBelow } from "../../os/files.js";
import { ancestorsOf, byPath } from "../../os/paths.js";
import { withTemporaryFolder } from "../../os/temporary.js";
import type { WorkingTree } from "../capture/capture.js";
import { Disk, isDenied } from "../capture/disk.js";
import { idOfLargeFile, IN_MEMORY_LIMIT } from "../capture/hashing.js";
import { Spellings } from "../capture/spellings.js";
import type { Skipped } from "../format/details.js";
import type { State } from "../files/state.js";
import { checkOutAside } from "./checkout.js";
import type { TargetFiles, Wanted } from "./target-files.js";
import { fitSpellings } from "./target-spellings.js";

/** A file or link that is on disk now. */
export interface Existing {
  stats: Stats;
  oid: string;
}

export interface Write {
  path: string;
  wanted: Wanted;
  permissions: number;
  existing: Existing | undefined;
}

export interface Removal {
  path: string;
  existing: Existing;
}

export interface FilePlan {
  target: State;
  writes: Write[];
  removals: Removal[];
  skipped: Skipped[];
}

/** The id of a file's bytes exactly as they are. */
export async function idOnDisk(repo: Repo, disk: Disk, path: string, stats: Stats): Promise<string> {
  return stats.size > IN_MEMORY_LIMIT
    ? idOfLargeFile(repo, disk.file(path))
    : objectId(repo.hash, "blob", disk.read(path, stats));
}

/** The permissions for a restored file. The group and others never gain access that the present file denies them. */
function permissionsFor(wanted: Wanted, target: State, existing: Existing | undefined): number {
  if (wanted.exactly !== undefined) return wanted.exactly;
  const now = existing?.stats.isFile() ? existing.stats.mode : undefined;
  const allowed = now === undefined ? 0o777 : 0o700 | (now & 0o066) | ((now & 0o044) >> 2);
  const usual = (wanted.mode === Mode.executable ? 0o777 : 0o666) & ~(target.details.umask ?? 0);
  return (wanted.atMost ?? (now === undefined ? usual & ~process.umask() : usual)) & allowed;
}

class Planner {
  private readonly disk: Disk;
  private readonly spellings: Spellings;
  private readonly writes: Write[] = [];
  private readonly removals = new Map<string, Existing>();
  private readonly skipped: Map<string, string>;

  constructor(
    private readonly repo: Repo,
    private readonly working: WorkingTree,
    private readonly targetFiles: TargetFiles,
    private readonly force: boolean,
  ) {
    this.disk = new Disk(repo.root);
    this.spellings = new Spellings(repo);
    this.skipped = new Map(targetFiles.skipped);
  }

  async plan(): Promise<FilePlan> {
    const { files, target } = this.targetFiles;
    const removalsFirst = [...files].sort(([, a], [, b]) => Number(Boolean(a)) - Number(Boolean(b)));
    for (const [done, [path, wanted]] of removalsFirst.entries()) {
      this.repo.progress(`Comparing files (${done} of ${files.size})`);
      const reason = await this.consider(path, wanted).catch((error: unknown) => {
        if (isDenied(error) || error instanceof GitError) return "unreadable";
        throw error;
      });
      if (reason) this.skipped.set(path, reason);
    }
    return {
      target,
      writes: (await this.withoutNoOps()).sort(byPath),
      removals: [...this.removals].map(([path, existing]) => ({ path, existing })).sort(byPath),
      skipped: [...this.skipped].map(([path, reason]) => ({ path, reason })).sort(byPath),
    };
  }

  private async examine(path: string): Promise<Existing | undefined> {
    const stats = this.spellings.stat(path);
    return stats?.isFile() || stats?.isSymbolicLink()
      ? { stats, oid: await idOnDisk(this.repo, this.disk, path, stats) }
      : undefined;
  }

  /** Plans one path, or says why it stays as it is. */
  private async consider(path: string, wanted: Wanted | undefined): Promise<string | undefined> {
    for (const folder of ancestorsOf(path)) {
      const foreign =
        this.disk.isRepository(folder) &&
        (await entryAt(this.repo.objects, this.working.tree, folder))?.mode !== Mode.tree;
      if (foreign || this.isGitFolder(folder)) return "nested-repository";
    }
    const existing = await this.examine(path);
    if (!wanted) {
      if (existing) this.removals.set(path, existing);
      return undefined;
    }
    if (!existing && !(await this.clearTheWay(this.spellings.of(path)))) return "in-the-way";
    // Without core.fileMode, git's record of a clean file says nothing about its executable bit.
    const keepsBit =
      wanted.form === "checkout" &&
      wanted.mode === Mode.file &&
      !this.repo.config.flag("core.fileMode", true) &&
      existing?.stats.isFile() &&
      existing.stats.mode & 0o100;
    const mode = keepsBit ? Mode.executable : wanted.mode;
    this.writes.push({
      path,
      wanted,
      existing,
      permissions: permissionsFor({ ...wanted, mode }, this.targetFiles.target, existing),
    });
    return undefined;
  }

  /** On a file system that ignores case, `.GIT` is the repository itself. */
  private isGitFolder(folder: string): boolean {
    const stats = this.disk.folder(folder);
    return stats !== undefined && stats.ino === this.disk.folder(".git")?.ino;
  }

  /**
   * Plans to remove a file where a folder has to be, a folder where a file has to be, or a file whose name is spelt
   * otherwise, if all of it can be saved first.
   */
  private async clearTheWay(path: string): Promise<boolean> {
    const folder = this.disk.folder(path);
    const inTheWay = folder
      ? filesBelow(this.disk.file(path)).map((file) => `${path}/${file}`)
      : [...ancestorsOf(path), path].filter((place) => this.disk.stat(place) && !this.disk.folder(place));
    const unplanned = inTheWay.filter((file) => !this.removals.has(file));
    const mustStay = (file: string): boolean =>
      file.split("/").includes(".git") || (!this.force && (folder !== undefined || this.skipped.has(file)));
    if (unplanned.some(mustStay) || (folder && this.disk.isRepository(path))) return false;
    const found = new Map<string, Existing>();
    for (const file of unplanned) {
      const existing = await this.examine(file);
      if (!existing) return false;
      found.set(file, existing);
    }
    for (const [file, existing] of found) {
      this.removals.set(file, existing);
      this.skipped.delete(file);
    }
    return true;
  }

  private hasRightMode({ wanted, existing, permissions }: Write): boolean {
    const stats = existing!.stats;
    if (wanted.mode === Mode.link)
      return stats.isSymbolicLink() || !this.repo.config.flag("core.symlinks", true);
    const compared = wanted.atMost === undefined && wanted.exactly === undefined ? 0o100 : 0o777;
    return stats.isFile() && (stats.mode & compared) === (permissions & compared);
  }

  /** Drops each write that would leave the file as it is. */
  private async withoutNoOps(): Promise<Write[]> {
    const { repo, working } = this;
    const needless = new Set<Write>();
    const doubtful: Write[] = [];
    for (const write of this.writes.filter(
      (candidate) => candidate.existing && this.hasRightMode(candidate),
    )) {
      const { form, oid } = write.wanted;
      if (form === "checkout") {
        const stored = await fileAt(repo.objects, working.tree, write.path);
        if (!stored || stored.oid === oid) doubtful.push(write);
      } else if (form === "present" || oid === write.existing!.oid) needless.add(write);
    }
    if (doubtful.length > 0) {
      await withTemporaryFolder(async (folder) => {
        const into = join(folder, "files");
        const files = new Map(doubtful.map(({ path, wanted }) => [path, wanted]));
        await checkOutAside(repo, {
          files,
          tree: this.targetFiles.target.tree,
          workingTree: working.tree,
          into,
        });
        const aside = new Disk(into);
        for (const write of doubtful) {
          if ((await idOnDisk(repo, aside, write.path, aside.stat(write.path)!)) === write.existing!.oid)
            needless.add(write);
        }
      });
    }
    return this.writes.filter((write) => !needless.has(write));
  }
}

/** Plans the writes and removals. `working` must be readable by git: flush the writer that captured it first. */
export async function planFiles(
  repo: Repo,
  working: WorkingTree,
  targetFiles: TargetFiles,
  force: boolean,
): Promise<FilePlan> {
  return new Planner(repo, working, await fitSpellings(repo, working, targetFiles), force).plan();
}
