// Real SQLite databases, through the sqlite3 program.
import { spawnSync } from "node:child_process";

export const hasSqlite = spawnSync("sqlite3", ["--version"]).status === 0;

function sqlite(repo, path, ...commands) {
  const { status, stdout, stderr } = repo.exec("sqlite3", [path, ...commands]);
  if (status !== 0) throw new Error(`sqlite3 ${path}: ${stderr}`);
  return stdout.trim();
}

/** Commits a row that is padded to `bytes`, and leaves it in the `-wal` file, as a running server does. */
export function addRows(repo, path, name, bytes = 0) {
  sqlite(
    repo,
    path,
    ".dbconfig no_ckpt_on_close on",
    "pragma journal_mode=wal; pragma wal_autocheckpoint=0; pragma synchronous=off;",
    `create table if not exists rows(name, padding); insert into rows values('${name}', randomblob(${bytes}));`,
  );
}

/** The names in a copy of a database, with commas between them. It fails unless the copy is sound. */
export function rowsIn(repo, database, log) {
  repo.write({ "../copy": null, "../copy/db": database, ...(log && { "../copy/db-wal": log }) });
  const [check, names] = sqlite(
    repo,
    "../copy/db",
    "pragma integrity_check; select group_concat(name) from rows",
  ).split("\n");
  if (check !== "ok") throw new Error(`the database is damaged: ${check}`);
  return names;
}
