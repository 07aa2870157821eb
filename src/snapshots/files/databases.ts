// A database and its log are one unit: either is useless, or harmful, beside another version of the other.
import { isWithinAny } from "../../os/paths.js";

const COMPANION = /-(wal|shm|journal)$/;

export const isDatabase = (path: string): boolean => /\.(db3?|sqlite3?|duckdb|rdb|mdb|realm)$/i.test(path);

/** The database that this would be the log of, or else the path itself. */
export const mainFileOf = (path: string): string => path.replace(COMPANION, "");

export const filesOfDatabase = (main: string): string[] =>
  ["", "-wal", "-shm", "-journal"].map((ending) => main + ending);

/** SQLite rebuilds this file from the log, and changes it even to read. */
export const isLogIndex = (path: string): boolean => path.endsWith("-shm");

/**
 * The main file of the database that a path belongs to, if it does. A database with an unusual name is known by its
 * `-wal` file, which `exists` is asked for.
 */
export function databaseOf(path: string, exists: (path: string) => boolean): string | undefined {
  const main = mainFileOf(path);
  return isDatabase(main) || exists(`${main}-wal`) ? main : undefined;
}

/** Whether `paths` name this file, a folder around it, or the database that it is the log of. */
export const isAmong = (path: string, paths: readonly string[]): boolean =>
  isWithinAny(path, paths) || paths.includes(mainFileOf(path));
