import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { withTemporaryFolder } from "../os/temporary.js";
import { ObjectReader } from "./reader.js";
import { closeRepo, type Repo } from "./repo.js";

/** The same repository, with new objects going to the folder `scratch` and not to `.git`. */
export function withObjectsIn(repo: Repo, scratch: string): Repo {
  const store = join(scratch, "objects");
  mkdirSync(join(store, "pack"), { recursive: true });
  const config = [`lfs.storage=${join(scratch, "lfs")}`];
  const git = repo.git.with({ env: { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(store) }, config });
  // The writer must not see the real store, or git would touch each object that it finds there.
  const writer = repo.git.with({ env: { GIT_OBJECT_DIRECTORY: store }, config });
  return { ...repo, git, writer, objects: new ObjectReader(git, repo.hash), related: new Map(), scratch };
}

/** Runs `job` so that the objects which it makes go to a temporary folder. */
export function withScratch<T>(repo: Repo, job: (scratch: Repo) => Promise<T>): Promise<T> {
  if (repo.scratch) return job(repo);
  return withTemporaryFolder((folder) => {
    const scratch = withObjectsIn(repo, folder);
    return job(scratch).finally(() => closeRepo(scratch));
  });
}
