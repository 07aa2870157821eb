// Points each damaged ref at the best that is left. Only empty files are ever deleted.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { isComplete } from "../../git/storage/connectivity.js";
import { emptyObjectFiles } from "../../git/storage/loose-objects.js";
import type { Commit } from "../../git/objects.js";
import { unescapeRefName } from "../../git/ref-names.js";
import { moveRefs } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { cacheFolder, workFolder } from "../../git/side-paths.js";
import { parseMessage } from "../../git/trailers.js";
import type { ObjectWriter } from "../../git/writer.js";
import { removeAll, replaceFile } from "../../os/files.js";
import {
  isTimelineRef,
  KEEP_SUFFIX,
  releasedCommits,
  WORKTREE_TIMELINE,
} from "../../snapshots/format/snapshot.js";
import { extendKeep, withRecorder } from "../../snapshots/recorder.js";
import {
  chainsOf,
  isSnapshot,
  likeliestChain,
  readableCommit,
  strayCommits,
} from "../../snapshots/timeline/stray-commits.js";
import { readSnapshot, walkBack } from "../../snapshots/timeline/timeline.js";
import { count, some } from "../../text/words.js";
import { damagedRefs, type DamagedRef } from "./damage.js";
import { ourRefs, RESCUED, timelineOf } from "./our-refs.js";
import { relink } from "./salvage.js";

const SESSIONS = "refs/checkpoint/sessions/";

const trailersOf = (commit: Commit): ReturnType<typeof parseMessage>["trailers"] =>
  parseMessage(commit.message).trailers;

class Repair {
  readonly report: string[] = [];
  private readonly repo: Repo;
  /** Snapshots that no sound timeline holds. */
  private chains: Commit[][];
  private readonly placedIds = new Set<string | undefined>();

  constructor(
    private readonly writer: ObjectWriter,
    private readonly refs: Map<string, string | undefined>,
    private readonly stray: Commit[],
  ) {
    this.repo = writer.repo;
    this.chains = chainsOf(stray.filter(isSnapshot));
  }

  /** Git refuses to touch a ref whose file it cannot read, so that file is replaced directly. */
  private async point(ref: string, to: string | undefined): Promise<void> {
    const from = this.refs.get(ref);
    const file = join(this.repo.commonDir, ref);
    await this.writer.flush();
    if (from !== undefined || !this.refs.has(ref)) await moveRefs(this.writer, [{ ref, from, to }]);
    else if (to === undefined) rmSync(file);
    else replaceFile(file, `${to}\n`, { drafts: workFolder(this.repo) });
    if (to === undefined) this.refs.delete(ref);
    else this.refs.set(ref, to);
  }

  /** Chooses which recovered chain of snapshots becomes the timeline: the one that the ref still leads to, if any. */
  private async chainFor(ref: string): Promise<Commit[]> {
    let commit = await readableCommit(this.repo, this.refs.get(ref));
    while (commit && !isSnapshot(commit)) commit = await readableCommit(this.repo, commit.parents[0]);
    const keep = await readableCommit(this.repo, this.refs.get(ref + KEEP_SUFFIX));
    return (
      this.chains.find((chain) => chain.some(({ oid }) => oid === commit?.oid)) ??
      likeliestChain(this.chains, keep)
    );
  }

  private async restore(ref: string, chain: Commit[]): Promise<void> {
    const { commits, lost } = await relink(this.writer, chain);
    this.chains = this.chains.filter((other) => other !== chain);
    for (const commit of chain) this.placedIds.add(trailersOf(commit).Id);
    await this.point(ref, commits.at(-1)?.oid);
    const names = lost.map((commit) => trailersOf(commit).Id ?? commit.oid.slice(0, 12));
    const held = count(commits.length, isTimelineRef(ref) ? "snapshot" : "commit");
    this.report.push(
      commits.length > 0 ? `${ref} now holds ${held}` : `removed ${ref}, of which nothing was left`,
    );
    if (lost.length > 0) this.report.push(`dropped ${some(names)}, whose files are lost`);
  }

  async timeline({ ref, value }: DamagedRef): Promise<void> {
    const foreign = await readableCommit(this.repo, value);
    if (foreign && !isSnapshot(foreign) && (await isComplete(this.repo, [foreign.oid]))) {
      const rescued = RESCUED + foreign.oid.slice(0, 12);
      await this.point(rescued, foreign.oid);
      this.report.push(`kept the other commit as ${rescued}`);
    }
    await this.restore(ref, await this.chainFor(ref));
  }

  /** Snapshots from before a gap get a timeline of their own. What `prune` rewrote is not brought back. */
  async leftovers(): Promise<void> {
    for (const [ref, oid] of this.refs) {
      if (!isTimelineRef(ref) || oid === undefined) continue;
      for await (const { id } of walkBack(this.repo, await readSnapshot(this.repo, oid)))
        this.placedIds.add(id);
    }
    for (const chain of this.chains) {
      const { Id } = trailersOf(chain.at(-1)!);
      if (this.placedIds.has(Id)) continue;
      const ref = `${WORKTREE_TIMELINE}rescued-${Id}`;
      await this.restore(ref, chain);
      await this.keep(ref + KEEP_SUFFIX);
    }
  }

  /** A keep ref can be made again from its timeline. */
  async keep(ref: string): Promise<void> {
    const snapshots = [];
    for (let oid = this.refs.get(timelineOf(ref)); oid !== undefined; oid = snapshots.at(-1)!.parent)
      snapshots.push(await readSnapshot(this.repo, oid));
    let keep: Commit | undefined;
    for (const snapshot of snapshots.reverse()) {
      const { head, details, time } = snapshot;
      const hasHead = await readableCommit(this.repo, head ?? undefined);
      const hasDetails = details !== undefined && (await isComplete(this.repo, [details]));
      if (details && !hasDetails)
        this.report.push(`the details of ${snapshot.id} are lost; plain git can still read its files`);
      const held = { head: hasHead ? head : null, details: hasDetails ? details : undefined };
      const others: string[] = [];
      for (const oid of releasedCommits(snapshot)) if (await readableCommit(this.repo, oid)) others.push(oid);
      keep = await extendKeep(this.writer, keep, held, Date.parse(time) / 1000, others);
    }
    await this.point(ref, keep?.oid);
    this.report.push(`${keep ? "rebuilt" : "removed"} ${ref}`);
  }

  async session({ ref }: DamagedRef): Promise<void> {
    const id = unescapeRefName(ref.slice(SESSIONS.length));
    const own = this.stray.filter((commit) => trailersOf(commit).Session === id && trailersOf(commit).Origin);
    await this.restore(ref, chainsOf(own)[0] ?? []);
  }

  /** Without knowing what else the ref held, only one that leads nowhere can go. */
  async other({ ref, value }: DamagedRef): Promise<void> {
    if (await readableCommit(this.repo, value)) return;
    await this.restore(ref, []);
  }
}

/** Returns a line for each thing that it did. */
export function repairRefs(repo: Repo): Promise<string[]> {
  return withRecorder(repo, async ({ writer }) => {
    const empty = emptyObjectFiles(repo);
    for (const file of empty) rmSync(file, { force: true });
    // The cache may name objects that are gone.
    removeAll(cacheFolder(repo));
    const report = empty.length > 0 ? [`removed ${count(empty.length, "empty object file")}`] : [];
    const damaged = await damagedRefs(repo);
    if (damaged.length === 0) return report;
    const refs = await ourRefs(repo);
    const isSound = (ref: string): boolean =>
      !damaged.some((entry) => entry.ref === ref) && !ref.startsWith(RESCUED);
    const sound = [...refs].filter(([ref]) => isSound(ref)).map(([, oid]) => oid!);
    const repair = new Repair(writer, refs, await strayCommits(repo, sound));
    const timelines = damaged.filter(({ ref }) => isTimelineRef(ref));
    for (const entry of timelines) await repair.timeline(entry);
    if (timelines.length > 0) await repair.leftovers();
    for (const entry of damaged.filter(({ ref }) => !isTimelineRef(ref))) {
      if (isTimelineRef(timelineOf(entry.ref))) await repair.keep(entry.ref);
      else if (entry.ref.startsWith(SESSIONS)) await repair.session(entry);
      else await repair.other(entry);
    }
    return [...report, ...repair.report];
  });
}
