import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { CheckpointError, explain, usageError } from "../errors.js";
import { realPath } from "../os/files.js";
import { precompose } from "../os/names.js";
import { devNull } from "../os/null-device.js";
import { CAN_PRECOMPOSE, relativePath, type Environment } from "../os/platform.js";
import { Config } from "./config.js";
import { discover, type Discovery } from "./discovery.js";
import type { HashName } from "./objects.js";
import { findPlace, surroundingsOf } from "./places.js";
import { storeOf } from "./storage/store.js";
import { ObjectReader } from "./reader.js";
import { Git } from "./run.js";
import { stateDirOf } from "./side-file.js";
import { findGit, isAtLeast } from "./version.js";

/** Where, and on whose behalf, an action runs. */
export interface Surroundings {
  /** Any folder of the worktree. Relative paths start here. Default: the process's. */
  cwd?: string | undefined;
  /** Default: the process's. */
  env?: Environment | undefined;
  /** Told what is under way during long work. */
  onProgress?: ((activity: string) => void) | undefined;
  /** Told what the user should know although the action goes on. */
  onWarning?: ((warning: string) => void) | undefined;
  /** Stops the action, unless it has begun to write. */
  cancellation?: AbortSignal | undefined;
}

export interface Repo {
  /** The top of this worktree. */
  readonly root: string;
  readonly cwd: string;
  readonly gitDir: string;
  /** Differs from `gitDir` in a linked worktree. */
  readonly commonDir: string;
  /** Our files for this worktree. */
  readonly stateDir: string;
  readonly hash: HashName;
  readonly gitVersion: string;
  readonly discovery: Discovery;
  readonly config: Config;
  /** The caller's own environment. */
  readonly env: Environment;
  /** Git with the user's hooks, network access and optional writes switched off. */
  readonly git: Git;
  /** The git that stores new objects. */
  readonly writer: Git;
  readonly objects: ObjectReader;
  /** Set while only reading: the temporary folder that receives whatever would be written. */
  readonly scratch?: string;
  /** The backup and the nested repositories that have been opened from here, by folder. They close with this one. */
  readonly related: Map<string, Promise<Repo>>;
  readonly cancellation?: AbortSignal | undefined;
  progress(activity: string): void;
  warn(warning: string): void;
}

const DROPPED_VARIABLES =
  /^GIT_(INDEX_FILE|INDEX_VERSION|PREFIX|CONFIG|NAMESPACE|ATTR_SOURCE|EXTERNAL_DIFF|DIFF_OPTS|FLUSH|REFLOG_ACTION|\w+_PATHSPECS)$/;

function quietEnvironment(env: Environment): Environment {
  const kept = Object.entries(env).filter(([name]) => !DROPPED_VARIABLES.test(name));
  return {
    ...Object.fromEntries(kept),
    LANGUAGE: "en",
    GIT_OPTIONAL_LOCKS: "0",
    GIT_LITERAL_PATHSPECS: "1",
    GIT_NO_REPLACE_OBJECTS: "1",
    GIT_TERMINAL_PROMPT: "0",
    // The first stops a partial clone from fetching; the second does so on a git that lacks the first.
    GIT_NO_LAZY_FETCH: "1",
    GIT_ALLOW_PROTOCOL: "none",
  };
}

function quietSettings(config: Config, version: string): string[] {
  return [
    `core.hooksPath=${devNull}`,
    ...config.subsections("hook").map((name) => `hook.${name}.enabled=false`),
    "core.fsmonitor=",
    "core.safecrlf=false",
    "core.quotePath=false",
    "core.warnAmbiguousRefs=false",
    "i18n.logOutputEncoding=UTF-8",
    "splitIndex.sharedIndexExpire=never",
    // Not `batch`, with which git exits with 0 although it could not move an object into place.
    ...(isAtLeast(version, "2.36")
      ? ["core.fsync=objects,reference,pack-metadata,index", "core.fsyncMethod=fsync"]
      : ["core.fsyncObjectFiles=true"]),
  ];
}

/** `needsRepository` passes over a folder that has a timeline and no repository. */
type Opening = Surroundings & { needsRepository?: boolean };

export async function openRepo(surroundings: Opening): Promise<Repo> {
  const env = surroundings.env ?? process.env;
  const given = resolve(surroundings.cwd ?? ".");
  if (!existsSync(`${given}/.`)) {
    throw new CheckpointError("no-such-folder", `${given} is not a folder`, "check the path given with -C");
  }
  const cwd = realpathSync.native(given);
  const place = env.GIT_DIR ? undefined : findPlace(cwd, env);
  const ambient = new Git(
    findGit(env),
    cwd,
    quietEnvironment(place?.gitDir && !surroundings.needsRepository ? surroundingsOf(place, env).env : env),
  );
  const discovery = await discover(ambient);
  const pinned = { ...ambient.env, GIT_DIR: discovery.gitDir, GIT_WORK_TREE: discovery.root };
  return repoOf(
    discovery,
    { binary: ambient.binary, env: pinned },
    {
      cwd,
      env,
      cancellation: surroundings.cancellation,
      progress: surroundings.onProgress ?? ((): void => {}),
      warn: (warning) => surroundings.onWarning?.(warning),
    },
  );
}

function repoOf(
  discovery: Discovery,
  { binary, env: gitEnv }: Pick<Git, "binary" | "env">,
  caller: Pick<Repo, "cwd" | "env" | "cancellation" | "progress" | "warn">,
): Repo {
  const { root, gitDir, commonDir, hash, gitVersion } = discovery;
  const config = new Config(discovery.settings);
  const git = new Git(binary, root, gitEnv, quietSettings(config, gitVersion));
  const objects = new ObjectReader(git, hash, storeOf(discovery));
  const access = { git, writer: git, objects, related: new Map() };
  return {
    ...caller,
    ...access,
    root,
    gitDir,
    commonDir,
    stateDir: stateDirOf(gitDir),
    hash,
    gitVersion,
    discovery,
    config,
  };
}

export function closeRepo({ objects, related }: Repo): void {
  objects.close();
  for (const other of related.values()) other.then(closeRepo, () => {});
}

/** Finds the repository, runs `job`, and turns any failure into a `CheckpointError`. */
export async function withRepo<T>(surroundings: Opening, job: (repo: Repo) => Promise<T>): Promise<T> {
  let repo: Repo | undefined;
  try {
    repo = await openRepo(surroundings);
    return await job(repo);
  } catch (error) {
    throw explain(error);
  } finally {
    if (repo) closeRepo(repo);
  }
}

type Outer = Pick<Repo, "env" | "gitVersion" | "hash" | "progress" | "warn">;

/** Opens a bare repository of our own. Its `root` is its git folder. */
export function openBareRepo(outer: Outer, folder: string): Repo {
  const { env, gitVersion, hash, progress, warn } = outer;
  const own = {
    GIT_DIR: folder,
    GIT_WORK_TREE: undefined,
    GIT_COMMON_DIR: undefined,
    GIT_OBJECT_DIRECTORY: undefined,
    GIT_ALTERNATE_OBJECT_DIRECTORIES: undefined,
  };
  const place = { root: folder, gitDir: folder, commonDir: folder };
  const discovery = { ...place, hash, gitVersion, settings: [], systemFolders: [] };
  const git = { binary: findGit(env), env: { ...quietEnvironment(env), ...own } };
  return repoOf(discovery, git, { cwd: folder, env, progress, warn });
}

export function withBareRepo<T>(outer: Outer, folder: string, job: (bare: Repo) => Promise<T>): Promise<T> {
  const bare = openBareRepo(outer, folder);
  return job(bare).finally(() => closeRepo(bare));
}

/** A path from the disk, the user or an agent, as git lists it. */
export const asGitSpells = ({ config }: Repo, path: string): string =>
  CAN_PRECOMPOSE && config.flag("core.precomposeUnicode", false) ? precompose(path) : path;

/** Turns a path as the user typed it into one relative to the top of the worktree. */
export function worktreePath(repo: Repo, typed: string): string {
  const inside = (file: string): string | undefined => {
    const path = relativePath(repo.root, file);
    return path === ".." || path.startsWith("../") || isAbsolute(path) ? undefined : path;
  };
  const file = resolve(repo.cwd, typed);
  const path = typed === "" ? undefined : (inside(file) ?? inside(throughLinks(file)));
  if (path !== undefined) return asGitSpells(repo, path);
  throw usageError(
    `"${typed}" is not a path in this worktree`,
    `give a path below ${repo.root}; a file outside comes back with its turn, by \`undo\` or \`revert\``,
  );
}

/** Resolves links in the folders that lead to a file, which itself need not exist. */
export const throughLinks = (file: string): string => join(realPath(dirname(file)), basename(file));

/** Opens the repository in another folder, whichever one the caller's environment points git to. */
export function withRepoIn<T>(from: Opening, cwd: string, job: (repo: Repo) => Promise<T>): Promise<T> {
  const env = { ...(from.env ?? process.env), GIT_DIR: undefined, GIT_WORK_TREE: undefined };
  return withRepo({ ...from, cwd, env }, job);
}

export function stopIfCancelled({ cancellation }: Repo): void {
  if (cancellation?.aborted)
    throw new CheckpointError(
      "cancelled",
      "it was cancelled, so no file was changed",
      "ask again if it is still wanted",
    );
}
