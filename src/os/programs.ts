import { accessSync, constants, statSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { IS_WINDOWS, searchPathOf, variable, type Environment } from "./platform.js";

/** Leaves out relative entries of PATH: they would let a repository supply the program. */
function searchPath(names: readonly string[], env: Environment): string | undefined {
  const folders = searchPathOf(env).filter((folder) => isAbsolute(folder));
  return folders.flatMap((folder) => names.map((name) => join(folder, name))).find(isProgram);
}

/** The files that a command's name can stand for. */
function fileNames(name: string, env: Environment): string[] {
  if (!IS_WINDOWS) return [name];
  const endings = (variable(env, "PATHEXT") || ".COM;.EXE;.BAT;.CMD")
    .toLowerCase()
    .split(";")
    .filter(Boolean);
  return endings.some((ending) => name.toLowerCase().endsWith(ending))
    ? [name]
    : endings.map((ending) => name + ending);
}

/** What a shell would run for this name. On Windows that may be a batch file, which takes `startProgram`. */
export const findProgram = (name: string, env: Environment): string | undefined =>
  searchPath(fileNames(name, env), env);

/** A program that the system starts without a shell. */
export const findBinary = (name: string, env: Environment): string | undefined =>
  searchPath([IS_WINDOWS ? `${name}.exe` : name], env);

/** The shell in which git runs hooks and the pager. Git for Windows brings one, and keeps it off PATH. */
export function findShell(env: Environment): string | undefined {
  if (!IS_WINDOWS) return "/bin/sh";
  const git = findBinary("git", env);
  const top = git && dirname(git).replace(/(\\(mingw|clang|ucrt)\w+)?\\(cmd|bin|libexec\\git-core)$/i, "");
  const brought = top ? ["bin/sh.exe", "usr/bin/sh.exe"].map((path) => join(top, path)) : [];
  return brought.find(isProgram) ?? findBinary("sh", env);
}

export function isProgram(file: string): boolean {
  try {
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** Windows runs a batch file in `cmd`, which cannot pass on a line break and expands some characters. */
export const runsInShell = (program: string): boolean => IS_WINDOWS && /\.(bat|cmd)$/i.test(program);
