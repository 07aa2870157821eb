// What differs between operating systems. The launcher imports this file, so it loads nothing of ours.
import { existsSync, readFileSync, type BigIntStats, type Stats } from "node:fs";
import { delimiter, isAbsolute, join, relative, sep } from "node:path";

export type Environment = Readonly<Record<string, string | undefined>>;

/** For this folder only. Other code asks for what it needs to know. */
export const IS_WINDOWS = process.platform === "win32";

/** Whether git heeds `core.precomposeUnicode`. */
export const CAN_PRECOMPOSE = process.platform === "darwin";

/** Whether Node's `fsync` also empties the drive's own cache, which takes tens of milliseconds each time. */
export const HAS_SLOW_FSYNC = process.platform === "darwin";

/** Whether files have an executable bit. */
export const HAS_EXECUTABLE_BIT = !IS_WINDOWS;

/** Whether a terminal takes UTF-8 and escape codes from a plain write. For Windows, Node's streams convert them. */
export const TERMINAL_TAKES_BYTES = !IS_WINDOWS;

/** What `core.eol=native` means here. */
export const NATIVE_LINE_ENDING = IS_WINDOWS ? "crlf" : "lf";

/** Whether a detached child gets a process group of its own. On Windows it would get a console window. */
export const HAS_PROCESS_GROUPS = !IS_WINDOWS;

/** Options for @parcel/watcher that choose how it watches files. */
export const WATCHER_BACKEND: { backend?: "inotify" } =
  process.platform === "linux" ? { backend: "inotify" } : {};

/** Node's version and the processor's kind, which together decide whether V8 bytecode can be used. */
export const NODE_BUILD = `${process.version}-${process.arch}`;

/** The id of the user that this process runs as. Windows has none. */
export const userId = (): number | undefined => process.getuid?.();

/** For a file in the user's own cache or temporary folder, which on Windows nobody else can write to. */
export const isUsersOwn = (stats: Stats): boolean => stats.uid === (userId() ?? stats.uid);

/** Git for Windows puts the time of creation where the index has a ctime. */
export const indexCtimeMs = (stats: Stats): number => (IS_WINDOWS ? stats.birthtimeMs : stats.ctimeMs);

type IndexStats = Pick<BigIntStats, "ctimeNs" | "mtimeNs" | "dev" | "ino" | "uid" | "gid" | "size">;

/** What git would record of a file in its index. */
export const indexStats = (stats: BigIntStats): IndexStats =>
  IS_WINDOWS ? { ...stats, ctimeNs: stats.birthtimeNs, dev: 0n, ino: 0n } : stats;

/** Windows ignores the case of a variable's name, but a copy of `process.env` does not. `name` is in capitals. */
export function variable(env: Environment, name: string): string | undefined {
  if (!IS_WINDOWS || env[name] !== undefined) return env[name];
  return Object.entries(env).find(([key]) => key.toUpperCase() === name)?.[1];
}

/** A program that comes with Windows. By its bare name, it would be looked for in the current folder first. */
export const windowsProgram = (path: string): string =>
  join(process.env.SystemRoot ?? "C:\\Windows", "System32", path);

/** The home folder as git sees it. */
export function homeFolder(env: Environment): string | undefined {
  if (!IS_WINDOWS || env.HOME) return env.HOME;
  const share = env.HOMEDRIVE && env.HOMEPATH && env.HOMEDRIVE + env.HOMEPATH;
  return share && existsSync(share) ? share : env.USERPROFILE;
}

/** The home folder as agents see it. */
export const profileFolder = (env: Environment): string | undefined =>
  (IS_WINDOWS && env.USERPROFILE) || homeFolder(env);

/** The folder that holds the user's `git/config`, `git/ignore` and `git/attributes`. */
export const configFolder = (env: Environment): string =>
  env.XDG_CONFIG_HOME || join(homeFolder(env) ?? "", ".config");

export function cacheFolder({ XDG_CACHE_HOME, LOCALAPPDATA, HOME }: Environment): string | undefined {
  return [XDG_CACHE_HOME, LOCALAPPDATA, HOME && `${HOME}/.cache`].find((path) => path && isAbsolute(path));
}

/** `name` in `folder`. Faster than `join`, because it does not normalise. */
export const childPath = (folder: string, name: string): string => folder + sep + name;

/** The path from `folder` to `file`, with `/` between names as git writes it. */
export const relativePath = (folder: string, file: string): string =>
  relative(folder, file).split(sep).join("/");

/** Whether `file` lies below `folder`. Both must be absolute and normalised. */
export function isBelow(folder: string, file: string): boolean {
  const start = folder.endsWith(sep) ? folder : folder + sep;
  const fold = (path: string): string => (IS_WINDOWS ? path.toLowerCase() : path);
  return file.length > start.length && fold(file).startsWith(fold(start));
}

/** The folders in PATH. Windows allows quotes around each. */
export const searchPathOf = (env: Environment): string[] =>
  (variable(env, "PATH") ?? "")
    .split(delimiter)
    .map((folder) => (IS_WINDOWS ? folder.replaceAll('"', "") : folder));

export const joinSearchPath = (folders: readonly string[]): string => folders.join(delimiter);

const STATE_IN_HOME = process.platform === "darwin" ? "Library/Application Support" : ".local/state";

/** Below the home folder on every system, whatever the variables say, so that any hook finds it. */
export const FIXED_FOLDER = ".local/state/git-checkpoint";

/** A path that `init` has written down there, for hooks whose environment is not the user's. */
export function recordedPathOf(env: Environment, name: "state-folder" | "node"): string | undefined {
  const file = join(homeFolder(env) ?? "", FIXED_FOLDER, name);
  return (isAbsolute(file) && existsSync(file) && readFileSync(file, "utf8").trim()) || undefined;
}

/** A hook asks for it dozens of times. */
const recordedStateFolders = new WeakMap<Environment, string | undefined>();

function recordedStateFolder(env: Environment): string | undefined {
  const folder = recordedStateFolders.get(env) ?? recordedPathOf(env, "state-folder");
  if (env !== process.env) recordedStateFolders.set(env, folder);
  return folder;
}

/** Where this program keeps what belongs to the user and to no one repository. */
export function stateFolder(env: Environment): string | undefined {
  const home = homeFolder(env);
  const [chosen, usual] = [
    env.XDG_STATE_HOME,
    IS_WINDOWS ? env.LOCALAPPDATA : home && join(home, STATE_IN_HOME),
  ].map((base) => (base && isAbsolute(base) ? join(base, "git-checkpoint") : undefined));
  // An agent may lack the user's XDG_STATE_HOME, or have one of its own.
  return chosen && existsSync(chosen) ? chosen : (recordedStateFolder(env) ?? chosen ?? usual);
}

/** Whether the shell that an agent uses is sure to speak the language of `sh`. */
export const HAS_POSIX_SHELL = !IS_WINDOWS;

/** The folders that all programs share for their temporary files. */
export const temporaryFolders = (env: Environment): string[] =>
  [env.TMPDIR, variable(env, "TEMP"), ...(IS_WINDOWS ? [] : ["/tmp", "/var/tmp"])].flatMap(
    (folder) => folder || [],
  );

/** Whether someone else owns a folder or can write to it. The user's own group is usually theirs alone. */
export const isOpenToOthers = (stats: Stats): boolean =>
  !IS_WINDOWS &&
  (!isUsersOwn(stats) || (stats.mode & (stats.gid === process.getgid?.() ? 0o002 : 0o022)) !== 0);

/** Whether a path leads to a device or to the kernel, and not to a file on a disk. */
export const isSystemPath = (file: string): boolean => /^\/(proc|sys|dev(?!\/shm))\//.test(file);
