import * as v from "valibot";
import type { Repo } from "../git/repo.js";
import { sideFile } from "../git/side-file.js";
import { notList, objectIdSchema } from "../text/schemas.js";
import { handoffRef } from "../sessions/session.js";

export const handoffsFile = sideFile({
  name: "handoffs.json",
  home: "worktree",
  holds: "the version of each handoff that this worktree last made or took",
  ifDamaged: { report: "`handoff --update` asks for a `take` first" },
  schema: () => notList(v.record(v.string(), v.optional(objectIdSchema()))),
});

/** The version of each handoff that this worktree last made or took. */
export const versionsHeld = (repo: Repo): Record<string, string | undefined> => handoffsFile.read(repo) ?? {};

export function recordVersionHeld(repo: Repo, id: string, commit: string | undefined): void {
  handoffsFile.write(repo, { ...versionsHeld(repo), [handoffRef(id)]: commit });
}
