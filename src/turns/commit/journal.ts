// While `commit` runs git, one small file says so. If it is still there afterwards, the staging area may lag behind HEAD.
import * as v from "valibot";
import type { Repo } from "../../git/repo.js";
import { sideFile, sidePath } from "../../git/side-file.js";
import { isHeld } from "../../os/lock.js";

/** Tells our own pre-commit hook that the files have just been saved. */
export const JUST_SAVED = "GIT_CHECKPOINT_JUST_SAVED";

export const commitLock = sidePath("worktree", "commit.lock");

export const committingFile = sideFile({
  name: "committing.json",
  home: "worktree",
  holds: "the record of a commit that was cut short",
  ifDamaged: { report: "the staging area may lack that commit; `git status` shows it" },
  schema: () => v.object({ from: v.string(), branch: v.nullable(v.string()) }),
  writing: { durable: true },
});

export const UNFINISHED_COMMIT =
  "an earlier `git checkpoint commit` was cut short, so the staging area may lack what it committed\nfinish it with `git checkpoint commit`";

export const hasUnfinishedCommit = (repo: Repo): boolean =>
  committingFile.load(repo).state === "valid" && !isHeld(commitLock(repo));
