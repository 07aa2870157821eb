// Decides, for each git event, how git gets to our script without displacing anybody else's hook.
import { basename, dirname, join, resolve } from "node:path";
import type { Repo } from "../../git/repo.js";
import { isAtLeast } from "../../git/version.js";
import { realPath, statIfPresent } from "../../os/files.js";
import { packageFile } from "../../os/package-files.js";
import { isProgram } from "../../os/programs.js";
import { shellWord } from "../../text/words.js";
import { readText, type DesiredFile, type DesiredSetting, type DesiredSetup, type Todo } from "../desired.js";
import { hasBlock, withBlock } from "../edits/block.js";
import { inWorktree, isInside, shownPath } from "../paths.js";
import { callLine, callLines, GIT_EVENTS, scriptPath, uploadsForLfs, wrapperScript } from "./hook-text.js";
import {
  hasLefthookConfig,
  isHuskyFolder,
  isLefthookScript,
  isPreCommitScript,
  lefthookFile,
  lefthookLocalFile,
  simpleGitHooksTodo,
} from "./managers.js";
import { userGit } from "./user-git.js";

const SHELL_SCRIPT = /^#!\s*(\S*\/env\s+)?(\S*\/)?(ba|da|k|z)?sh\b/;

/** The file from which our script is, or would be, called. */
export interface HookRoute {
  event: string;
  /** What git itself runs. */
  entry: string;
  file: string;
  manager?: "husky" | "lefthook" | "pre-commit";
}

export const hasConfigHooks = ({ gitVersion }: Pick<Repo, "gitVersion">): boolean =>
  isAtLeast(gitVersion, "2.54");

export const configHookName = (event: string): string => `checkpoint-${event}`;

const hookText = (file: string): string => (isProgram(file) && readText(file)) || "";

export async function findRoutes(repo: Repo): Promise<HookRoute[]> {
  const [path = ""] = await userGit(repo).lines(["rev-parse --git-path hooks"]);
  const folder = realPath(resolve(repo.root, path));
  return GIT_EVENTS.map((event): HookRoute => {
    const entry = join(folder, event);
    const via = (manager: NonNullable<HookRoute["manager"]>, file: string): HookRoute => ({
      event,
      entry,
      file,
      manager,
    });
    if (isHuskyFolder(folder)) return via("husky", join(dirname(folder), event));
    if (isLefthookScript(hookText(entry))) return via("lefthook", lefthookLocalFile(repo));
    if (isPreCommitScript(hookText(entry))) return via("pre-commit", `${entry}.legacy`);
    return { event, entry, file: entry };
  });
}

export function callsUs({ event, file, manager }: HookRoute): boolean {
  const needsNoBit = manager === "husky" || manager === "lefthook";
  return ((needsNoBit ? readText(file) : hookText(file)) ?? "").includes(scriptPath(event));
}

function scriptFile(repo: Repo, event: string): DesiredFile {
  const write = (): string => readText(packageFile("hooks", event))!.replaceAll("\r\n", "\n");
  return {
    file: join(repo.commonDir, scriptPath(event)),
    purpose: "hook script",
    edit: "whole",
    mode: 0o755,
    write,
  };
}

/** Git appends the hook's arguments to the command. */
function hookConfig(event: string): DesiredSetting[] {
  const [section, purpose] = [`hook.${configHookName(event)}`, `git hook ${event}`];
  return [
    { key: `${section}.command`, value: `f() { ${callLine(event)}; }; f`, purpose },
    { key: `${section}.event`, value: event, purpose },
  ];
}

/**
 * The edit that makes an existing or new git hook call our script. Nothing, if other repositories may
 * share the file.
 */
function hookFile(repo: Repo, route: HookRoute): DesiredFile | undefined {
  const { event, file, manager } = route;
  const purpose = `git hook ${event}${manager ? `, through ${manager}` : ""}`;
  const isPrivate = isInside(repo.commonDir, file);
  if (!isPrivate && !inWorktree(repo, file)) return undefined;
  const stats = statIfPresent(file);
  if (!stats || (stats.isFile() && (manager === "husky" || SHELL_SCRIPT.test(hookText(file))))) {
    const write = (current: string | undefined): string => {
      const forLfsToo = current === undefined ? manager === undefined : uploadsForLfs(current);
      return withBlock(current ?? "#!/bin/sh\n", callLines(event, forLfsToo), "top");
    };
    return { file, purpose, edit: "block", mode: 0o755, write };
  }
  if (!isPrivate || stats.isDirectory()) return undefined;
  return { file, purpose, edit: "wrapper", mode: 0o755, write: () => wrapperScript(event, basename(file)) };
}

/** What husky needs that `init` cannot do. */
async function huskyTodo(repo: Repo, routes: readonly HookRoute[]): Promise<Todo[]> {
  const own = routes.filter(({ manager }) => manager === "husky");
  if (own.length === 0)
    return statIfPresent(join(repo.root, ".husky"))
      ? [
          {
            message: "husky will take over git's hooks when it is installed. After that, run this again",
            lines: ["git checkpoint init"],
          },
        ]
      : [];
  if (!own.some(({ entry }) => isProgram(entry)))
    return [
      { message: "git runs no hook here until husky is installed in this worktree", lines: ["npx husky"] },
    ];
  const edited = own.filter((route) => !callsUs(route) && inWorktree(repo, route.file));
  const tracked =
    edited.length > 0
      ? await repo.git.fields(["ls-files -z --", ...edited.map(({ file }) => shownPath(repo, file))])
      : [];
  const message =
    "commit the added lines, or a stash or a reset takes them out. They do nothing for someone without this tool";
  return tracked.length > 0
    ? [{ message, lines: [`git commit -m "Run git checkpoint's hooks" ${tracked.map(shellWord).join(" ")}`] }]
    : [];
}

export async function gitHookSetup(repo: Repo): Promise<DesiredSetup> {
  const files = GIT_EVENTS.map((event) => scriptFile(repo, event));
  const routes = await findRoutes(repo);
  if (hasConfigHooks(repo)) {
    // A hook that an older git needed still works, and is not doubled.
    const open = routes.filter((route) => route.manager !== undefined || !callsUs(route));
    return { files, settings: open.flatMap(({ event }) => hookConfig(event)), todo: [] };
  }
  const todo = [...simpleGitHooksTodo(repo), ...(await huskyTodo(repo, routes))];
  const viaLefthook = routes.filter(({ manager }) => manager === "lefthook").map(({ event }) => event);
  // Once lefthook is installed, it replaces each hook that its files name.
  const isAwaited = viaLefthook.length === 0 && hasLefthookConfig(repo);
  if (viaLefthook.length > 0 || isAwaited)
    files.push(lefthookFile(repo, isAwaited ? GIT_EVENTS : viaLefthook));
  for (const route of routes.filter(({ manager }) => manager !== "lefthook")) {
    if (callsUs(route) && !hasBlock(readText(route.file)!)) continue;
    const desired = hookFile(repo, route);
    if (desired) files.push(desired);
    else if (!callsUs(route)) {
      const message = `${shownPath(repo, route.file)} is shared, so it was left alone. Have it run this first, in sh`;
      todo.push({ message, lines: callLines(route.event) });
    }
  }
  return { files, settings: [], todo };
}
