import { lstatSync, readlinkSync, statSync, symlinkSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { attempt, CheckpointError, systemCode } from "../errors.js";
import { osPath } from "./bytes.js";
import { IS_WINDOWS } from "./platform.js";

/** Windows without Developer Mode, and volumes such as FAT. */
const NO_LINKS = new Set(["EPERM", "ENOTSUP", "ENOSYS", "EISDIR", "ENOENT"]);

/** Makes a symbolic link at `draft`, which is going to be renamed to `file`. */
export function makeLink(target: Buffer, draft: string, file: string): void {
  // Windows has one kind of link for folders and one for files.
  const isFolder =
    IS_WINDOWS && attempt(() => statSync(resolve(dirname(file), String(target))).isDirectory());
  try {
    symlinkSync(target, osPath(draft), isFolder ? "dir" : "file");
    // Some file systems report success and make nothing.
    lstatSync(osPath(draft));
  } catch (error) {
    if (!NO_LINKS.has(systemCode(error) ?? "")) throw error;
    throw new CheckpointError(
      "no-links",
      `${file} is a symbolic link, and none can be made here`,
      "on Windows, turn on Developer Mode; or run `git config core.symlinks false` to get links as plain files",
      error,
    );
  }
}

/** A link's target, with `/` between names as git stores it. */
export function readLink(file: string): Buffer {
  const target = readlinkSync(osPath(file), { encoding: "buffer" });
  return IS_WINDOWS ? Buffer.from(String(target).replaceAll("\\", "/")) : target;
}
