// What a call that is not an edit can do, in each of the worktrees that are saved around it.
import { join, resolve } from "node:path";
import { attempt } from "../errors.js";
import type { Repo } from "../git/repo.js";
import type { ToolCall } from "../hosts/host.js";
import { homeFolder, type Environment } from "../os/platform.js";
import type { CallEffects } from "../snapshots/open-calls.js";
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
  const line = call.isOtherShell ? undefined : call.command;
  const effects =
    (line !== undefined && attempt(() => effectsOf(line, folder, homeFolder(env)))) || anyEffects(folder);
  return effects.canWrite
    ? { ...effects, isBackground: Boolean(call.isBackground || effects.isBackground) }
    : undefined;
}

/** Gives the effects in the worktree with this top. Being saved in one does not make a call a writer there. */
export function effectsByWorktree(
  home: Repo,
  { names, places, ...traits }: Effects,
): (root: string) => CallEffects {
  // A word of a command may be no path at all, or lead where we may not look.
  const locate = (file: string): [root: string, paths: string[]][] =>
    attempt(() =>
      file === home.root ? [[file, [""]]] : [...byWorktree(home, editedFiles([file], home.root))],
    ) ?? [];
  const located = names.flatMap((name) =>
    locate(name.path).flatMap(([root, paths]) => paths.map((path) => ({ root, name: { ...name, path } }))),
  );
  const reached = once(
    () => new Set(places.flatMap((place) => locate(join(place, "file")).map(([root]) => root))),
  );
  return (root) => ({
    ...traits,
    names: located.flatMap((entry) => (entry.root === root ? entry.name : [])),
    canWrite: root === home.root || reached().has(root),
  });
}
