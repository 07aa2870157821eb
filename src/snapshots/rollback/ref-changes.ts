// `--head`: puts branches and stash entries back.
import * as v from "valibot";
import { moveRefs, reflogOf } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { sideFile } from "../../git/side-file.js";
import type { ObjectWriter } from "../../git/writer.js";
import type { RefChange } from "../format/activity.js";

export interface SeenRefs {
  /** Of the files that git keeps them in. Missing if those were too new to rely on. */
  signature?: string | undefined;
  branches: Record<string, string>;
  /** Each entry's message, by its commit. */
  stash: Record<string, string>;
}

const seenRefsSchema = (): v.GenericSchema<SeenRefs> =>
  v.object({
    signature: v.optional(v.string()),
    branches: v.record(v.string(), v.string()),
    stash: v.record(v.string(), v.string()),
  });

export const seenRefsFile = sideFile({
  name: "refs.json",
  home: "worktree",
  holds: "the branches and stash entries as a hook last saw them",
  ifDamaged: "rebuild",
  schema: seenRefsSchema,
});

export const seenNestedRefsFile = sideFile({
  name: "nested-refs.json",
  home: "worktree",
  holds: "the nested repositories' branches and stash entries as a hook last saw them",
  ifDamaged: "rebuild",
  schema: () => v.array(v.tuple([v.string(), seenRefsSchema()])),
});

export const STASH = "refs/stash";

/** Each entry's commit and message, newest first. */
export async function stashEntries(repo: Repo): Promise<[oid: string, message: string][]> {
  return (await repo.objects.commit(STASH)) ? reflogOf(repo, STASH) : [];
}

export const inverse = ({ from, to, ...change }: RefChange): RefChange => ({ ...change, from: to, to: from });

/** Whether the ref is as the change found it. */
export async function canApply(repo: Repo, { ref, from, to }: RefChange): Promise<boolean> {
  if (ref !== STASH) return (await repo.objects.idOf(ref)) === from;
  return (await stashEntries(repo)).some(([oid]) => oid === (from ?? to)) === (from !== undefined);
}

export async function applyRefs(writer: ObjectWriter, changes: readonly RefChange[]): Promise<void> {
  const { repo } = writer;
  await moveRefs(
    writer,
    changes.filter(({ ref }) => ref !== STASH).map(({ ref, from, to }) => ({ ref, from, to })),
  );
  for (const { from, to, message } of changes.filter(({ ref }) => ref === STASH)) {
    const at = (await stashEntries(repo)).findIndex(([oid]) => oid === from);
    const args = to
      ? ["stash", "store", "-m", message || "restored", to]
      : ["stash", "drop", "--quiet", `stash@{${at}}`];
    await repo.git.run(args, { shielded: true });
  }
}
