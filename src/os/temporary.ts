import { mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { attempt } from "../errors.js";
import { namesIn, removeAll, statIfPresent } from "./files.js";
import { hasEnded, ownerName } from "./owner.js";
import { isUsersOwn } from "./platform.js";
import { dieOf, ENDING } from "./processes.js";

const PREFIX = "git-checkpoint-";

/** Removes the temporary folders of processes that were killed before they could clean up. */
export function removeAbandonedFolders(): void {
  for (const name of namesIn(tmpdir()).filter((entry) => entry.startsWith(PREFIX))) {
    const folder = join(tmpdir(), name);
    const stats = hasEnded(name.slice(PREFIX.length)) && statIfPresent(folder);
    if (stats && isUsersOwn(stats)) removeAll(folder);
  }
}

export async function withTemporaryFolder<T>(job: (folder: string) => Promise<T>): Promise<T> {
  attempt(removeAbandonedFolders);
  // Git answers with real paths, and on macOS the temporary folder lies behind a link.
  const folder = mkdtempSync(join(realpathSync.native(tmpdir()), `${PREFIX}${ownerName(process.pid)}-`));
  // No `finally` runs when a signal ends the process. Clean up, then let it take its course.
  const onSignal = (signal: NodeJS.Signals): void => {
    if (process.listeners(signal).some((listener) => listener.name !== onSignal.name)) return;
    cleanUp();
    if (process.listenerCount(signal) === 0) dieOf(signal);
  };
  const cleanUp = (): void => {
    for (const signal of ENDING) process.off(signal, onSignal);
    removeAll(folder);
  };
  for (const signal of ENDING) process.on(signal, onSignal);
  try {
    return await job(folder);
  } finally {
    cleanUp();
  }
}
