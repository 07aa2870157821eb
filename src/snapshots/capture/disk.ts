import { closeSync, constants, openSync, readFileSync, type Stats } from "node:fs";
import { systemCode } from "../../errors.js";
import { Mode } from "../../git/objects.js";
import { osPath } from "../../os/bytes.js";
import { isLink, statIfPresent, type BriefStats } from "../../os/files.js";
import { readLink } from "../../os/links.js";
import { parentOf } from "../../os/paths.js";

export function isDenied(error: unknown): boolean {
  return ["EACCES", "EPERM", "EIO", "ENAMETOOLONG", "EILSEQ"].includes(systemCode(error) ?? "");
}

/** Whether a read failed because the file or link has been replaced by a folder, a socket or the like. */
export function hasChangedType(error: unknown): boolean {
  return ["EISDIR", "EINVAL", "ENXIO", "EAGAIN"].includes(systemCode(error) ?? "");
}

/** One look at the working tree. It never goes through a link, and remembers the folders that it saw. */
export class Disk {
  private readonly folders = new Map<string, Stats | undefined>();

  constructor(private readonly root: string) {}

  file(path: string): string {
    return `${this.root}/${path}`;
  }

  folder(path: string): Stats | undefined {
    if (!this.folders.has(path)) {
      const stats = this.stat(path);
      this.folders.set(path, stats?.isDirectory() ? stats : undefined);
    }
    return this.folders.get(path);
  }

  stat(path: string): Stats | undefined {
    const parent = parentOf(path);
    return parent === "" || this.folder(parent) ? statIfPresent(this.file(path)) : undefined;
  }

  /** Like `stat`, for a path that we may not be allowed to look at. */
  peek(path: string): Stats | "unreadable" | undefined {
    try {
      return this.stat(path);
    } catch (error) {
      if (isDenied(error)) return "unreadable";
      throw error;
    }
  }

  isRepository(folder: string): boolean {
    return typeof this.peek(`${folder}/.git`) === "object";
  }

  /** A file's bytes, or a link's target. */
  read(path: string, stats: BriefStats): Buffer {
    const file = osPath(this.file(path));
    if (isLink(stats)) return readLink(this.file(path));
    const descriptor = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    try {
      return readFileSync(descriptor);
    } finally {
      closeSync(descriptor);
    }
  }
}

/** The mode that git would give the file. */
export const modeOnDisk = (stats: BriefStats): number =>
  isLink(stats) ? Mode.link : stats.mode & 0o100 ? Mode.executable : Mode.file;

/** Tells that a file which is not saved has changed. Unlike a signature, it stays the same in a copy of the project. */
export const stampOf = (stats: BriefStats | undefined): string =>
  stats ? `${stats.size}@${Math.round(stats.mtimeMs)}` : "-";
