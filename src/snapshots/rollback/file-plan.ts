// The second half of a plan: compares the target with the disk, and lists the writes and removals.
import type { Stats } from "node:fs";
import { basename, dirname, join } from "node:path";
import { blobId, Mode } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { GitError } from "../../git/run.js";
import { filesBelow, statIfPresent } from "../../os/files.js";
import { ancestorsOf, byPath, joinPath } from "../../os/paths.js";
import { withTemporaryFolder } from "../../os/temporary.js";
import { Disk, isDenied } from "../capture/disk.js";
import { idOfLargeFile, IN_MEMORY_LIMIT } from "../capture/hashing.js";
import { Spellings } from "../capture/spellings.js";
import { checkOutVersions, needsCheckout } from "../files/bytes.js";
import type { State } from "../files/state.js";
import type { View } from "../files/view.js";
import type { Skipped } from "../format/details.js";
import { fitSpellings } from "./target-spellings.js";
import type { Target, Wanted } from "./target.js";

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
  /** The files now. */
  now: View;
  writes: Write[];
  removals: Removal[];
  skipped: Skipped[];
}

/** The id of a file's bytes exactly as they are. */
export async function idOnDisk(repo: Repo, disk: Disk, path: string, stats: Stats): Promise<string> {
  return stats.size > IN_MEMORY_LIMIT
    ? idOfLargeFile(repo, disk.file(path))
    : blobId(repo.hash, disk.read(path, stats));
}

export const idOfFile = (repo: Repo, file: string): Promise<string> =>
  idOnDisk(repo, new Disk(dirname(file)), basename(file), statIfPresent(file)!);

/** The permissions for a restored file. The group and others never gain access that the present file denies them. */
function permissionsFor(wanted: Wanted, target: State, existing: Existing | undefined): number {
  if (wanted.exactly !== undefined) return wanted.exactly;
  const now = existing?.stats.isFile() ? existing.stats.mode : undefined;
  const allowed = now === undefined ? 0o777 : 0o700 | (now & 0o066) | ((now & 0o044) >> 2);
  const usual = (wanted.mode === Mode.executable ? 0o777 : 0o666) & ~(target.details.umask ?? 0);
  return (wanted.permissions ?? (now === undefined ? usual & ~process.umask() : usual)) & allowed;
}

class Planner {
  private readonly disk: Disk;
  private readonly spellings: Spellings;
  private readonly writes: Write[] = [];
  private readonly removals = new Map<string, Existing>();
  private readonly skipped: Map<string, string>;

  private readonly repo: Repo;

  constructor(private readonly target: Target) {
    this.repo = target.repo;
    this.disk = new Disk(this.repo.root);
    this.spellings = new Spellings(this.repo);
    this.skipped = target.skipped;
  }

  async plan(): Promise<FilePlan> {
    const { files, state, now } = this.target;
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
      target: state,
      now,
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
    const owner = await this.target.now.ownerOf(path);
    for (const folder of ancestorsOf(path).filter((above) => above.length > owner.folder.length)) {
      const foreign =
        this.disk.isRepository(folder) &&
        (await owner.repo.objects.entryAt(owner.state.tree, owner.local(folder)))?.mode !== Mode.tree;
      if (foreign || this.isGitFolder(folder, owner.folder)) return "nested-repository";
    }
    const existing = await this.examine(path);
    if (!wanted) {
      if (existing) this.removals.set(path, existing);
      return undefined;
    }
    if (!existing && !(await this.clearTheWay(this.spellings.of(path)))) return "in-the-way";
    // Without core.fileMode, git's record of a clean file says nothing about its executable bit.
    const keepsBit =
      !wanted.isExact &&
      !wanted.keepsBytes &&
      wanted.mode === Mode.file &&
      !this.repo.config.flag("core.fileMode", true) &&
      existing?.stats.isFile() &&
      existing.stats.mode & 0o100;
    const mode = keepsBit ? Mode.executable : wanted.mode;
    this.writes.push({
      path,
      wanted,
      existing,
      permissions: permissionsFor({ ...wanted, mode }, this.target.state, existing),
    });
    return undefined;
  }

  /** On a file system that ignores case, `.GIT` is the repository itself. */
  private isGitFolder(folder: string, top: string): boolean {
    const stats = this.disk.folder(folder);
    return stats !== undefined && stats.ino === this.disk.folder(joinPath(top, ".git"))?.ino;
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
      file.split("/").includes(".git") ||
      (!this.target.options.force && (folder !== undefined || this.skipped.has(file)));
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
    const compared = wanted.permissions === undefined && wanted.exactly === undefined ? 0o100 : 0o777;
    return stats.isFile() && (stats.mode & compared) === (permissions & compared);
  }

  /** Drops each write that would leave the file as it is. */
  private async withoutNoOps(): Promise<Write[]> {
    const { now } = this.target;
    const needless = new Set<Write>();
    const doubtful: Write[] = [];
    for (const write of this.writes.filter(
      (candidate) => candidate.existing && this.hasRightMode(candidate),
    )) {
      const { oid, keepsBytes } = write.wanted;
      if (needsCheckout(write.wanted) && !keepsBytes) {
        const present = await now.at(write.path);
        if (present.is !== "saved" || (present.inTree ?? oid) === oid) doubtful.push(write);
      } else if (keepsBytes || oid === write.existing!.oid) needless.add(write);
    }
    if (doubtful.length > 0) {
      await withTemporaryFolder(async (folder) => {
        const files = await checkOutVersions(
          new Map(doubtful.map(({ path, wanted }) => [path, wanted])),
          join(folder, "files"),
          now,
        );
        for (const write of doubtful)
          if ((await idOfFile(this.repo, files.get(write.path)!)) === write.existing!.oid)
            needless.add(write);
      });
    }
    return this.writes.filter((write) => !needless.has(write));
  }
}

/** Plans the writes and removals. The files now must be readable by git: flush the writer that captured them first. */
export async function planFiles(target: Target): Promise<FilePlan> {
  await fitSpellings(target);
  return new Planner(target).plan();
}
