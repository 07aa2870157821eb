import { basename, join } from "node:path";
import { CheckpointError } from "../../errors.js";
import type { Commit, CommitId } from "../../git/objects.js";
import { missingObject } from "../../git/reader.js";
import { listRefs } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { sideFile } from "../../git/side-file.js";
import { refNamesAt } from "../../git/storage/store.js";
import { statIfPresent } from "../../os/files.js";
import { matching } from "../../text/schemas.js";
import type { State } from "../files/state.js";
import { newId } from "../format/ids.js";
import {
  FALLBACK_TIMELINE,
  isTimelineRef,
  KEEP_SUFFIX,
  MAIN_TIMELINE,
  parseSnapshot,
  WORKTREE_TIMELINE,
  type SnapshotRecord,
} from "../format/snapshot.js";
import { findLostTip } from "./lost-tip.js";

export const timelineNameFile = sideFile({
  name: "timeline",
  home: "worktree",
  holds: "the name of this linked worktree's timeline",
  ifDamaged: { report: "a new timeline starts; `git checkpoint log --all` shows the old one" },
  schema: () => matching(/^refs\/\S+-[k-z]{8}$/),
  encoding: { decode: (text) => text.trim(), encode: (ref) => `${String(ref)}\n` },
  writing: { durable: true },
});

/** One worktree's chain of snapshots. */
export interface Timeline {
  repo: Repo;
  ref: string;
  tip: SnapshotRecord | undefined;
  keep: Commit | undefined;
  /** Set while the ref points to this commit, which is gone, and not to `tip`. */
  lostTip?: string | undefined;
  /** Set in a preview: captures the files now. While a call is open, they can hold changes that no snapshot does. */
  filesNow?: () => Promise<State>;
}

const isLinked = (repo: Repo): boolean => repo.gitDir !== repo.commonDir;

export async function readTimeline(repo: Repo, ref: string): Promise<Timeline> {
  const [commit, keep] = await Promise.all([
    repo.objects.commit(ref),
    repo.objects.commit(ref + KEEP_SUFFIX),
  ]);
  const tip = commit && parseSnapshot(commit);
  if (commit && keep && !tip) {
    const hint = "repair it with `git checkpoint doctor --fix`";
    throw new CheckpointError("damaged-ref", `${ref} points to a commit that is not a snapshot`, hint);
  }
  return { repo, ref, tip, keep, ...(!commit && keep ? await findLostTip(repo, ref, keep) : {}) };
}

/** What else git would find under the name `checkpoints`, if anything. */
export async function nameClash(repo: Repo): Promise<string | undefined> {
  if (statIfPresent(join(repo.root, "checkpoints"))) return "checkpoints/ in the working tree";
  const refs = await listRefs(
    repo,
    MAIN_TIMELINE,
    "refs/heads/checkpoints",
    "refs/tags/checkpoints",
    "refs/remotes/checkpoints",
  );
  for (const [ref, oid] of refs) {
    const commit = ref === MAIN_TIMELINE ? await repo.objects.commit(oid) : undefined;
    if (!commit || !parseSnapshot(commit)) return ref;
  }
  return undefined;
}

/** This worktree's timeline, or the empty one that its first save would start. Writes nothing. */
export async function findTimeline(repo: Repo): Promise<Timeline> {
  if (isLinked(repo)) {
    // Git deletes this file along with the worktree, so a new worktree of the same name starts afresh.
    const recorded = timelineNameFile.read(repo) ?? "";
    if (recorded.startsWith(WORKTREE_TIMELINE)) return readTimeline(repo, recorded);
    const name = basename(repo.gitDir)
      .replace(/[^\p{L}\p{N}_-]+/gu, "-")
      .slice(0, 40);
    return { repo, ref: `${WORKTREE_TIMELINE}${name}-${newId()}`, tip: undefined, keep: undefined };
  }
  const [fallback, main] = await Promise.all([
    readTimeline(repo, FALLBACK_TIMELINE),
    readTimeline(repo, MAIN_TIMELINE),
  ]);
  const started = [fallback, main].find((timeline) => timeline.tip ?? timeline.keep);
  return started ?? ((await nameClash(repo)) ? fallback : main);
}

/** A linked worktree's timeline gets its name with its first snapshot. */
export const settledRef = ({ repo, ref, tip }: Timeline): string | null =>
  tip || !isLinked(repo) ? ref : null;

/** Records which timeline belongs to this worktree. Call before the first snapshot is published. */
export function claimTimeline({ repo, ref }: Timeline): void {
  if (isLinked(repo)) timelineNameFile.write(repo, ref);
  if (ref === FALLBACK_TIMELINE) repo.warn(`the name "checkpoints" is taken here, so the timeline is ${ref}`);
}

export async function allTimelines(repo: Repo): Promise<Timeline[]> {
  const names =
    refNamesAt(repo.commonDir, "refs/checkpoint") ?? (await listRefs(repo, "refs/checkpoint*")).keys();
  const refs = [...names].filter(isTimelineRef);
  return (await Promise.all(refs.map((ref) => readTimeline(repo, ref)))).filter((timeline) => timeline.tip);
}

export async function readSnapshot(repo: Repo, oid: CommitId): Promise<SnapshotRecord> {
  const commit = await repo.objects.commit(oid);
  const record = commit && parseSnapshot(commit);
  if (!record) throw missingObject(`the snapshot in commit ${oid}`);
  return record;
}

export async function parentOfSnapshot(
  repo: Repo,
  record: SnapshotRecord,
): Promise<SnapshotRecord | undefined> {
  return record.parent === undefined ? undefined : readSnapshot(repo, record.parent);
}

/** Yields `start` and then each earlier snapshot. */
export async function* walkBack(
  repo: Repo,
  start: SnapshotRecord | undefined,
): AsyncGenerator<SnapshotRecord, undefined> {
  for (let record = start; record; record = await parentOfSnapshot(repo, record)) yield record;
}
