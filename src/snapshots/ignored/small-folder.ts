// Lists a folder that no snapshot covers, so that it can be saved before a call removes it.
import { readdirSync } from "node:fs";
import { attempt } from "../../errors.js";
import { fromBytes, osPath } from "../../os/bytes.js";
import { statIfPresent } from "../../os/files.js";
import { joinPath } from "../../os/paths.js";
import { isMadeByToolOnly, MARKS_OF_TOOLS } from "./names.js";

/** Of an ignored folder with more files than this, only likely secrets and databases are covered. */
export const SMALL_FOLDER_FILES = 200;
/** A larger folder is not searched to its end. */
export const SEARCHED_ENTRIES = 2000;
/** All the ignored files that are covered without being named take at most this. */
export const MAX_TOTAL_BYTES = 100 * 2 ** 20;

/**
 * The paths of its files from its own top, without dependencies and caches. Nothing if it is no folder, is not small, or
 * holds a repository.
 */
export function filesOfSmallFolder(top: string): string[] | undefined {
  const [files, folders] = [[], [""]] as [string[], string[]];
  let bytes = 0;
  for (const folder of folders) {
    const options = { withFileTypes: true, encoding: "buffer" } as const;
    const entries = attempt(() => readdirSync(osPath(`${top}/${folder}`), options));
    if (!entries || entries.length + folders.length > SEARCHED_ENTRIES) return undefined;
    const names = entries.map(({ name }) => fromBytes(name));
    if (names.includes(".git")) return undefined;
    if (names.some((name) => MARKS_OF_TOOLS.includes(name))) continue;
    for (const [at, entry] of entries.entries()) {
      const path = joinPath(folder, names[at]!);
      if (entry.isDirectory() && !isMadeByToolOnly(path)) folders.push(path);
      if (!entry.isFile() && !entry.isSymbolicLink()) continue;
      bytes += attempt(() => statIfPresent(`${top}/${path}`))?.size ?? 0;
      if (files.push(path) > SMALL_FOLDER_FILES || bytes > MAX_TOTAL_BYTES) return undefined;
    }
  }
  return files;
}
