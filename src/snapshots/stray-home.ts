// A `git init` in the home folder, by accident, makes every project without a repository a part of that one.
import { realpathSync } from "node:fs";
import { attempt, CheckpointError } from "../errors.js";
import type { Repo } from "../git/repo.js";
import { sidePath } from "../git/side-file.js";
import { INSTALL_RECORD } from "../git/side-paths.js";
import { statIfPresent } from "../os/files.js";
import { homeFolder, isBelow } from "../os/platform.js";

/** Whether the repository takes in the whole home folder, and nobody has said that it should. */
export function isStrayHome(repo: Repo): boolean {
  const given = homeFolder(repo.env);
  const home = given && attempt(() => realpathSync.native(given));
  if (!home || (home !== repo.root && !isBelow(repo.root, home))) return false;
  return (
    !statIfPresent(sidePath("common", INSTALL_RECORD)(repo)) && !repo.config.flag("checkpoint.enabled", false)
  );
}

export function refuseStrayHome(repo: Repo): void {
  if (!isStrayHome(repo)) return;
  throw new CheckpointError(
    "home-repository",
    `the repository here is ${repo.gitDir}, which takes in your whole home folder, keys and all`,
    `give the project a repository of its own with \`git init\`; if that one is meant, run \`git checkpoint init\` in ${repo.root}`,
  );
}
