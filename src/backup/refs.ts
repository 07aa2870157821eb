// Makes the backup's refs follow the repository's, but not into a disaster: the old tip of a ref that is deleted or
// rewritten is kept.
import { join } from "node:path";
import { isAncestor, listRefs, moveRefs, type RefMove } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { ObjectWriter } from "../git/writer.js";
import { filesBelow, namesIn, readIfPresent } from "../os/files.js";
import { isTimelineRef } from "../snapshots/format/snapshot.js";
import { STASH, stashEntries } from "../snapshots/rollback/ref-changes.js";

const OWN_REFS = "refs/backup/";
export const STASH_REFS = "refs/backup/stash/";
/** `<prefix><milliseconds>/heads/main` holds what `refs/heads/main` was until then. */
export const REPLACED_REFS = "refs/backup/replaced/";

const FOLLOWED = /^refs\/(?!bisect\/|worktree\/|rewritten\/|stash$|backup\/)/;
/** What mirrors a remote can be fetched again. */
const FETCHED = /^refs\/(remotes|prefetch|checkpoint\/remotes?)\//;
const WALKED_PARENTS = 20;

export function parseReplaced(ref: string): { time: number; ref: string } | undefined {
  const [, time, rest] = ref.startsWith(REPLACED_REFS)
    ? (/^(\d+)\/(.+)$/.exec(ref.slice(REPLACED_REFS.length)) ?? [])
    : [];
  return rest === undefined ? undefined : { time: Number(time), ref: `refs/${rest}` };
}

/** The timelines and their keep refs, which move with every snapshot, where they are plain files. */
export function looseTimelines(commonDir: string): Map<string, string> {
  const names = namesIn(join(commonDir, "refs")).filter(
    (name) => isTimelineRef(`refs/${name.replace(/-keep$/, "")}`) && !name.endsWith(".lock"),
  );
  return new Map(
    names.map((name) => [`refs/${name}`, String(readIfPresent(join(commonDir, "refs", name))).trim()]),
  );
}

/** The files and folders of which one changes whenever any other ref does. */
export function refFiles(commonDir: string): string[] {
  const folders: string[] = [];
  filesBelow(join(commonDir, "refs"), (folder) => folders.push(`refs/${folder}`) > 0);
  return ["packed-refs", "reftable/tables.list", STASH, `logs/${STASH}`, ...folders];
}

/** Whether `to` follows `from` by a few commits. That costs no new process. */
export async function followsClosely(repo: Repo, from: string, to: string): Promise<boolean> {
  let oid: string | undefined = to;
  for (let walked = 0; oid !== undefined && oid !== from && walked < WALKED_PARENTS; walked++)
    oid = (await repo.objects.commit(oid))?.parents[0];
  return oid === from;
}

/** The refs as the backup should have them. A broken one is left out, so that it counts as deleted. */
export async function readRefs(
  repo: Repo,
): Promise<{ refs: Map<string, string>; stash: [string, string][] }> {
  const [lines, stash] = await Promise.all([
    repo.git.lines(["for-each-ref", "--format=%(refname) %(objectname) %(symref)"]),
    stashEntries(repo),
  ]);
  const rows = lines
    .map((line) => line.split(" ") as [string, string, string])
    .filter(([ref, , target]) => !target && FOLLOWED.test(ref));
  return {
    refs: new Map([
      ...rows.map(([ref, oid]) => [ref, oid] as const),
      ...stash.map(([oid]) => [STASH_REFS + oid, oid] as const),
    ]),
    stash,
  };
}

export async function followRefs(backup: Repo, refs: ReadonlyMap<string, string>): Promise<void> {
  const held = await listRefs(backup);
  const [kept, deletions, updates] = [[], [], []] as [RefMove[], RefMove[], RefMove[]];
  const now = Date.now();
  for (const [ref, from] of held) {
    const to = refs.get(ref);
    if (to === from || (ref.startsWith(OWN_REFS) && !ref.startsWith(STASH_REFS))) continue;
    (to === undefined ? deletions : updates).push({ ref, from, to });
    const isLost =
      !FETCHED.test(ref) &&
      (to === undefined ||
        ref.startsWith("refs/tags/") ||
        !(await isAncestor(backup, from, to).catch(() => false)));
    if (isLost)
      kept.push({ ref: `${REPLACED_REFS}${now}/${ref.slice("refs/".length)}`, from: undefined, to: from });
  }
  for (const [ref, to] of refs) if (!held.has(ref)) updates.push({ ref, from: undefined, to });
  // Deletions come before the rest, so that branch `a` can make way for `a/b`.
  if (deletions.length + updates.length > 0)
    await moveRefs(new ObjectWriter(backup), kept, deletions, updates);
}
