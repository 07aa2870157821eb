// What hooks need to know quickly, and what they leave behind for `status` and `doctor`.
import { resolve } from "node:path";
import * as v from "valibot";
import { allowsPlaces } from "../../backup/new-place.js";
import { gitFolderOf, isRepository, kindOf } from "../../git/places.js";
import type { Repo } from "../../git/repo.js";
import { sideFile, type ContentOf } from "../../git/side-file.js";
import { realPath } from "../../os/files.js";
import { isInside } from "../paths.js";
import { globalSite, isSetUp } from "../site.js";

export const hookFailureFile = sideFile({
  name: "hook-failure.json",
  home: "worktree",
  holds: "the last failure of a hook",
  ifDamaged: { report: "there is no telling which hook failed" },
  schema: () =>
    v.object({
      time: v.string(),
      /** Such as `claude Stop`. */
      hook: v.string(),
      message: v.string(),
      hint: v.string(),
      /** It ran out of time, or gave up waiting for a lock. */
      overload: v.optional(v.boolean()),
      /** Set if a call went ahead unsaved: what has to differ for that to be told again. */
      cause: v.optional(v.string()),
    }),
});

/** An agent's hook gives up after this long, and lets the agent go on. */
export const HOOK_TIME_LIMIT_MS = 20_000;

/**
 * Whether the git folder may have come as ordinary files of a clone, with settings that name commands. Git
 * checks out nothing that is called `.git`, so a git folder that is reached through that name is the user's.
 */
export function mayBeCheckedOut({ root, gitDir, env }: Repo): boolean {
  if (env.GIT_DIR || !isRepository({ gitDir }) || gitDir.split(/[\\/]/).includes(".git")) return false;
  return gitFolderOf(root) !== realPath(resolve(gitDir));
}

export function hooksAreOn(repo: Repo): boolean {
  if (!repo.config.flag("checkpoint.enabled", true) || mayBeCheckedOut(repo)) return false;
  if (!isRepository(repo))
    return allowsPlaces(repo.config) && (kindOf(repo) === "file" || globalSite(repo.env) !== undefined);
  if (isSetUp(repo)) return true;
  const home = globalSite(repo.env)?.root;
  // A repository that holds the whole home folder is often there by accident.
  return home !== undefined && !isInside(repo.root, home);
}

export type HookFailure = ContentOf<typeof hookFailureFile>;

export const toldFile = sideFile({
  name: "told.json",
  home: "worktree",
  holds: "what hooks have said already",
  ifDamaged: "rebuild",
  schema: () => v.array(v.object({ cause: v.string(), to: v.string(), lasts: v.optional(v.boolean()) })),
});
