// Finds or fetches what the benchmark needs, and keeps it in one folder between runs.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { findProgram } from "../src/os/programs.js";

export const HOME = resolve(process.env.BENCH_DIR ?? join(tmpdir(), "git-checkpoint-bench"));
export const TOOL = [process.execPath, resolve("dist/cli/git-checkpoint.cjs")];

/** Nothing of the caller's but PATH: NODE_EXTRA_CA_CERTS alone would add 40 ms to each start of Node. */
export const ENV = {
  PATH: process.env.PATH,
  HOME,
  GIT_CONFIG_NOSYSTEM: "1",
  JJ_USER: "Bench",
  JJ_EMAIL: "bench@example.com",
};

export const TREES = { small: "drivers/misc", middle: "Documentation", kernel: "." };
export type TreeName = keyof typeof TREES;

export function sh(cwd: string, [program, ...args]: readonly string[], input?: string): string {
  return execFileSync(program!, args, {
    cwd,
    env: ENV,
    input,
    encoding: "utf8",
    maxBuffer: 2 ** 30,
    stdio: "pipe",
  });
}

function once(path: string, make: (draft: string) => void): string {
  if (existsSync(path)) return path;
  console.error(`preparing ${path}`);
  rmSync(`${path}.draft`, { recursive: true, force: true });
  mkdirSync(`${path}.draft`, { recursive: true });
  make(`${path}.draft`);
  renameSync(`${path}.draft`, path);
  return path;
}

export function prepareHome(): void {
  mkdirSync(HOME, { recursive: true });
  writeFileSync(
    join(HOME, ".gitconfig"),
    "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n[maintenance]\nauto = false\n",
  );
}

export function findJj(): string {
  const prefix = join(HOME, "jj");
  const found = findProgram("jj", process.env) ?? findProgram("jj", { PATH: join(prefix, "bin") });
  if (found) return found;
  if (!findProgram("micromamba", process.env))
    throw new Error("put jj on PATH, or micromamba, which installs it from conda-forge");
  execFileSync("micromamba", ["create", "-q", "-y", "-p", prefix, "-c", "conda-forge", "jujutsu"], {
    stdio: ["ignore", 2, 2],
  });
  return join(prefix, "bin", "jj");
}

function linuxSource(): string {
  return once(join(HOME, "linux"), (draft) => {
    const download = once(join(HOME, "package"), (cwd) => {
      const name = /linux-source-[\d.]+/.exec(sh(cwd, ["apt-cache", "depends", "linux-source"]))?.[0];
      if (!name) throw new Error("apt knows no linux-source package; run apt-get update");
      execFileSync("apt-get", ["download", name], { cwd, stdio: ["ignore", 2, 2] });
      sh(cwd, ["dpkg-deb", "-x", readdirSync(cwd)[0]!, "."]);
    });
    const sources = join(download, "usr", "src");
    const archive = readdirSync(sources).find((name) => /^linux-source.*\.tar\.xz$/.test(name))!;
    sh(draft, ["tar", "xf", join(sources, archive), "--strip-components=1", "--no-same-owner"]);
    // Debian's packaging appends a rule that ignores the whole top level.
    sh(draft, ["sed", "-i", "/^\\/\\*$/d", ".gitignore"]);
  });
}

/** A committed copy of a tree, with no snapshots. Each tool gets its own, so that none warms or upsets another's cache. */
export function freshRepository(tree: TreeName, owner: string): string {
  const folder = once(join(HOME, `${tree}-${owner}`), (draft) => {
    sh(draft, ["cp", "-a", `${join(linuxSource(), TREES[tree])}/.`, "."]);
    sh(draft, ["git", "init", "-q", "-b", "main"]);
    // The kernel's own rules match its .gitignore files.
    sh(draft, ["git", "-c", "core.looseCompression=1", "add", "-A", "--force"]);
    sh(draft, ["git", "commit", "-q", "-m", "Import"]);
    sh(draft, ["git", "tag", "import"]);
    sh(draft, ["git", "-c", "pack.window=0", "repack", "-adq"]);
  });
  for (const leftover of [".jj", ".git/checkpoint"])
    rmSync(join(folder, leftover), { recursive: true, force: true });
  const ours = sh(folder, [
    "git",
    "for-each-ref",
    "--format=delete %(refname)",
    "refs/checkpoint*",
    "refs/checkpoint",
    "refs/jj",
  ]);
  sh(folder, ["git", "update-ref", "--stdin"], ours);
  sh(folder, ["git", "checkout", "-q", "-f", "-B", "main", "import"]);
  sh(folder, ["git", "clean", "-qxdf"]);
  // As in a clone, a remote has the history.
  sh(folder, ["git", "update-ref", "refs/remotes/origin/main", "import"]);
  // The objects of earlier runs would slow the backup down.
  if (!/^count: 0$[^]*^packs: 1$/m.test(sh(folder, ["git", "count-objects", "-v"]))) {
    sh(folder, ["git", "reflog", "expire", "--expire=now", "--all"]);
    sh(folder, ["git", "-c", "pack.window=0", "repack", "-adq"]);
    sh(folder, ["git", "prune"]);
  }
  return folder;
}
