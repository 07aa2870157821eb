import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { attempt } from "../../errors.js";
import type { Config } from "../../git/config.js";
import type { Repo } from "../../git/repo.js";
import { toByteText } from "../../os/bytes.js";
import { ancestorsOf } from "../../os/paths.js";
import { configFolder, homeFolder } from "../../os/platform.js";
import { foldsNames } from "./spellings.js";

/** Returns the path itself, or the outermost folder above it, that the patterns match. */
export type Matcher = (path: string) => string | undefined;

export interface Settings {
  maxFileSize: number;
  maxFolderFiles: number;
  maxUntrackedSize: number;
  maxUntrackedFiles: number;
  excludePatterns: string[];
  includePatterns: string[];
  umask: number;
  /** Whether git trusts the file system's executable bit, and its links. */
  fileMode: boolean;
  symlinks: boolean;
  sparse: boolean;
  foldsNames: boolean;
}

export const readLimits = (config: Config): Pick<Settings, `max${string}` & keyof Settings> => ({
  maxFileSize: config.limit("checkpoint.maxFileSize", 50 * 2 ** 20),
  maxFolderFiles: config.limit("checkpoint.maxFolderFiles", 20_000),
  maxUntrackedSize: config.limit("checkpoint.maxUntrackedSize", 250 * 2 ** 20),
  maxUntrackedFiles: config.limit("checkpoint.maxUntrackedFiles", 40_000),
});

export function readSettings(repo: Repo): Settings {
  const { config } = repo;
  return {
    ...readLimits(config),
    excludePatterns: config.all("checkpoint.exclude"),
    includePatterns: config.all("checkpoint.include"),
    umask: process.umask(),
    fileMode: config.flag("core.fileMode", true),
    symlinks: config.flag("core.symlinks", true),
    sparse: config.flag("core.sparseCheckout", false),
    foldsNames: foldsNames(repo),
  };
}

/** Compiles patterns in the syntax of `.gitignore`. */
export async function matcherFor(patterns: readonly string[]): Promise<Matcher> {
  if (patterns.length === 0) return () => undefined;
  const { default: ignore } = await import("ignore");
  const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns.map(toByteText));
  return (path) => {
    if (!rules.ignores(toByteText(path))) return undefined;
    return ancestorsOf(path).find((folder) => rules.ignores(toByteText(`${folder}/`))) ?? path;
  };
}

/** Whether a file or folder has fewer permissions than it would be given anew. */
export function isPrivate(mode: number, umask: number): boolean {
  const usual = (mode & 0o100 ? 0o755 : 0o644) & ~umask;
  return (usual & ~mode) !== 0;
}

/** Git, too, goes on without a file that it cannot read. */
const patternsIn = (file: string): string[] =>
  new TextDecoder()
    .decode(attempt(() => readFileSync(file)))
    .split(/\r?\n/)
    .filter((line) => line !== "" && !line.startsWith("#"));

/** The file that a setting names, or its default in the user's configuration folder. */
export function personalFile(repo: Repo, setting: string, name: string): string {
  const home = homeFolder(repo.env) ?? "";
  const configured = repo.config.get(setting)?.replace(/^~(?=\/)/, home);
  return resolve(repo.root, configured ?? join(configFolder(repo.env), "git", name));
}

/** The ignore rules that no tree holds, weakest first. */
export function outsideExcludes(repo: Repo): string[] {
  return [personalFile(repo, "core.excludesFile", "ignore"), join(repo.commonDir, "info", "exclude")].flatMap(
    patternsIn,
  );
}
