// The only way to add to a timeline: hold its lock, capture the files, publish.
import { join } from "node:path";
import { rememberDiscovery } from "../git/discovery.js";
import { clockLag } from "../git/file-clock.js";
import { TOOL_IDENTITY } from "../git/identity.js";
import type { Commit } from "../git/objects.js";
import { moveRefs, readHead, type RefMove } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { withScratch } from "../git/scratch.js";
import { cacheFolder, timelineLock, workFolder } from "../git/side-paths.js";
import { formatMessage, parseMessage } from "../git/trailers.js";
import { editTree, fileAt } from "../git/trees.js";
import { ObjectWriter } from "../git/writer.js";
import { namesIn, removeAll } from "../os/files.js";
import { withLock } from "../os/lock.js";
import { capture, recaptureNotes, rememberHashes, type Basis, type WorkingTree } from "./capture/capture.js";
import { capturePaths } from "./capture/partial.js";
import type { Scanner } from "./capture/scan.js";
import { fingerprint, stateOf, writeDetails, type State } from "./files/state.js";
import { releasedCommits } from "./format/activity.js";
import { newId } from "./format/ids.js";
import { KEEP_SUFFIX, snapshotMessage, type Label, type SnapshotRecord } from "./format/snapshot.js";
import { startIgnored, type IgnoredRequest } from "./ignored/capture.js";
import { captureNested, NOT_SAVED } from "./nested.js";
import { hasExpired, OpenCalls } from "./open-calls.js";
import { refuseStrayHome } from "./stray-home.js";
import { indexSnapshot } from "./timeline/index-file.js";
import { claimTimeline, findTimeline, type Timeline } from "./timeline/timeline.js";

/** Queues a commit that holds a snapshot's HEAD, its details and the `others` commits, unless `keep` already does. */
export async function extendKeep(
  writer: ObjectWriter,
  keep: Commit | undefined,
  record: Pick<SnapshotRecord, "head" | "details">,
  time: number,
  others: readonly string[],
): Promise<Commit> {
  const tree = record.details ?? (await editTree(writer, undefined, new Map()));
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

  constructor(readonly repo: Repo) {
    this.writer = new ObjectWriter(repo);
    this.calls = new OpenCalls(repo);
  }

  timeline(): Promise<Timeline> {
    return (this.pendingTimeline ??= findTimeline(this.repo));
  }

  /** Captures the working tree. Its trees can be read at once; its blobs only after a flush of the writer. */
  async capture({ scanner, ...request }: IgnoredRequest & { scanner?: Scanner } = {}): Promise<WorkingTree> {
    refuseStrayHome(this.repo);
    const addIgnored = startIgnored(this.repo, request);
    const basis = Promise.all([readHead(this.repo), this.timeline()]);
    const working = await capture(
      this.writer,
      basis.then(([head, { tip }]): Basis => ({ head, tip: tip?.commit })),
      scanner,
    );
    working.details.nested = await captureNested(
      this.repo,
      working.details.skipped,
      this.repo.scratch ? previewNested : saveNested,
    );
    await addIgnored(working);
    return working;
  }

  /** Looks at these files alone if it can, and else at the whole tree. */
  async capturePaths(paths: string[]): Promise<WorkingTree> {
    const [head, { tip }] = await Promise.all([readHead(this.repo), this.timeline()]);
    const mayBePartial = tip && !this.calls.state.open.some(hasExpired);
    const working = mayBePartial ? await capturePaths(this.writer, head, tip, paths) : undefined;
    if (!working) return this.capture({ named: paths });
    await startIgnored(this.repo, { named: paths })(working);
    return working;
  }

  /** Captures after this process has changed only these files since it published a capture of the whole tree. */
  async captureAfterWriting(paths: string[]): Promise<WorkingTree> {
    const [head, { tip }] = await Promise.all([readHead(this.repo), this.timeline()]);
    const updated = tip && (await capturePaths(this.writer, head, tip, paths));
    // Whether a folder counts as private, or a file as too large, depends on the files around it.
    if (!updated || updated.details.private.length + updated.details.skipped.length > 0)
      return this.capture();
    const working = { ...updated, partial: undefined };
    await startIgnored(this.repo, {})(working);
    return working;
  }

  /** Like `capture`, but its trees and blobs can be read at once. */
  async captureReadable(request?: IgnoredRequest): Promise<WorkingTree> {
    const working = await this.capture(request);
    await this.writer.flush();
    return working;
  }

  /** Captures again after only notes were written, without a new scan. `earlier` must have been published. */
  recaptureNotes(earlier: WorkingTree): Promise<WorkingTree> {
    return recaptureNotes(this.writer, earlier);
  }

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
    const last = await stateOf(this.repo, tip);
    const position = (state: State): string =>
      JSON.stringify([state.head, state.branch, state.details.staged, state.details.excludes]);
    const same =
      fingerprint(last) === fingerprint(working) &&
      (position(last) === position(working) ||
        (compare === "files" && !(await this.hasStagedOnlyWork(working, last))));
    if (!same) return undefined;
    if (working.partial) return tip;
    rememberHashes(this.repo, working, tip.commit);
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
        (await fileAt(this.repo.objects, working.tree, path))?.oid !== oid
      )
        return true;
    }
    return false;
  }

  /** Adds a snapshot. The moves in `alongside` happen with it or not at all. */
  async publish(
    working: WorkingTree,
    label: Label & { id?: string },
    alongside: readonly RefMove[] = [],
  ): Promise<SnapshotRecord> {
    const { repo, writer } = this;
    const timeline = await this.timeline();
    const { ref, tip, keep } = timeline;
    repo.progress("Storing the snapshot");
    const time = Math.floor(Date.now() / 1000);
    const { calls } = this;
    const caller = calls.state.open.find(
      ({ conversation }) => conversation !== undefined && conversation === label.conversation,
    );
    const described = {
      ...calls.activity(tip?.id, working.partial),
      ...label,
      agent: label.agent ?? caller?.agent,
      id: label.id ?? newId(),
      message: label.message ?? "",
      name: label.name ?? null,
      session: label.session ?? null,
      head: working.head,
      branch: working.branch,
      previous: tip?.id,
      clockLag: clockLag(repo),
      details: await writeDetails(writer, working.details),
    };
    const message = snapshotMessage(described);
    const commit = writer.addCommit({
      tree: working.tree,
      parents: tip ? [tip.commit] : [],
      author: TOOL_IDENTITY,
      time,
      message,
    });
    const kept = await extendKeep(writer, keep, described, time, releasedCommits(label));
    if (!tip) claimTimeline(repo, timeline);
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
      rememberHashes(repo, working, commit);
      indexSnapshot(repo, timeline.tip);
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

const saveNested = (inner: Repo): Promise<string> =>
  withRecorder(
    inner,
    async (recorder) => (await recorder.ensureSaved(await recorder.capture(), { kind: "nested" })).id,
  );

const previewNested = (inner: Repo): Promise<string> =>
  withPreview(
    inner,
    async (preview) => (await preview.unchangedSince(await preview.capture(), "everything"))?.id ?? NOT_SAVED,
  );

function clearLeftovers(repo: Repo): void {
  removeAll(workFolder(repo));
  for (const name of namesIn(cacheFolder(repo)))
    if (/\.(tmp|lock)$/.test(name)) removeAll(join(cacheFolder(repo), name));
}

export function withRecorder<T>(
  repo: Repo,
  job: (recorder: Recorder) => Promise<T>,
  patienceMs?: number,
): Promise<T> {
  const onWait = (): void => repo.progress("Waiting for another git checkpoint");
  return withLock(timelineLock(repo), { patienceMs, onWait }, async () => {
    clearLeftovers(repo);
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
  return withScratch(repo, (view) => job(new Recorder(view)));
}
