import { resolve } from "node:path";
import { describeLoss, lostAt } from "../backup/record.js";
import { backUp } from "../backup/sync.js";
import { CheckpointError } from "../errors.js";
import { findPlace, folderPlaceAt, isRepository, surroundingsOf, type Location } from "../git/places.js";
import { hasMovedRefs } from "../git/refs.js";
import { withRepo, type Repo } from "../git/repo.js";
import { realPath } from "../os/files.js";
import { backupFile } from "../snapshots/ignored/backup-folder.js";
import { describeUnfinished } from "../snapshots/rollback/journal.js";
import type { Options } from "../turns/conversation.js";

/** What a command says when it finds no repository, or no snapshots. */
const NOTHING_HERE = [
  "not-a-repository",
  "no-such-folder",
  "no-snapshots",
  "nothing-to-undo",
  "unknown-point",
];

/** How every action runs: it mentions a rollback that was cut short, and the backup follows whatever it writes. */
export function inRepo<T>(
  options: Options & { needsRepository?: boolean },
  job: (repo: Repo) => Promise<T>,
): Promise<T> {
  const run = async (repo: Repo): Promise<T> => {
    const unfinished = describeUnfinished(repo);
    if (unfinished) repo.warn(unfinished.join("\n"));
    try {
      return await job(repo);
    } finally {
      if (hasMovedRefs(repo) && backupFile.read(repo)) await backUp(repo);
    }
  };
  return withRepoOrLoss(options, run).catch((error: CheckpointError) => {
    const former = error.code === "unknown-point" ? formerPlace(options) : undefined;
    if (!former) throw error;
    const env = surroundingsOf(former, options.env ?? process.env).env;
    return withRepo({ ...options, env }, run).catch((there: CheckpointError) =>
      Promise.reject(there.code === error.code ? error : there),
    );
  });
}

/** Where a repository was lost, the error's hint says how to recover it. */
export function withRepoOrLoss<T>(options: Options, job: (repo: Repo) => Promise<T>): Promise<T> {
  return withRepo(options, job).catch((error: CheckpointError) => {
    const loss = NOTHING_HERE.includes(error.code) ? lossAt(options) : undefined;
    throw loss ? new CheckpointError(error.code, error.message, loss, error.cause) : error;
  });
}

/** Says how to recover the repository that was here, if one is lost. */
export function lossAt({ cwd = ".", env = process.env }: Options): string | undefined {
  const lost = lostAt(env, realPath(resolve(cwd)));
  return lost && describeLoss(lost);
}

/** The timeline that a repository's folder had before it became one. */
export function formerPlace({ cwd = ".", env = process.env }: Options): Location | undefined {
  const place = env.GIT_DIR ? undefined : findPlace(realPath(resolve(cwd)), env);
  return place && isRepository(place) ? folderPlaceAt(place.root, env) : undefined;
}
