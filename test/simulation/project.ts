// The simulation's project: one file of each kind that the tool treats in its own way.
import { createHash } from "node:crypto";
import { readFileSync, statSync, utimesSync } from "node:fs";
import { plainFolder } from "../places/support.js";
import { hookedRepo } from "../support/agent.js";
import { addRows, hasSqlite, rowsIn } from "../support/sqlite.js";
import { BLANK, withLine } from "./model.js";

/** What the top of the project is. In a plain folder, `lib` is no repository either. */
export const LAYOUTS = ["repository", "folder", "repository", "folder of repositories"];
export const DATABASE = "app.db";
export const OVERSIZED = "big.bin";
export const RULES = ".gitignore";
export const IGNORED = [".env", "data/kept.txt", "lib/.env"];
export const TEXT_FILES = ["tracked.txt", "constructor", "src/new.txt", "lib/nested.txt", ...IGNORED];
export const FILES = [...TEXT_FILES, OVERSIZED, RULES, ...(hasSqlite ? [DATABASE] : [])];

const ALL_RULES = ".env\ndata/\napp.db*\n";
const MAX_FILE_SIZE = 300_000;

export class Project {
  rows = new Map();

  /** `layout` is one of `LAYOUTS`. */
  constructor(public layout) {
    const files = { [RULES]: ALL_RULES, "tracked.txt": BLANK };
    this.repo = layout === "repository" ? hookedRepo(files) : plainFolder(files).folder;
    this.repo.write({ "lib/.gitignore": ".env\n", "lib/nested.txt": BLANK, constructor: BLANK });
    this.repo.git("config", "--global", "checkpoint.maxFileSize", String(MAX_FILE_SIZE));
    if (layout !== "folder") this.repo.sh("cd lib; git init -q --template=; git add .; git commit -qm lib");
    for (const path of [...IGNORED, OVERSIZED, DATABASE].filter((file) => FILES.includes(file)))
      this.write(path, "person", path);
  }

  bytesOf(path) {
    return this.repo.has(path) ? readFileSync(this.repo.path(path)) : undefined;
  }

  /** A database stands for its rows, and an oversized file for its first line. */
  contentOf(path, bytes, log) {
    if (!bytes || path !== DATABASE) return bytes?.toString().split("\0")[0];
    const key = createHash("sha1")
      .update(bytes)
      .update(log ?? "")
      .digest("hex");
    if (!this.rows.has(key)) this.rows.set(key, rowsIn(this.repo, bytes, log));
    return this.rows.get(key);
  }

  read() {
    const log = this.bytesOf(`${DATABASE}-wal`);
    return Object.fromEntries(FILES.map((path) => [path, this.contentOf(path, this.bytesOf(path), log)]));
  }

  write(path, who, text) {
    const now = this.bytesOf(path)?.toString();
    if (path === DATABASE) addRows(this.repo, path, text);
    else if (path === RULES) this.repo.write({ [path]: now === ALL_RULES ? "data/\n" : ALL_RULES });
    else if (path === OVERSIZED) this.repo.write({ [path]: `${text}\0`.padEnd(MAX_FILE_SIZE + 1) });
    else this.repo.write({ [path]: withLine(now, who, text) });
  }

  remove(path) {
    for (const ending of ["", "-wal", "-shm"]) this.repo.write({ [path + ending]: null });
  }

  /** A teammate commits a line of their own on top of HEAD, and it is pulled. Nothing if that file is not there. */
  pull(text) {
    const { repo } = this;
    const { status, stdout } = repo.exec("git", ["show", "HEAD:tracked.txt"]);
    if (status !== 0 || !repo.has("tracked.txt")) return;
    repo.write({ "../theirs": withLine(stdout, "teammate", text) });
    repo.sh(`export GIT_INDEX_FILE=$PWD/../index; git read-tree HEAD
      git update-index --cacheinfo 100644,$(git hash-object -w ../theirs),tracked.txt
      git update-ref refs/remotes/origin/main $(git commit-tree -p HEAD -m Theirs $(git write-tree))
      unset GIT_INDEX_FILE; git merge -q --ff-only --autostash refs/remotes/origin/main
      git diff --quiet --diff-filter=U || { git checkout -q --theirs tracked.txt; git reset -q; git stash drop -q; }`);
  }

  /** Dates a write later than a formatter's, which would count for the edit before it. */
  postdate(path) {
    if (!this.repo.has(path)) return;
    const later = statSync(this.repo.path(path)).mtimeMs / 1000 + 60;
    utimesSync(this.repo.path(path), later, later);
  }
}
