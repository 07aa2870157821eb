import { CheckpointError } from "../errors.js";
import type { Environment } from "../os/platform.js";
import { findBinary } from "../os/programs.js";
import type { Git } from "./run.js";

const OLDEST_GIT = "2.34";

export function findGit(env: Environment): string {
  const binary = findBinary("git", env);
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
