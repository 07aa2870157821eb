// Asks git where the repository is and how it is configured. That takes three processes, so the answer is
// kept, and used again for as long as nothing that it depends on has changed.
import { dirname, join, resolve } from "node:path";
import * as v from "valibot";
import { attempt, CheckpointError } from "../errors.js";
import { nativePath, statIfPresent } from "../os/files.js";
import { configFolder, homeFolder, userId } from "../os/platform.js";
import { areUnchanged, asSources, sourcesSchema } from "../os/stat-cache.js";
import { textList } from "../text/schemas.js";
import { isKnownSetting } from "./config.js";
import { foldersUpFrom, gitFolderOf, isRepository, isWorktree } from "./places.js";
import { GitError, type Git } from "./run.js";
import { placeAt, sideFile, type ContentOf } from "./side-file.js";
import { checkVersion } from "./version.js";

export const discoveryCache = sideFile({
  name: "cache/repository.json",
  home: "worktree",
  holds: "a cache of git's folders and settings",
  ifDamaged: "rebuild",
  schema: () =>
    v.object({
      root: v.string(),
      gitDir: v.string(),
      commonDir: v.string(),
      hash: v.picklist(["sha1", "sha256"]),
      gitVersion: v.string(),
      /** `key\nvalue`, for the settings that we read. Others may hold credentials, and are not kept. */
      settings: textList(),
      /** Where git's system-wide files may be. */
      systemFolders: textList(),
      /** What the answer depends on. In memory, it is set only until the answer has been cached. */
      basis: v.optional(v.object({ cacheKey: v.string(), signatures: sourcesSchema() })),
    }),
});

export type Discovery = ContentOf<typeof discoveryCache>;

/** The key under which the answer is cached. Nothing, if a variable could redirect git or carry a setting. */
function cacheKeyOf({ binary, cwd, env }: Git): string | undefined {
  const relevant =
    /^(HOME|XDG_CONFIG_HOME|GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|CEILING_DIRECTORIES|DISCOVERY_\w+))$/;
  // A place without a repository is always opened by the first two.
  const redirecting = isRepository({ gitDir: env.GIT_DIR })
    ? /^GIT_(DIR|WORK_TREE|COMMON_DIR|CONFIG_(COUNT|PARAMETERS))$/
    : /^GIT_(COMMON_DIR|CONFIG_(COUNT|PARAMETERS))$/;
  const variables = Object.entries(env).filter(([, value]) => value !== undefined);
  if (variables.some(([name]) => redirecting.test(name))) return undefined;
  // No ceiling hides a repository from its own top, and a nested one is opened there both with and without.
  const counts = ([name]: [string, unknown]): boolean =>
    relevant.test(name) && !(name === "GIT_CEILING_DIRECTORIES" && isWorktree(cwd));
  return JSON.stringify([binary, cwd, variables.filter(counts).sort()]);
}

/** Finds where the cached answer would be, without git: in the nearest repository, when it is ours. Git decides all other cases. */
function nearestGitDir({ cwd, env }: Git): string | undefined {
  if (!isRepository({ gitDir: env.GIT_DIR })) return env.GIT_DIR;
  const root = foldersUpFrom(cwd).find((folder) => isWorktree(folder) || statIfPresent(join(folder, "HEAD")));
  if (root === undefined) return undefined;
  const gitDir = gitFolderOf(root);
  return [root, join(root, ".git"), gitDir].every((path) => statIfPresent(path)?.uid === userId())
    ? gitDir
    : undefined;
}

/**
 * The files that the settings include, whether or not they exist. `rows` end with each setting's file and text. Nothing
 * if they depend on the branch, or have a path that only git can expand.
 */
function includedFiles(git: Git, root: string, rows: readonly string[][]): string[] | undefined {
  const files: string[] = [];
  for (const [, , origin = "", setting = ""] of rows) {
    const [, condition = "", given] = /^include(if\..*)?\.path\n(.*)$/s.exec(setting) ?? [];
    if (given === undefined) continue;
    const path = given.replace(/^~(?=\/)/, () => homeFolder(git.env) ?? "~");
    if (condition.startsWith("if.onbranch:") || /^[~%]/.test(path)) return undefined;
    files.push(resolve(root, dirname(origin), path));
  }
  return files;
}

function readCached(git: Git): Discovery | undefined {
  const gitDir = nearestGitDir(git);
  const { basis, ...known } = (gitDir && discoveryCache.read(placeAt(gitDir))) || { basis: undefined };
  if (!basis || !("gitDir" in known) || known.gitDir !== gitDir || basis.cacheKey !== cacheKeyOf(git))
    return undefined;
  const parts = [join(gitDir, "HEAD"), join(known.commonDir, "objects"), join(known.commonDir, "refs")];
  return parts.every(statIfPresent) && areUnchanged(basis.signatures) ? known : undefined;
}

function basisOf(git: Git, found: Discovery, included: string[], askedAt: number): Discovery["basis"] {
  const { GIT_CONFIG_GLOBAL, GIT_CONFIG_SYSTEM } = git.env;
  const files = [
    git.binary,
    ...found.systemFolders.map((folder) => join(folder, "gitconfig")),
    join(homeFolder(git.env) ?? "", ".gitconfig"),
    join(configFolder(git.env), "git", "config"),
    ...[GIT_CONFIG_GLOBAL, GIT_CONFIG_SYSTEM].filter((file) => file !== undefined),
    join(found.commonDir, "config"),
    join(found.gitDir, "config.worktree"),
    join(found.gitDir, "commondir"),
    ...included,
  ];
  const cacheKey = cacheKeyOf(git);
  return cacheKey === undefined ? undefined : { cacheKey, signatures: asSources(files, askedAt) };
}

function whyNoWorktree(error: unknown, cwd: string): unknown {
  const stderr = error instanceof GitError ? error.stderr : "";
  if (/not a git repository/i.test(stderr)) {
    const hint = "run it inside a repository, or make one with `git init`";
    return new CheckpointError("not-a-repository", `${cwd} is not in a git repository`, hint);
  }
  if (/must be run in a work tree/.test(stderr)) {
    const message = `${cwd} is a bare repository or a .git folder, so it has no working tree`;
    return new CheckpointError("bare-repository", message, "run it in a clone or a worktree");
  }
  if (/dubious ownership|unsafe repository/.test(stderr)) {
    const hint = "run `git status` to see how to mark it as safe";
    return new CheckpointError("unsafe-repository", `the repository at ${cwd} belongs to someone else`, hint);
  }
  return error;
}

async function ask(git: Git): Promise<Discovery> {
  const askedAt = Date.now();
  const questions = ["--show-toplevel", "--absolute-git-dir", "--git-common-dir", "--show-object-format"];
  const answering = Promise.all([
    git.lines(["rev-parse --path-format=absolute", ...questions]),
    git.run(["config -z --list --show-scope --show-origin"]),
  ]);
  answering.catch(() => {}); // A git that is too old is the better explanation.
  const gitVersion = await checkVersion(git);
  const [[root = "", gitDir = "", commonDir = "", hash], { stdout }] = await answering.catch(
    (error: unknown) => {
      throw whyNoWorktree(error, git.cwd);
    },
  );
  if (hash !== "sha1" && hash !== "sha256") {
    throw new CheckpointError(
      "unsupported-path",
      "the repository's path holds a line break",
      "rename that folder",
    );
  }
  const rows = [...stdout.toString().matchAll(/([^\0]*)\0(?:file:)?([^\0]*)\0([^\0]*)\0/g)];
  const systemFiles = rows
    .filter(([, scope]) => scope === "system" || scope === "unknown")
    .map((row) => row[2]!);
  const systemFolders = [...new Set(["/etc", resolve(git.binary, "../../etc"), ...systemFiles.map(dirname)])];
  const settings = rows.map((row) => row[3]!);
  const found: Discovery = {
    root: nativePath(root),
    gitDir: nativePath(gitDir),
    commonDir: nativePath(commonDir),
    hash,
    gitVersion,
    systemFolders,
    settings: settings.filter(isKnownSetting),
  };
  const included = includedFiles(git, found.root, rows);
  return { ...found, basis: included && basisOf(git, found, included, askedAt) };
}

export async function discover(git: Git): Promise<Discovery> {
  return attempt(() => readCached(git)) ?? ask(git);
}

/** Caches the answer. Reading must write nothing, so only a command that writes anyway may call this. */
export function rememberDiscovery(found: Discovery): void {
  if (found.basis) discoveryCache.write(placeAt(found.gitDir), found);
  found.basis = undefined;
}
