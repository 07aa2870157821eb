import { join, resolve } from "node:path";
import { toBytes } from "../../git/bytes.js";
import { readFileSync } from "node:fs";
import { ancestorsOf } from "../../git/paths.js";
import type { Repo } from "../../git/repo.js";

/** Returns the path itself, or the outermost folder above it, that the patterns match. */
export type Matcher = (path: string) => string | undefined;

export interface Settings {
  maxFileSize: number;
  maxFolderFiles: number;
  excludePatterns: string[];
  includePatterns: string[];
  umask: number;
  /** Whether git trusts the file system's executable bit, and its links. */
  fileMode: boolean;
  symlinks: boolean;
  sparse: boolean;
}

export function readSettings({ config }: Repo): Settings {
  return {
    maxFileSize: config.limit("checkpoint.maxFileSize", 50 * 2 ** 20),
    maxFolderFiles: config.limit("checkpoint.maxFolderFiles", 20_000),
    excludePatterns: config.all("checkpoint.exclude"),
    includePatterns: config.all("checkpoint.include"),
    umask: process.umask(),
    fileMode: config.flag("core.fileMode", true),
    symlinks: config.flag("core.symlinks", true),
    sparse: config.flag("core.sparseCheckout", false),
  };
}

/** Patterns and paths are matched byte by byte, as git does. */
export function asByteText(text: string): string {
  return toBytes(text).toString("latin1");
}

/** Compiles patterns in the syntax of `.gitignore`. */
export async function matcherFor(patterns: readonly string[]): Promise<Matcher> {
  if (patterns.length === 0) return () => undefined;
  const { default: ignore } = await import("ignore");
  const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns.map(asByteText));
  return (path) => {
    if (!rules.ignores(asByteText(path))) return undefined;
    return ancestorsOf(path).find((folder) => rules.ignores(asByteText(`${folder}/`))) ?? path;
  };
}

/** Whether a file or folder has fewer permissions than it would be given anew. */
export function isPrivate(mode: number, umask: number): boolean {
  const usual = (mode & 0o100 ? 0o755 : 0o644) & ~umask;
  return (usual & ~mode) !== 0;
}

function patternsIn(file: string): string[] {
  try {
    const lines = readFileSync(file, "utf8")
      .replace(/^\ufeff/, "")
      .split(/\r?\n/);
    return lines.filter((line) => line !== "" && !line.startsWith("#"));
  } catch {
    return []; // Git, too, goes on without a file that it cannot read.
  }
}

/** The ignore rules that no tree holds, weakest first. */
export function outsideExcludes(repo: Repo): string[] {
  const home = repo.env.HOME ?? "";
  const personal =
    repo.config.get("core.excludesFile")?.replace(/^~(?=\/)/, home) ??
    join(repo.env.XDG_CONFIG_HOME || join(home, ".config"), "git", "ignore");
  return [
    ...patternsIn(resolve(repo.root, personal)),
    ...patternsIn(join(repo.commonDir, "info", "exclude")),
  ];
}
