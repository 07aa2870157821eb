// Finds the snapshot or commit in which each line of a file was written.
//
// `git blame` on the timeline stops at the snapshot in which a line last arrived. But an undo, a branch switch or a
// merge only brings lines that were written elsewhere, and so does the first snapshot. For those lines git is asked
// again, with the places that they may have come from standing in as that snapshot's parents.
import { blameLines, type FileVersion, type Origin } from "../../git/blame.js";
import { sameEntry, type Commit } from "../../git/objects.js";
import { isAncestor } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { groupBy, remembered } from "../../text/maps.js";
import { once } from "../../text/schemas.js";
import { promptIdOf } from "../format/ids.js";
import { parseSnapshot, type SnapshotRecord } from "../format/snapshot.js";
import { findById } from "./points.js";
import { TimelineIndex } from "./timeline-index.js";
import { allTimelines, readSnapshot, type Timeline } from "./timeline.js";

/** How many of a file's versions since an operation's target are searched for the lines that it brought back. */
const VERSIONS_SEARCHED = 20;

export interface Written {
  commit: Commit;
  /** Missing for an ordinary commit. */
  snapshot: SnapshotRecord | undefined;
  /** The file's name at that time, and the line's number. */
  path: string;
  line: number;
}

/** Replaces the origins that lie in one version of a file. The result has them in the same order. */
type Refine = (version: FileVersion, lines: number[]) => Promise<Origin[]>;

async function refineEach(origins: readonly Origin[], refine: Refine): Promise<Origin[]> {
  const groups = groupBy(origins.keys(), (at) => origins[at]!.commit + origins[at]!.path);
  const refined = [...origins];
  for (const members of groups.values()) {
    const lines = members.map((at) => origins[at]!.line);
    for (const [at, origin] of (await refine(origins[members[0]!]!, lines)).entries())
      refined[members[at]!] = origin;
  }
  return refined;
}

const unmoved = ({ commit, path }: FileVersion, lines: number[]): Origin[] =>
  lines.map((line) => ({ commit, path, line }));

const keyOf = ({ commit, path }: FileVersion, parents: readonly string[] = []): string =>
  [commit, ...parents, path].join("\0");

/** A `git blame` that was started before it was known to be needed. Await `origins` before the repository closes. */
export interface EarlyBlame {
  key: string;
  origins: Promise<Origin[] | undefined>;
}

/**
 * Starts git on a whole file as the first snapshot has it. Most lines are older than that, and in a long history they are
 * most of the wait.
 */
export async function blameEarly(
  timeline: Timeline,
  path: string,
  ignoreWhitespace: boolean | undefined,
): Promise<EarlyBlame | undefined> {
  const { repo } = timeline;
  const first = (await TimelineIndex.read(timeline)).oldest();
  const snapshot = first && (await readSnapshot(repo, first.commit));
  if (!snapshot?.head) return undefined;
  const [version, parents] = [{ commit: snapshot.commit, path }, [snapshot.head]];
  // The file may not be there yet. Any other failure comes again when the lines are asked for.
  const origins = blameLines(repo, version, undefined, { ignoreWhitespace, parents }).catch(() => undefined);
  return { key: keyOf(version, parents), origins };
}

export class LineOrigins {
  private readonly commits = new Map<string, Promise<Omit<Written, "path" | "line">>>();
  private readonly versions = new Map<string, Promise<Map<string, string>>>();

  private readonly heads = new Map<string, Promise<Commit | undefined>>();
  private readonly repo: Repo;

  constructor(
    private readonly timeline: Timeline,
    private readonly ignoreWhitespace: boolean | undefined,
    private readonly timelines = once(() => allTimelines(timeline.repo)),
    private readonly early?: EarlyBlame,
  ) {
    this.repo = timeline.repo;
  }

  async find(version: FileVersion, lines: number[]): Promise<Written[]> {
    const origins = await this.trace(version, lines);
    return Promise.all(
      origins.map(async ({ commit, path, line }) => ({ ...(await this.read(commit)), path, line })),
    );
  }

  /** The first snapshot before this one that had the file just so. */
  async firstWithSame({ tree, parent }: SnapshotRecord, path: string): Promise<string | undefined> {
    const file = await this.repo.objects.fileAt(tree, path);
    const before = parent === undefined ? undefined : (await this.read(parent)).snapshot;
    return file && before && (await this.versionsOf(path, before)).get(file.oid);
  }

  private read(oid: string): Promise<Omit<Written, "path" | "line">> {
    return remembered(this.commits, oid, async () => {
      const commit = (await this.repo.objects.commit(oid))!;
      return { commit, snapshot: parseSnapshot(commit) };
    });
  }

  private async blame(version: FileVersion, lines: number[], parents?: string[]): Promise<Origin[]> {
    const { repo, ignoreWhitespace } = this;
    const all = this.early?.key === keyOf(version, parents) ? await this.early.origins : undefined;
    const origins = all
      ? lines.map((line) => all[line - 1]!)
      : await blameLines(repo, version, lines, { ignoreWhitespace, parents });
    // Asked for together, these cost one exchange with git and not one each.
    await Promise.all(
      [...new Set(origins.map(({ commit }) => commit))].map(async (oid) => {
        const parent = (await this.read(oid)).snapshot?.parent;
        if (parent) await this.read(parent);
      }),
    );
    return origins;
  }

  private async hasOtherTimelines(): Promise<boolean> {
    return (await this.timelines()).some(({ ref }) => ref !== this.timeline.ref);
  }

  /** Asks git for all of them at once. They are then needed one by one. */
  private async readFolders(origins: readonly Origin[]): Promise<void> {
    await Promise.all(
      origins.map(async ({ commit: oid, path }) => {
        const { commit, snapshot } = await this.read(oid);
        if (!snapshot) await this.repo.objects.fileAt(commit.tree, path);
      }),
    );
  }

  private async trace(version: FileVersion, lines: number[]): Promise<Origin[]> {
    return refineEach(await this.blame(version, lines), (found, its) => this.lookBehind(found, its));
  }

  /** Follows lines further back, if the snapshot in which they arrived may only have brought them. */
  private async lookBehind(version: FileVersion, lines: number[]): Promise<Origin[]> {
    const { snapshot } = await this.read(version.commit);
    if (!snapshot) return unmoved(version, lines);
    const before = snapshot.parent === undefined ? undefined : (await this.read(snapshot.parent)).snapshot;
    const isOperation = snapshot.safety !== undefined;
    const sources = await (isOperation || snapshot.target !== undefined
      ? this.sourcesOfOperation(snapshot, version.path)
      : this.commitsAsSources(snapshot, before, version.path));
    if (sources.length === 0) return unmoved(version, lines);

    const [origins, hasOthers] = await Promise.all([
      this.blame(version, lines, sources),
      this.hasOtherTimelines(),
    ]);
    const mayBeSaved = before !== undefined || hasOthers;
    if (mayBeSaved) await this.readFolders(origins);
    const refined = await refineEach(origins, async (found, its) => {
      if (found.commit === version.commit) return unmoved(found, its);
      const { commit, snapshot: earlier } = await this.read(found.commit);
      if (earlier) return this.lookBehind(found, its);
      const saved = mayBeSaved && (await this.snapshotWith(commit, found.path, snapshot, before));
      return saved ? this.trace({ commit: saved, path: found.path }, its) : unmoved(found, its);
    });
    if (isOperation || !before || before.head === snapshot.head || snapshot.hasEvidence) return refined;
    // A commit that was made between the two snapshots holds the work of whoever was at work then.
    return Promise.all(
      refined.map(async (origin, at) => {
        const { commit, snapshot: isSaved } = await this.read(origin.commit);
        const isNew = !isSaved && commit.time * 1000 >= Date.parse(before.time);
        return isNew ? { ...version, line: lines[at]! } : origin;
      }),
    );
  }

  /** What git's moves brought, and what HEAD held before them. A commit of new work is no source. */
  private async commitsAsSources(
    snapshot: SnapshotRecord,
    before: SnapshotRecord | undefined,
    path: string,
  ): Promise<string[]> {
    if (!snapshot.hasEvidence || !before) return this.headAsSource(snapshot, before, path);
    const moved = await this.repo.objects.commits(
      [...(before.moves?.filter(({ isUnfinished }) => isUnfinished) ?? []), ...(snapshot.moves ?? [])].map(
        ({ to }) => to,
      ),
    );
    // A stash entry keeps its untracked files in a third parent.
    const brought = moved.reverse().flatMap(({ oid, parents }) => [oid, ...parents.slice(2)]);
    return [
      ...new Set([
        ...brought,
        ...(await this.headAsSource({ ...snapshot, head: before.head }, before, path)),
      ]),
    ];
  }

  /**
   * The snapshot's HEAD, if lines can have come from there: by a move to it, or by a command such as `git restore`. Not if
   * it was just committed on top.
   */
  private async headAsSource(
    { head, branch, partial }: SnapshotRecord,
    before: SnapshotRecord | undefined,
    path: string,
  ): Promise<string[]> {
    const { objects } = this.repo;
    if (head === null || (partial && head === before?.head)) return [];
    const commit = await remembered(this.heads, head, () => objects.commit(head));
    if (!commit) return [];
    if (head === before?.head) {
      const committed = await objects.fileAt(commit.tree, path);
      return committed && !sameEntry(committed, await objects.fileAt(before.tree, path)) ? [commit.oid] : [];
    }
    const isOnTop = before && commit.parents.join() === (before.head ?? "");
    return isOnTop && branch === before.branch && commit.time * 1000 > Date.parse(before.time)
      ? []
      : [commit.oid];
  }

  /** What a rollback or the like went back to, or a worktree is a copy of, and the file's versions since then. */
  private async sourcesOfOperation(
    { kind, target, commit, picked, takenBack }: SnapshotRecord,
    path: string,
  ): Promise<string[]> {
    const { repo, timeline } = this;
    if (picked) {
      const points = [...picked.points.toReversed(), ...(takenBack?.steps.map(promptIdOf) ?? [])];
      const commits = points.map(
        async (point) =>
          (await repo.objects.commit((await findById(timeline, point))?.commit ?? point))?.oid ?? [],
      );
      return (await Promise.all(commits)).flat();
    }
    if (target === undefined) return [];
    const isCommit = /^[0-9a-f]+$/.test(target);
    let start = isCommit ? undefined : await findById(timeline, target);
    if (kind === "init" && start) return [start.commit];
    if (kind === "revert" && start?.turn !== undefined)
      start = (await findById(timeline, promptIdOf(start.turn))) ?? start;
    const found = await repo.objects.commit(start?.commit ?? (isCommit ? target : ""));
    if (!found) return [];
    // A revert names what it took out, so its lines are from just before that.
    const before = kind === "revert" ? (found.parents[0] ?? start?.head ?? []) : [];
    const range = start ? [`${start.commit}..${commit}^`, "--", path] : undefined;
    const since = range ? await repo.git.lines(["rev-list --reverse", ...range]) : [];
    const isTakenOut = kind === "revert" && !start;
    return [before, isTakenOut ? [] : found.oid, since.slice(0, VERSIONS_SEARCHED)].flat();
  }

  /**
   * The first snapshot that had a file just as it was then committed: on the timeline of `arrival` up to `before`, or
   * else in another worktree.
   */
  private async snapshotWith(
    commit: Commit,
    path: string,
    arrival: SnapshotRecord,
    before: SnapshotRecord | undefined,
  ): Promise<string | undefined> {
    const file = await this.repo.objects.fileAt(commit.tree, path);
    const firstIn = async (last: SnapshotRecord): Promise<string | undefined> =>
      (await remembered(this.versions, last.commit + path, () => this.versionsOf(path, last))).get(
        file?.oid ?? "",
      );
    const own = before && (await firstIn(before));
    if (own || !file) return own;
    for (const { tip } of (await this.hasOtherTimelines()) ? await this.timelines() : []) {
      const found = await firstIn(tip!);
      const { snapshot } = found === undefined ? {} : await this.read(found);
      // The file was written there only if no move or operation brought it, and no earlier HEAD had it.
      const committed =
        snapshot && (await this.repo.objects.fileAt(await this.repo.objects.treeOf(snapshot.head), path));
      const earlier =
        snapshot?.parent === undefined ? undefined : (await this.read(snapshot.parent)).snapshot;
      const isOwnWork =
        committed?.oid !== file.oid || (snapshot?.hasEvidence && earlier?.head !== snapshot.head);
      if (
        earlier &&
        isOwnWork &&
        !snapshot!.moves &&
        snapshot!.safety === undefined &&
        found !== arrival.commit &&
        snapshot!.time <= arrival.time &&
        !(await isAncestor(this.repo, arrival.commit, found!))
      )
        return found;
    }
    return undefined;
  }

  private async versionsOf(path: string, last: SnapshotRecord): Promise<Map<string, string>> {
    const { git, objects } = this.repo;
    const changing = await git.lines(["rev-list", last.commit, "--", path]);
    const blobOf = async (oid: string): Promise<[string, string]> => {
      const file = await objects.fileAt((await objects.commit(oid))!.tree, path);
      return [file?.oid ?? oid, oid];
    };
    return new Map(await Promise.all(changing.map(blobOf)));
  }
}
