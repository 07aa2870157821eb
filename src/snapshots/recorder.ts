// The only way to add to a timeline: hold its lock, capture the files, publish.
import { join } from "node:path";
import { rememberDiscovery } from "../git/discovery.js";
import { TOOL_IDENTITY } from "../git/identity.js";
import type { Commit, CommitId } from "../git/objects.js";
import { moveRefs, readHead, type RefMove } from "../git/refs.js";
import { stopIfCancelled, type Repo } from "../git/repo.js";
import { withScratch } from "../git/scratch.js";
import type { Place } from "../git/side-file.js";
import { cacheFolder, timelineLock, workFolder } from "../git/side-paths.js";
import { formatMessage, parseMessage } from "../git/trailers.js";
import { ObjectWriter } from "../git/writer.js";
import { namesIn, removeAll, statIfPresent } from "../os/files.js";
import { withLock } from "../os/lock.js";
import { once } from "../text/schemas.js";
import { capture, type Basis, type CaptureRequest, type WorkingTree } from "./capture/capture.js";
import type { SaveNested } from "./capture/nested.js";
import { fingerprint, writeDetails, type State } from "./files/state.js";
import { viewOf, type View } from "./files/view.js";
import { newId, type SnapshotId } from "./format/ids.js";
import {
  KEEP_SUFFIX,
  releasedCommits,
  snapshotMessage,
  type Described,
  type Label,
  type SnapshotRecord,
} from "./format/snapshot.js";
import { movesBetween } from "./git-moves.js";
import { hasExpired, OpenCalls } from "./open-calls.js";
import { refuseStrayHome } from "./stray-home.js";
import { indexSnapshot } from "./timeline/index-file.js";
import { allTimelines, claimTimeline, findTimeline, type Timeline } from "./timeline/timeline.js";

/** Queues a commit that holds a snapshot's HEAD, its details and the `others` commits, unless `keep` already does. */
export async function extendKeep(
  writer: ObjectWriter,
  keep: Commit | undefined,
  record: Pick<SnapshotRecord, "head" | "details">,
  time: number,
  others: readonly string[],
): Promise<Commit> {
  const tree = record.details ?? (await writer.editTree(undefined, new Map()));
  const holdsHead = keep !== undefined && (parseMessage(keep.message).trailers.Head ?? null) === record.head;
  if (holdsHead && others.length === 0 && (keep.tree === tree || !record.details)) return keep;
  const parents = [...new Set([keep?.oid, holdsHead ? undefined : record.head, ...others])].filter(
    (oid) => typeof oid === "string",
  );
  const message = formatMessage("Keep a snapshot's HEAD and details", { Head: record.head });
  const commit = { tree, parents, author: TOOL_IDENTITY, time, message };
  return { ...commit, oid: writer.addCommit(commit) };
}

export class Recorder {
  readonly writer: ObjectWriter;
  readonly calls: OpenCalls;
  private pendingTimeline: Promise<Timeline> | undefined;
  private latest: { commit: CommitId; view: Promise<View> } | undefined;

  constructor(readonly repo: Repo) {
    this.writer = new ObjectWriter(repo);
    this.calls = new OpenCalls(repo);
  }

  timeline(): Promise<Timeline> {
    const { repo } = this;
    return (this.pendingTimeline ??= findTimeline(repo).then((timeline) =>
      repo.scratch ? { ...timeline, filesNow: this.filesNow } : timeline,
    ));
  }

  /** Those of every worktree, with this one's as `timeline` gives it. */
  async allTimelines(): Promise<Timeline[]> {
    const [own, all] = await Promise.all([this.timeline(), allTimelines(this.repo)]);
    return all.map((timeline) => (timeline.ref === own.ref ? own : timeline));
  }

  /** The latest snapshot's files. */
  async previous(): Promise<View | undefined> {
    const { tip } = await this.timeline();
    if (this.latest?.commit !== tip?.commit)
      this.latest = tip && { commit: tip.commit, view: viewOf(this.repo, tip) };
    return this.latest?.view;
  }

  /** Captures the working tree. Its trees can be read at once; its blobs only after a flush of the writer. */
  capture(request: CaptureRequest = {}): Promise<WorkingTree> {
    const { repo, calls } = this;
    refuseStrayHome(repo);
    const basis = Promise.all([readHead(repo), this.timeline(), this.previous()]).then(
      ([head, { tip }, previous]): Basis => ({ head, tip: tip?.commit, previous }),
    );
    // A call that has expired is closed by a whole scan.
    const isWhole = request.isWhole || calls.state.open.some((open) => hasExpired(open, Date.now()));
    return capture(this.writer, basis, { ...request, isWhole }, saveNested);
  }

  /** Like `capture`, but its trees and blobs can be read at once. */
  async captureReadable(): Promise<WorkingTree> {
    const working = await this.capture();
    await this.writer.flush();
    return working;
  }

  /** One capture for all the readers of a preview. */
  readonly filesNow = once(() => this.captureReadable());

  /**
   * The latest snapshot, if nothing has changed since. With `files`, a new HEAD or staging area is no change,
   * unless staged content exists nowhere else.
   */
  async unchangedSince(
    working: WorkingTree,
    compare: "everything" | "files",
  ): Promise<SnapshotRecord | undefined> {
    const { tip, lostTip } = await this.timeline();
    if (tip?.tree !== working.tree || lostTip) return undefined;
    const last = (await this.previous())!.state;
    const position = (state: State): string =>
      JSON.stringify([state.head, state.branch, state.details.staged, state.details.excludes]);
    const same =
      fingerprint(last) === fingerprint(working) &&
      (position(last) === position(working) ||
        (compare === "files" && !(await this.hasStagedOnlyWork(working, last))));
    if (!same) return undefined;
    if (working.partial) return tip;
    working.hashes.store(tip.commit, working.trees);
    if (tip.partial) this.calls.state.confirmed = tip.id;
    this.calls.noteWholeScan();
    return tip;
  }

  private async hasStagedOnlyWork(working: WorkingTree, last: State): Promise<boolean> {
    const held = new Set(last.details.staged.map(({ oid }) => oid));
    for (const { path, oid, intentToAdd } of working.details.staged) {
      if (
        oid &&
        !intentToAdd &&
        !held.has(oid) &&
        (await this.repo.objects.fileAt(working.tree, path))?.oid !== oid
      )
        return true;
    }
    return false;
  }

  /** Adds a snapshot. The moves in `alongside` happen with it or not at all. */
  async publish(
    working: WorkingTree,
    label: Label & { id?: SnapshotId | undefined },
    alongside: readonly RefMove[] = [],
  ): Promise<SnapshotRecord> {
    const { repo, writer } = this;
    const timeline = await this.timeline();
    const { ref, tip, keep } = timeline;
    repo.progress("Storing the snapshot");
    const time = Math.floor(Date.now() / 1000);
    const { calls } = this;
    const caller = calls.state.open.find(
      ({ conversation, lingers }) =>
        !lingers && conversation !== undefined && conversation === label.conversation,
    );
    const previous = label.safety === undefined ? await this.previous() : undefined;
    const moves = previous && (await movesBetween(repo, previous.state, working, calls.state.open));
    // Git removes the marks of a rebase or a cherry-pick only after its last hook.
    const finished = moves?.filter(({ isUnfinished }) => !isUnfinished || label.kind !== "post-commit");
    const described: Described = {
      ...calls.activity(tip?.id, working.partial),
      moves: finished?.length ? finished : undefined,
      ...label,
      agent: label.agent ?? caller?.agent,
      id: label.id ?? newId(),
      message: label.message ?? "",
      name: label.name ?? null,
      session: label.session ?? null,
      head: working.head,
      branch: working.branch,
      previous: tip?.id,

      details: await writeDetails(writer, working.details),
    };
    const message = snapshotMessage(described);
    const commit = writer.addCommit({ tree: working.tree, parents: tip ? [tip.commit] : [], time, message });
    const kept = await extendKeep(writer, keep, described, time, releasedCommits(described));
    if (!tip) claimTimeline(timeline);
    // The keep ref moves first, so that no published snapshot ever lacks its details.
    const keepMove = kept === keep ? [] : [{ ref: ref + KEEP_SUFFIX, from: keep?.oid, to: kept.oid }];
    await moveRefs(writer, keepMove, [
      { ref, from: timeline.lostTip ?? tip?.commit, to: commit },
      ...alongside,
    ]);
    timeline.keep = kept;
    timeline.lostTip = undefined;
    timeline.tip = {
      ...described,
      commit,
      tree: working.tree,
      parent: tip?.commit,
      time: new Date(time * 1000).toISOString(),
    };
    if (!working.partial) calls.noteWholeScan();
    calls.notePublished();
    if (label.safety !== undefined) calls.state.lastStep = described.id;
    try {
      calls.save();
      working.hashes.store(commit, working.trees);
      await indexSnapshot(repo, timeline.tip);
    } catch {
      // The snapshot is safe. A cache that cannot be written only makes the next one slower.
    }
    return timeline.tip;
  }

  /** The snapshot that holds `working`: the latest one if nothing has changed, or else a new one. */
  async ensureSaved(working: WorkingTree, label: Label): Promise<SnapshotRecord> {
    return (await this.unchangedSince(working, "everything")) ?? this.publish(working, label);
  }
}

/** A preview stores nothing, so it makes up an id for files that no snapshot holds. */
const saveNested: SaveNested = (inner, request) =>
  (inner.scratch ? withPreview : withRecorder)(inner, async (recorder) => {
    const { isKeptOut, only } = request;
    const isUnmoved = only && (await recorder.timeline()).tip?.id === only.since;
    const working = await recorder.capture({ isKeptOut, paths: isUnmoved ? only.paths : undefined });
    if (!inner.scratch)
      return {
        id: (await recorder.ensureSaved(working, { kind: "nested", message: "Saved for the folder above" }))
          .id,
        working,
      };
    await recorder.writer.flush();
    return { id: (await recorder.unchangedSince(working, "everything"))?.id ?? newId(), working };
  });

export function withRecorder<T>(
  repo: Repo,
  job: (recorder: Recorder) => Promise<T>,
  patienceMs?: number,
): Promise<T> {
  const onWait = (): void => repo.progress("Waiting for another git checkpoint");
  return withLock(timelineLock(repo), { patienceMs, onWait }, async () => {
    stopIfCancelled(repo);
    unfinishedWork(repo).forEach(removeAll);
    rememberDiscovery(repo.discovery);
    try {
      const recorder = new Recorder(repo);
      const result = await job(recorder);
      recorder.calls.save();
      return result;
    } finally {
      removeAll(workFolder(repo));
    }
  });
}

/** A recorder for looking at the files without a lock or a write. It must not publish. */
export function withPreview<T>(repo: Repo, job: (recorder: Recorder) => Promise<T>): Promise<T> {
  return withScratch(repo, (scratch) => job(new Recorder(scratch)));
}

/** What only the holder of the timeline lock writes, and so leaves behind if it is killed. */
export function unfinishedWork(place: Place): string[] {
  const caches = namesIn(cacheFolder(place)).filter((name) => /^[^.].*\.(tmp|lock)$/.test(name));
  const work = statIfPresent(workFolder(place)) ? [workFolder(place)] : [];
  return [...work, ...caches.map((name) => join(cacheFolder(place), name))];
}
