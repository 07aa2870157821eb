// What a call that is not an edit can do, in each of the worktrees that are saved around it.
import { join, resolve } from "node:path";
import { throughLinks, type Repo } from "../git/repo.js";
import type { ToolCall } from "../hosts/host.js";
import { realPath } from "../os/files.js";
import { homeFolder, type Environment } from "../os/platform.js";
import type { CallEffects } from "../snapshots/open-calls.js";
import { allWorktrees } from "../snapshots/timeline/worktrees.js";
import { once } from "../text/schemas.js";
import type { Effects } from "../turns/commands/effects.js";
import { byWorktree, editedFiles } from "./worktrees.js";

/** Nothing for a call that writes no file, or only those that it names as an edit. */
export async function effectsOfCall(
  call: ToolCall | undefined,
  cwd: string,
  env: Environment,
): Promise<Effects | undefined> {
  if (call?.effect !== "shell" && call?.effect !== "other") return undefined;
  const { anyEffects, effectsOf } = await import("../turns/commands/effects.js");
  const folder = resolve(cwd, call.folder?.replaceAll("\0", "") ?? "");
  const effects =
    call.command === undefined || call.isOtherShell
      ? anyEffects(folder)
      : effectsOf(call.command, folder, homeFolder(env));
  return effects.canWrite
    ? { ...effects, isBackground: Boolean(call.isBackground || effects.isBackground) }
    : undefined;
}

/** Gives the effects in the worktree with this top. Being saved in one does not make a call a writer there. */
export function effectsByWorktree(
  home: Repo,
  { names, places, ...traits }: Effects,
): (root: string) => CallEffects {
  const isTop = (path: string): boolean => allWorktrees(home).some(({ root }) => root === path);
  const located = names.flatMap((name) => {
    const files = name.isGlob ? [throughLinks(name.path)] : editedFiles([name.path], home.root);
    const inside = [...byWorktree(home, files)].flatMap(([root, paths]) =>
      paths.map((path) => ({ root, name: { ...name, path } })),
    );
    return [...inside, ...files.filter(isTop).map((root) => ({ root, name: { ...name, path: "" } }))];
  });
  const reached = once(() =>
    byWorktree(
      home,
      places.map((place) => join(realPath(place), "file")),
    ),
  );
  return (root) => {
    const here = located.flatMap((entry) => (entry.root === root ? entry.name : []));
    return { ...traits, names: here, canWrite: root === home.root || here.length > 0 || reached().has(root) };
  };
}
