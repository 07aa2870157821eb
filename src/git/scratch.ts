import { mkdirSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { namesIn, removeAll, statIfPresent } from "./files.js";
import { attempt, hasEnded, ownerName } from "./owner.js";
import { ObjectReader } from "./reader.js";
import type { Repo } from "./repo.js";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const PREFIX = "git-checkpoint-";

/** A process that was killed outright could not remove its own. */
function removeAbandonedFolders(): void {
  for (const name of namesIn(tmpdir()).filter((entry) => entry.startsWith(PREFIX))) {
    const folder = join(tmpdir(), name);
    if (hasEnded(name.slice(PREFIX.length)) && statIfPresent(folder)?.uid === process.getuid?.())
      removeAll(folder);
  }
}

export async function withTemporaryFolder<T>(job: (folder: string) => Promise<T>): Promise<T> {
  attempt(removeAbandonedFolders);
  const folder = mkdtempSync(join(tmpdir(), `${PREFIX}${ownerName(process.pid)}-`));
  // No `finally` runs when a signal ends the process. Clean up, then let it take its course.
  const onSignal = (signal: NodeJS.Signals): void => {
    if (process.listeners(signal).some((listener) => listener.name !== onSignal.name)) return;
    cleanUp();
    if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
  };
  const cleanUp = (): void => {
    for (const signal of SIGNALS) process.off(signal, onSignal);
    removeAll(folder);
  };
  for (const signal of SIGNALS) process.on(signal, onSignal);
  try {
    return await job(folder);
  } finally {
    cleanUp();
  }
}

/** Runs `job` on a view of the repository in which new objects go to a temporary folder, not to `.git`. */
export function withScratch<T>(repo: Repo, job: (view: Repo) => Promise<T>): Promise<T> {
  if (repo.scratch) return job(repo);
  return withTemporaryFolder(async (scratch) => {
    const store = join(scratch, "objects");
    mkdirSync(join(store, "pack"), { recursive: true });
    const config = [`lfs.storage=${join(scratch, "lfs")}`];
    const git = repo.git.with({ env: { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(store) }, config });
    // The writer must not see the real store, or git would touch each object that it finds there.
    const writer = repo.git.with({ env: { GIT_OBJECT_DIRECTORY: store }, config });
    const objects = new ObjectReader(git, repo.hash);
    try {
      return await job({ ...repo, git, writer, objects, scratch });
    } finally {
      objects.close();
    }
  });
}
