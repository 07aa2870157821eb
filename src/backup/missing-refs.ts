// `recover`, in a repository that is in use: adds the refs that only the backup has.
import { join } from "node:path";
import { missingAmong } from "../git/storage/connectivity.js";
import { listRefs, moveRefs } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { ObjectWriter } from "../git/writer.js";
import { readIfPresent, removeAll, replaceFile, statIfPresent } from "../os/files.js";
import { newId } from "../snapshots/format/ids.js";
import { isTimelineRef, WORKTREE_TIMELINE } from "../snapshots/format/snapshot.js";
import { STASH, stashEntries } from "../snapshots/rollback/ref-changes.js";
import { copyHistory } from "./history.js";
import { addStash, refsToRestore } from "./rebuild.js";
import type { Backup } from "./record.js";
import { parseReplaced } from "./refs.js";

export interface AddedRef {
  ref: string;
  /** The ref that it was. */
  was: string;
  commit: string;
}

/** The name under which a repository that is in use gets a ref of the backup. Nothing for one that it can do without. */
function nameFor(was: string, isFree: boolean, mark: string): string | undefined {
  const timeline = was.replace(/-keep$/, "");
  if (isTimelineRef(timeline))
    return `${WORKTREE_TIMELINE}recovered-${timeline.replace(/^refs\/checkpoints?-?(wt-)?/, "") || "main"}-${mark}${was.slice(timeline.length)}`;
  if (was.startsWith("refs/checkpoint/")) return isFree ? was : undefined;
  return /^refs\/(heads|tags|notes)\//.test(was) ? was.replace(/^refs\/\w+\//, "$&recovered/") : undefined;
}

/** Adds, under other names, whatever the backup has and the repository no longer leads to. It moves no branch or tag. */
export async function addMissingRefs(
  { project }: Backup,
  backup: Repo,
  repo: Repo,
  { dryRun, isUnfinished }: { dryRun?: boolean | undefined; isUnfinished: boolean },
): Promise<AddedRef[]> {
  const [held, present] = await Promise.all([listRefs(backup), listRefs(repo)]);
  const replaced = [...held].flatMap(([ref, commit]) =>
    parseReplaced(ref) ? { ...parseReplaced(ref)!, commit } : [],
  );
  const wanted = [
    ...refsToRestore(held).map(([ref, commit]) => ({ ref, commit, time: 0 })),
    ...replaced.sort((a, b) => b.time - a.time),
  ];
  const tips = new Set(present.values());
  const isReached = async (commit: string): Promise<boolean> =>
    tips.has(commit) ||
    // An annotated tag has a message, which no branch holds.
    ((await backup.objects.read(commit))?.type !== "tag" &&
      (
        await repo.git.run(["for-each-ref --count=1", `--contains=${commit}`, "refs/heads"], {
          accept: [128, 129],
        })
      ).stdout.length > 0);
  const lost = await missingAmong(repo, [...(await missingAmong(backup, [...held.values()]))]);
  const isGarbled = (ref: string): boolean =>
    statIfPresent(join(repo.commonDir, ref))?.isFile() === true && !present.has(ref);
  const added: AddedRef[] = [];
  const marks = new Map<number, string>();
  for (const { ref: was, commit, time } of wanted) {
    if (!marks.has(time)) marks.set(time, newId());
    // A ref gets its own name if its file is garbled, or if an earlier run had to leave it out.
    const isLeftOut =
      !present.has(was) &&
      (isGarbled(was) ? !added.some(({ ref }) => ref === was) : isUnfinished && time === 0);
    const name = isLeftOut ? was : nameFor(was, !present.has(was), marks.get(time)!);
    const isAdded = added.some((other) => other.was === was && other.commit === commit);
    if (name === undefined || isAdded || lost.has(commit) || (!isLeftOut && (await isReached(commit))))
      continue;
    const ref = present.has(name) ? `${name}-${commit.slice(0, 8)}` : name;
    present.set(ref, commit);
    added.push({ ref, was, commit });
  }
  const inStash = new Set((await stashEntries(repo)).map(([oid]) => oid));
  const stash = project.stash.filter(([oid]) => !inStash.has(oid) && !lost.has(oid));
  const all = [...added, ...stash.map(([commit]) => ({ ref: STASH, was: STASH, commit }))];
  if (dryRun) return all;
  // The whole history comes along, since the repository may have lost objects as well as refs.
  await copyHistory(backup, repo.commonDir, [
    ...all.map(({ commit }) => commit),
    ...refsToRestore(held).flatMap(([ref, oid]) => (present.get(ref) === oid ? oid : [])),
  ]);
  const boundaries = added.length > 0 && readIfPresent(join(backup.commonDir, "shallow"));
  if (boundaries && !statIfPresent(join(repo.commonDir, "shallow")))
    replaceFile(join(repo.commonDir, "shallow"), boundaries);
  for (const { ref, was } of added) if (ref === was) removeAll(join(repo.commonDir, ref));
  await moveRefs(
    new ObjectWriter(repo),
    added.map(({ ref, commit }) => ({ ref, from: undefined, to: commit })),
  );
  await addStash(repo.git, stash);
  return all;
}
