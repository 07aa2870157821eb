// What a project needs in order to run and no snapshot holds: installed dependencies, ignored settings, submodules.
// They are copied and never linked, since a command would write through a link into the user's files.
import { constants, copyFileSync, readlinkSync, utimesSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { setImmediate as breathe } from "node:timers/promises";
import type { Repo } from "../../git/repo.js";
import { osPath } from "../../os/bytes.js";
import { makeFolder, namesIn, readIfPresent, statIfPresent } from "../../os/files.js";
import { makeLink } from "../../os/links.js";
import { coveredBy, isWithinAny, nameOf, parentOf } from "../../os/paths.js";
import { isBelow, relativePath } from "../../os/platform.js";
import { Disk, isDenied } from "../capture/disk.js";
import { noteFolders } from "../capture/note-folders.js";
import { listIgnored } from "../capture/untracked.js";
import type { State } from "../files/state.js";
import { isBuilt, isDependencyFolder } from "../ignored/names.js";

/** A larger file is more likely a data set than a setting. */
const MAX_BYTES = 100 * 2 ** 20;

export class LocalFiles {
  private readonly disk: Disk;
  private copied = 0;

  private constructor(
    private readonly repo: Repo,
    /** Files and folders, none inside another. */
    readonly paths: readonly string[],
    /** Those that are copied with all that is in them. */
    private readonly whole: readonly string[],
  ) {
    this.disk = new Disk(repo.root);
  }

  /** `named` are copied whatever they are. */
  static async list(repo: Repo, latest: State, named: readonly string[]): Promise<LocalFiles> {
    const ignored = (await listIgnored(repo)).map((path) => path.replace(/\/$/, ""));
    const { nested, skipped } = latest.details;
    const notes = noteFolders(repo);
    const all = new Set([...named, ...ignored, ...[...nested, ...skipped].map(({ path }) => path)]);
    const paths = [...all].filter((path) => !coveredBy(parentOf(path), all) && !isWithinAny(path, notes));
    return new LocalFiles(repo, paths, [...named, ...nested.map(({ path }) => path)]);
  }

  /** Old build products are left out: they would stand in for the code that is being tested. */
  private isLeftOut(path: string, isFolder: boolean, size: number): boolean {
    if (this.whole.some((named) => named.startsWith(`${path}/`))) return false;
    if (!isFolder) return isBuilt(path, false) || size > MAX_BYTES;
    const dotGit = this.disk.stat(`${path}/.git`)?.isFile() && readIfPresent(this.disk.file(`${path}/.git`));
    return isBuilt(path, true) || /[/\\]worktrees[/\\][^/\\]+\s*$/.test(String(dotGit));
  }

  /** A link into the project, as from `node_modules` to a workspace, has to lead to the same place in the copy. */
  private targetOf(path: string, root: string): string {
    const target = readlinkSync(osPath(this.disk.file(path)));
    const place = resolve(dirname(this.disk.file(path)), target);
    if (place !== this.repo.root && !isBelow(this.repo.root, place)) return place;
    return isAbsolute(target) ? join(root, relativePath(this.repo.root, place)) : target;
  }

  /** Copies one of `paths` to the same place below `root`. What cannot be read is passed over. */
  async copy(path: string, root: string, isWhole = false): Promise<void> {
    const stats = this.disk.peek(path);
    if (typeof stats !== "object" || nameOf(path) === ".git") return;
    const whole = isWhole || this.whole.includes(path) || (!stats.isFile() && isDependencyFolder(path));
    if (!whole && this.isLeftOut(path, stats.isDirectory(), stats.size)) return;
    const [from, to] = [this.disk.file(path), `${root}/${path}`];
    if (!stats.isDirectory() && statIfPresent(to)) return;
    // Lets the progress line move, and Ctrl-C be heard.
    if (++this.copied % 200 === 0) {
      this.repo.progress(`Copying dependencies and ignored files (${this.copied})`);
      await breathe();
    }
    try {
      if (stats.isSymbolicLink()) makeLink(Buffer.from(this.targetOf(path, root)), to, to);
      else if (stats.isFile()) {
        copyFileSync(osPath(from), osPath(to), constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
        utimesSync(osPath(to), stats.atime, stats.mtime);
      } else if (stats.isDirectory() && (statIfPresent(to)?.isDirectory() ?? true)) {
        makeFolder(to);
        for (const name of namesIn(from)) await this.copy(`${path}/${name}`, root, whole);
      }
    } catch (error) {
      if (!isDenied(error) && statIfPresent(from)) throw error;
    }
  }
}
