// A `git init` in the home folder, by accident, makes every project without a repository a part of that one.
import { CheckpointError } from "../errors.js";
import { holdsHome, isRepository } from "../git/places.js";
import type { Repo } from "../git/repo.js";
import { sidePath } from "../git/side-file.js";
import { INSTALL_RECORD } from "../git/side-paths.js";
import { statIfPresent } from "../os/files.js";

/** Whether the repository takes in the whole home folder, and nobody has said that it should. */
export const isStrayHome = (repo: Repo): boolean =>
  isRepository(repo) &&
  holdsHome(repo.root, repo.env) &&
  !statIfPresent(sidePath("common", INSTALL_RECORD)(repo)) &&
  !repo.config.flag("checkpoint.enabled", false);

export function refuseStrayHome(repo: Repo): void {
  if (!isStrayHome(repo)) return;
  throw new CheckpointError(
    "home-repository",
    `the repository here is ${repo.gitDir}, which takes in your whole home folder, keys and all`,
    `give the project a repository of its own with \`git init\`; if that one is meant, run \`git checkpoint init\` in ${repo.root}`,
  );
}
