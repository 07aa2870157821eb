// What a call that is not an edit can do, in each of the worktrees that are saved around it.
import { statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { attempt } from "../errors.js";
import { enclosingRoots, savesOnlyNamed } from "../git/places.js";
import type { Repo } from "../git/repo.js";
import type { ToolCall } from "../hosts/host.js";
import { namesIn } from "../os/files.js";
import { pathsOf } from "../os/paths.js";
import { homeFolder, relativePath, type Environment } from "../os/platform.js";
import { isInside } from "../setup/paths.js";
import { matcherFor } from "../snapshots/capture/settings.js";
import type { Name } from "../snapshots/format/activity.js";
import { SMALL_FOLDER_FILES } from "../snapshots/ignored/small-folder.js";
import type { CallEffects } from "../snapshots/open-calls.js";
import type { Effects } from "../turns/commands/effects.js";
import { byPlace, editedFiles } from "./worktrees.js";

/** Nothing for a call that writes no file, or only those that it names as an edit. */
export async function effectsOfCall(
  call: ToolCall | undefined,
  cwd: string,
  env: Environment,
): Promise<Effects | undefined> {
  if (call?.effect !== "shell" && call?.effect !== "other") return undefined;
  const { anyEffects, effectsOf } = await import("../turns/commands/effects.js");
  const folder = resolve(cwd, call.folder?.replaceAll("\0", "") ?? "");
  const line = call.isOtherShell ? undefined : call.command;
  const effects =
    (line !== undefined && attempt(() => effectsOf(line, folder, homeFolder(env)))) || anyEffects(folder);
  return effects.canWrite
    ? { ...effects, isBackground: Boolean(call.isBackground || effects.isBackground) }
    : undefined;
}

/** What a glob in the last part of a path matches now. Any other glob stays as it is. */
async function matchesOf(name: Name): Promise<Name[]> {
  const [folder, pattern] = [dirname(name.path), basename(name.path)];
  if (/[*?[]/.test(folder)) return [name];
  const matches = await matcherFor([`/${pattern}`]);
  return (attempt(() => namesIn(folder)) ?? [])
    .filter((entry) => matches(entry) && (pattern.startsWith(".") || !entry.startsWith(".")))
    .map((entry) => ({ ...name, path: join(folder, entry), isGlob: false }));
}

/** The paths behind names in a worktree. A glob that matches too much, or at any depth, stands for the folder that it starts in. */
export async function pathsNamedBy({ root }: Repo, names: readonly Name[]): Promise<string[]> {
  const paths: string[] = [];
  for (const name of names) {
    const matches = name.isGlob ? await matchesOf({ ...name, path: join(root, name.path) }) : undefined;
    if (!matches) paths.push(name.path);
    else if (matches[0]?.isGlob || matches.length > SMALL_FOLDER_FILES)
      paths.push(name.path.replace(/(^|\/)[^/]*[*?[].*$/s, ""));
    else paths.push(...matches.map(({ path }) => relativePath(root, path)));
  }
  return paths;
}

export interface EffectsByPlace {
  /** Being saved in a place does not make a call a writer there. */
  at(root: string): CallEffects;
  /** The tops of the places that it runs in, or whose files or folders it names. */
  roots: string[];
  /** What it names that is in no place. */
  outside: Name[];
}

export async function effectsByPlace(
  home: Repo,
  { names, places, ...traits }: Effects,
): Promise<EffectsByPlace> {
  // A word of a command may be no path at all, or lead where we may not look.
  const locate = async (file: string): Promise<[root: string, paths: string[]][]> => [
    ...(await byPlace(home, attempt(() => editedFiles([file], home.root)) ?? []).catch(() => [])),
  ];
  const rootsAt = async (folder: string): Promise<string[]> =>
    (await locate(join(folder, "file"))).map(([root]) => root);
  const located: { root: string; name: Name }[] = [];
  // Where files are saved one by one, a glob has to be turned into those.
  const spelt: Name[] = [];
  for (const name of names) {
    const [root] = name.isGlob ? await rootsAt(dirname(name.path)) : [];
    spelt.push(
      ...(root === "" || (root === home.root && savesOnlyNamed(home)) ? await matchesOf(name) : [name]),
    );
  }
  for (const name of spelt) {
    for (const [root, paths] of await locate(name.path))
      located.push(...paths.map((path) => ({ root, name: { ...name, path } })));
    // As in `rm -rf ../api`, it may name a whole place.
    if (name.path !== home.root && (await rootsAt(name.path)).includes(name.path))
      located.push({ root: name.path, name: { ...name, path: "" } });
  }
  const [reached, entered] = [new Set<string>(), new Set(located.map(({ root }) => root))];
  for (const place of new Set(places))
    for (const root of await rootsAt(place)) {
      reached.add(root);
      // A file that is only an argument, such as a script to read, is no reason to start saving its repository.
      if (!attempt(() => statSync(place).isDirectory())) continue;
      entered.add(root);
      // As in `find ~/notes -delete`, it may remove what is in a folder without naming it.
      const isByName = root === "" || (root === home.root && place !== root && savesOnlyNamed(home));
      if (traits.removes && isByName && !spelt.some(({ path }) => isInside(place, path)))
        located.push({ root, name: { path: root ? relativePath(root, place) : place, isRemoved: true } });
    }
  return {
    at: (root) => ({
      ...traits,
      names: located.flatMap((entry) => (entry.root === root ? entry.name : [])),
      canWrite: root === home.root || reached.has(root) || entered.has(root),
    }),
    roots: [...entered].filter(Boolean),
    outside: located.flatMap(({ root, name }) => (root === "" && !entered.has(name.path) ? name : [])),
  };
}

/** The tops of the repositories that a call edits, runs in or names. */
export async function repositoriesReached(call: ToolCall, cwd: string, env: Environment): Promise<string[]> {
  const { names = [], places = [] } = (await effectsOfCall(call, cwd, env)) ?? {};
  const paths = [
    ...(call.effect === "edit" ? editedFiles(call.paths, cwd) : []),
    ...pathsOf(names),
    ...places,
  ];
  return [...new Set(paths.flatMap((path) => enclosingRoots(path)[0] ?? []))];
}
