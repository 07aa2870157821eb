import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { CheckpointError, usageError } from "../../errors.js";
import type { CommitId } from "../../git/objects.js";
import { listRefs } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { describeAge, parseTime } from "../../text/time.js";
import { firstLine, some } from "../../text/words.js";
import { areDetailsLost, stateOf, stateOfCommit, type State } from "../files/state.js";
import { ID_LENGTH, type SnapshotId } from "../format/ids.js";
import { isTimelineRef, parseSnapshot, WORKTREE_TIMELINE, type SnapshotRecord } from "../format/snapshot.js";
import { TimelineIndex } from "./timeline-index.js";
import { allTimelines, readSnapshot, readTimeline, type Timeline } from "./timeline.js";

/** Something to look at or return to: a snapshot, or an ordinary commit. */
export interface Point extends State {
  /** A snapshot's id, or else the commit's hash. */
  id: string;
  commit: CommitId;
  snapshot: SnapshotRecord | undefined;
}

export const ID_PREFIX = new RegExp(`^[k-z]{1,${ID_LENGTH}}$`);
/** What is always taken for a git revision, and never for a name. */
const REVISION_SYNTAX = /^(checkpoints|HEAD)$|[~^]|@\{/;

export async function pointOf(repo: Repo, snapshot: SnapshotRecord): Promise<Point> {
  return { ...(await stateOf(repo, snapshot)), id: snapshot.id, commit: snapshot.commit, snapshot };
}

/** Refuses a name that could not be told from another kind of point. */
export function checkName(name: string): void {
  const readable = name === name.trim() && /^[^-]/.test(name) && !/\p{Cc}/u.test(name) && name.length <= 200;
  if (readable && !REVISION_SYNTAX.test(name) && parseTime(name, Date.now()) === undefined) return;
  throw usageError(
    `"${name}" cannot be a snapshot's name`,
    "use one short line, such as before-refactor, that is not a time, HEAD or checkpoints and has no ~, ^ or leading -",
  );
}

/** The snapshots with this name, or with an id that starts so, newest first. */
async function named(timeline: Timeline, text: string): Promise<SnapshotRecord[]> {
  const { repo } = timeline;
  const commits = (await TimelineIndex.read(timeline)).named(text);
  return Promise.all(commits.map((oid) => readSnapshot(repo, oid)));
}

/** Looks in this worktree's timeline first, and then in every other. */
export async function findById(timeline: Timeline, id: SnapshotId): Promise<SnapshotRecord | undefined> {
  const { repo } = timeline;
  if (timeline.tip?.id === id || id === "") return id ? timeline.tip : undefined;
  const findIn = async (other: Timeline): Promise<SnapshotRecord | undefined> =>
    (await named(other, id)).find((record) => record.id === id);
  let found = await findIn(timeline);
  for (const other of found ? [] : await allTimelines(repo))
    if (other.ref !== timeline.ref) found ??= await findIn(other);
  return found;
}

async function findByNameOrPrefix(timeline: Timeline, text: string): Promise<SnapshotRecord | undefined> {
  const found = await named(timeline, text);
  const exact = found.find((record) => record.name === text);
  if (exact || found.length < 2) return exact ?? found[0];
  const candidates = found.map(
    (record) => `${record.id} (${firstLine(record.message) || record.kind}, ${describeAge(record.time)})`,
  );
  throw new CheckpointError(
    "ambiguous-point",
    `"${text}" matches ${found.length} snapshots: ${some(candidates)}`,
    "type more of the id",
  );
}

async function findByTime(timeline: Timeline, text: string, time: number): Promise<SnapshotRecord> {
  const { repo } = timeline;
  for (const row of (await TimelineIndex.read(timeline)).back())
    if (row.time * 1000 <= time) return readSnapshot(repo, row.commit);
  throw new CheckpointError(
    "unknown-point",
    `no snapshot is as old as "${text}"`,
    "see the saved ones with `git checkpoint log`",
  );
}

async function findRevision(timeline: Timeline, text: string): Promise<Point | undefined> {
  const { repo } = timeline;
  const revision = text.replace(/^checkpoints(?=$|[~^])/, timeline.ref);
  const args = ["rev-parse --verify --quiet --end-of-options", `${revision}^{commit}`];
  // For a range, git prints both ends and then fails.
  const { status, stdout } = await repo.git.run(args, { accept: [1, 128] });
  return status === 0 ? pointAt(repo, stdout.toString().trim()) : undefined;
}

/** A program that rewrites history keeps a snapshot's id and changes its files. Once recovered, the id means the original. */
async function asRecovered(repo: Repo, record: SnapshotRecord): Promise<SnapshotRecord> {
  for (const ref of [...(await listRefs(repo, `${WORKTREE_TIMELINE}recovered-*`)).keys()].filter(
    isTimelineRef,
  )) {
    const original = (await named(await readTimeline(repo, ref), record.id)).find(
      ({ id }) => id === record.id,
    );
    if (original && (original.tree !== record.tree || (await areDetailsLost(repo, record.details))))
      return original;
  }
  return record;
}

export async function findPoint(timeline: Timeline, text: string): Promise<Point | undefined> {
  const { repo } = timeline;
  const time = parseTime(text, Date.now());
  if (time !== undefined) return pointOf(repo, await findByTime(timeline, text, time));
  if (text === "" || /\p{Cc}/u.test(text)) return undefined;
  if (!REVISION_SYNTAX.test(text)) {
    const isId = text.length === ID_LENGTH && ID_PREFIX.test(text);
    const record =
      (isId ? await findById(timeline, text) : undefined) ?? (await findByNameOrPrefix(timeline, text));
    if (record && !isId && record.name !== text && (await findRevision(timeline, text))) {
      const message = `"${text}" is both a git revision and the start of snapshot ${record.id}`;
      throw new CheckpointError(
        "ambiguous-point",
        message,
        `type ${record.id} for the snapshot, or ${text}^0 for the revision`,
      );
    }
    if (record) return pointOf(repo, await asRecovered(repo, record));
  }
  return (await findRevision(timeline, text)) ?? findAncestor(timeline, text);
}

/** Git's `~<n>` and `^` after what git does not know: a snapshot's id or name, or a time. */
async function findAncestor(timeline: Timeline, text: string): Promise<Point | undefined> {
  const { repo } = timeline;
  const [, start, steps] = /^([^~^]+)([~^][~^\d]*)$/.exec(text) ?? [];
  const from = start === undefined ? undefined : await findPoint(timeline, start);
  const point = from && (await findRevision(timeline, from.commit + steps!));
  // `log` shows a turn as one line, so one step back from its end looks as if it led to before the turn.
  const turn = from?.snapshot?.kind === "turn" ? from.snapshot.turn : undefined;
  if (turn !== undefined && point?.snapshot?.kind === "call" && point.snapshot.turn === turn)
    repo.warn(`${text} is inside that turn, after one of its calls; the point before the turn is ${turn}`);
  return point;
}

/**
 * Splits `<point>:<path>` after the longest part that is a point. A time or a name can hold a colon too, and what
 * stands before that colon may happen to be the start of an id.
 */
export async function splitAtPath(
  timeline: Timeline,
  text: string,
): Promise<{ point: string; path: string } | undefined> {
  for (const { index } of [...text.matchAll(/:/g)].reverse()) {
    const [point, path] = [text.slice(0, index), text.slice(index + 1)];
    if (await findPoint(timeline, point)) return { point, path };
  }
  return undefined;
}

export function noSnapshots(): CheckpointError {
  return new CheckpointError(
    "no-snapshots",
    "this worktree has no snapshots yet",
    "take one with `git checkpoint`",
  );
}

export async function resolvePoint(
  timeline: Timeline,
  text: string,
  ifPath = "paths go after --",
): Promise<Point> {
  const { repo } = timeline;
  const point = await findPoint(timeline, text);
  if (point) return point;
  const parts = await splitAtPath(timeline, text);
  const hint = parts
    ? `give the point ${parts.point} and the path ${parts.path} separately; ${ifPath}`
    : text.includes("..")
      ? "a range is not a point; to compare two, type `git checkpoint diff <from> <to>`"
      : text !== "" && existsSync(resolve(repo.cwd, text))
        ? `that is a path, and ${ifPath}`
        : timeline.tip
          ? "see the saved ones with `git checkpoint log`"
          : "there are none yet; take one with `git checkpoint`";
  throw new CheckpointError("unknown-point", `no snapshot matches "${text}"`, hint);
}

/** The commit may be a snapshot's, or an ordinary one. */
export async function pointAt(repo: Repo, oid: CommitId): Promise<Point> {
  const commit = await repo.objects.commit(oid);
  const snapshot = commit && parseSnapshot(commit);
  return snapshot
    ? pointOf(repo, snapshot)
    : { ...(await stateOfCommit(repo, oid)), id: oid, commit: oid, snapshot };
}
