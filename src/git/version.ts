import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";
import { CheckpointError } from "../errors.js";
import type { Environment, Git } from "./run.js";

const OLDEST_GIT = "2.34";

/** Searches PATH, leaving out relative entries: they would let a repository supply the program. */
export function findProgram(name: string, env: Environment): string | undefined {
  const file = process.platform === "win32" ? `${name}.exe` : name;
  const folders = (env.PATH ?? env.Path ?? "").split(delimiter).filter((folder) => isAbsolute(folder));
  return folders.map((folder) => join(folder, file)).find(isProgram);
}

export function isProgram(file: string): boolean {
  try {
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

export function findGit(env: Environment): string {
  const binary = findProgram("git", env);
  if (binary) return binary;
  throw new CheckpointError("git-missing", "git was not found on PATH", `install git ${OLDEST_GIT} or later`);
}

export function isAtLeast(version: string, wanted: string): boolean {
  const rank = (text: string): number => {
    const [major = 0, minor = 0] = text.split(".").map(Number);
    return major * 1000 + minor;
  };
  return rank(version) >= rank(wanted);
}

/** The version of a git that is new enough. */
export async function checkVersion(git: Git): Promise<string> {
  const [banner = ""] = await git.lines(["--version"]);
  const version = /\d+\.\d+(\.\d+)?/.exec(banner)?.[0] ?? "0";
  if (isAtLeast(version, OLDEST_GIT)) return version;
  throw new CheckpointError("git-too-old", `git ${version} is too old`, `install git ${OLDEST_GIT} or later`);
}
