import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { describePlace, placeToStartIn } from "../backup/new-place.js";
import { describeLoss, lostAt } from "../backup/record.js";
import { followRename } from "../backup/renamed-folder.js";
import { backUp } from "../backup/sync.js";
import { attempt, CheckpointError, explain } from "../errors.js";
import {
  enclosingRoots,
  findPlace,
  folderPlaceAt,
  isRepository,
  kindOf,
  savesOnlyNamed,
  surroundingsOf,
  type Location,
} from "../git/places.js";
import { hasMovedRefs } from "../git/refs.js";
import { withRepo, type Repo } from "../git/repo.js";
import { realPath } from "../os/files.js";
import type { Environment } from "../os/platform.js";
import { globalSite } from "../setup/site.js";
import { backupFile } from "../snapshots/ignored/backup-folder.js";
import { describeUnfinished } from "../snapshots/rollback/journal.js";
import { hasUnfinishedCommit, UNFINISHED_COMMIT } from "../turns/commit/journal.js";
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
    if (hasUnfinishedCommit(repo)) repo.warn(UNFINISHED_COMMIT);
    try {
      return await job(repo);
    } finally {
      if (hasMovedRefs(repo) && backupFile.read(repo)) await backUp(repo);
    }
  };
  return withRepoOrLoss(options, run).catch((error: CheckpointError) => {
    if (error.code !== "unknown-point") throw error;
    return inFormerPlace(options, error, (env) => withRepo({ ...options, env }, run));
  });
}

/** Tries again on the timeline that this folder had before it became a repository. `error` stands if that fails alike. */
export function inFormerPlace<T>(
  options: Options,
  error: CheckpointError,
  job: (env: Environment) => Promise<T>,
): Promise<T> {
  const former = formerPlace(options);
  if (!former) return Promise.reject(error);
  return job(surroundingsOf(former, options.env ?? process.env).env).catch((there: CheckpointError) =>
    Promise.reject(there.code === error.code ? error : there),
  );
}

/** Where a repository was lost, the error's hint says how to recover it. */
export function withRepoOrLoss<T>(options: Options, job: (repo: Repo) => Promise<T>): Promise<T> {
  const { cwd = ".", env = process.env } = options;
  const folder = realPath(resolve(cwd));
  const place = env.GIT_DIR ? undefined : findPlace(folder, env);
  if (!env.GIT_DIR && (!place || kindOf(place) === "named")) attempt(() => followRename(folder, env));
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

/** For a command that saves all files. After `init --global`, a folder that has no timeline gets one. */
export async function inWholePlace<T>(options: Options, job: (repo: Repo) => Promise<T>): Promise<T> {
  const { cwd = ".", env = process.env } = options;
  const folder = realPath(resolve(cwd));
  const before =
    !env.GIT_DIR && enclosingRoots(folder).length === 0 && globalSite(env) && existsSync(`${folder}/.`)
      ? { place: findPlace(folder, env) }
      : undefined;
  const made =
    before && (await placeToStartIn(folder, env).catch((error: unknown) => Promise.reject(explain(error))));
  return inRepo(options, (repo) => {
    if (savesOnlyNamed(repo))
      throw new CheckpointError(
        "not-a-repository",
        `nothing was saved: ${folder} is not a repository, and is not copied whole`,
        "only the files that an agent's call names are saved here; run this in a project's own folder",
      );
    if (made && made.gitDir !== before.place?.gitDir) repo.warn(describePlace(repo));
    return job(repo);
  });
}
