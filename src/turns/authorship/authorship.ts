// Who wrote the lines that a commit added. It asks the lasting record, git-ai's notes and the snapshots, and recognises
// a commit that is a rewrite of one that these know.
import { sameEntry, type Commit, type Entry } from "../../git/objects.js";
import { isAncestor } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { keyedByPath } from "../../os/paths.js";
import type { SnapshotId, TurnId } from "../../snapshots/format/ids.js";
import { hashOf } from "../../snapshots/patch/hunks.js";
import { LineOrigins } from "../../snapshots/timeline/line-origins.js";
import { ID_PREFIX } from "../../snapshots/timeline/points.js";
import { TimelineIndex } from "../../snapshots/timeline/timeline-index.js";
import { allTimelines, type Timeline } from "../../snapshots/timeline/timeline.js";
import { remembered } from "../../text/maps.js";
import { isInRanges, linesInRanges } from "../../text/ranges.js";
import { once } from "../../text/schemas.js";
import { firstLine } from "../../text/words.js";
import { History, type Turn } from "../history.js";
import { changedLines, type ChangedLines } from "./changed-lines.js";
import { authorsFromSnapshots, type FileAuthors } from "./from-snapshots.js";
import { commitsMadeHere, type MadeHere } from "./made-here.js";
import {
  hashedLines,
  hashOfLine,
  isRewrite,
  matchLines,
  type AddedLine,
  type HashedLine,
} from "./matching.js";
import { AuthorNotes } from "./notes.js";
import { outerHistories } from "./outer.js";
import { hasText, LastingRecord, type RecordedCommit, type RecordedTurn } from "./record.js";

/** A commit whose lines may turn up again in another. */
interface Source extends Pick<RecordedCommit, "parent" | "hashes" | "time"> {
  id: string;
  files: { path: string; renamedFrom?: string | undefined; blob: string; added: HashedLine[] }[];
  authorsOf(path: string): Promise<FileAuthors>;
}

/** A turn by its id, or an agent that a note names. */
export interface KnownTurn extends RecordedTurn {
  /** Null if only a note tells of it. */
  id: TurnId | null;
  /** The id under which `log` lists it, until it is pruned. */
  snapshot?: SnapshotId | undefined;
}

const NO_AUTHORS: FileAuthors = { authors: new Map(), removers: [] };
/** A commit's clock may be another machine's. */
const CLOCK_SLACK_SECONDS = 30;

const recordedAuthors = ({ files }: RecordedCommit, path: string): FileAuthors => {
  const { authors = {}, removers = [] } = files.find((file) => file.path === path) ?? {};
  const lines = Object.entries(authors).flatMap(([author, ranges]) =>
    linesInRanges(ranges).map((line) => [line, author] as const),
  );
  return { authors: new Map(lines), removers };
};

export class Authorship {
  readonly notes: AuthorNotes;
  private readonly changes = new Map<string, Promise<ChangedLines[]>>();
  private readonly answers = new Map<string, Promise<FileAuthors>>();
  private readonly sources = new Map<string, Promise<Source | undefined>>();
  private readonly sourcesByPath = new Map<string, Promise<Source[]>>();
  private readonly readers = new Map<string, Promise<[History, LineOrigins]>>();
  private readonly noted = new Map<string, KnownTurn>();

  /** The commits that the record lacks so far, by their ids. */
  readonly unrecorded = once(async (): Promise<Map<string, MadeHere>> => {
    const all = new Map<string, MadeHere>();
    for (const made of await commitsMadeHere(
      this.repo,
      await this.timelines(),
      await this.record.recordedThrough(),
    ))
      if (!all.has(made.commit.oid) && !(await this.record.commit(made.commit.oid)))
        all.set(made.commit.oid, made);
    return all;
  });

  /** No commit from before this second can be in the snapshots. */
  readonly firstSnapshotTime = once(async (): Promise<number> => {
    const indexes = await Promise.all(
      (await this.timelines()).map((timeline) => TimelineIndex.read(timeline)),
    );
    return Math.min(...indexes.map((index) => index.oldest()!.time)) - CLOCK_SLACK_SECONDS;
  });

  private constructor(
    readonly repo: Repo,
    readonly record: LastingRecord,
    private readonly timelines: () => Promise<Timeline[]>,
  ) {
    this.notes = new AuthorNotes(repo);
  }

  static async open(repo: Repo, timelines = once(() => allTimelines(repo))): Promise<Authorship> {
    return new Authorship(repo, await LastingRecord.open(repo), timelines);
  }

  linesOf({ oid, parents, tree }: Commit): Promise<ChangedLines[]> {
    return remembered(this.changes, oid, async () =>
      changedLines(this.repo, await this.repo.objects.treeOf(parents[0] ?? null), tree),
    );
  }

  private readerOf(timeline: Timeline): Promise<[History, LineOrigins]> {
    return remembered(this.readers, timeline.ref, async (): Promise<[History, LineOrigins]> => [
      await History.read(timeline),
      new LineOrigins(timeline, false, this.timelines),
    ]);
  }

  /** The turn as its snapshots have it, if they still do. */
  async liveTurn(id: string): Promise<{ history: History; turn: Turn } | undefined> {
    const own = await Promise.all(
      (await this.timelines()).map(async (timeline) => (await this.readerOf(timeline))[0]),
    );
    for (const history of [...own, ...(await outerHistories(this.repo))]) {
      const turn = history.index.find(id) && (await history.turn(id));
      if (turn) return { history, turn };
    }
    return undefined;
  }

  /** The text of a turn that began above this repository is kept up there. */
  private async recordedTurn(id: string): Promise<RecordedTurn | undefined> {
    const own = await this.record.turn(id);
    for (const { repo } of own && !hasText(own) ? await outerHistories(this.repo) : []) {
      const outer = await (await LastingRecord.open(repo)).turn(id);
      if (outer) return outer;
    }
    return own;
  }

  async turnOf(author: string): Promise<KnownTurn | undefined> {
    const id = ID_PREFIX.test(author) ? author : null;
    const live = id === null ? undefined : await this.liveTurn(id);
    // That module brings the shell parser, which most answers do without.
    const found = live
      ? await (await import("./turn-record.js")).describeForRecord(live.history, live.turn)
      : (this.noted.get(author) ?? (await this.recordedTurn(author)));
    return found && { ...found, id, snapshot: live && (live.turn.end ?? live.turn.last).id };
  }

  private async fromNote(
    commit: Commit,
    path: string,
    lines: readonly number[],
  ): Promise<Map<number, string> | undefined> {
    const note = await this.notes.of(commit.oid);
    const authors = new Map<number, string>();
    for (const { key, ranges, agent, conversation, model } of note?.get(path) ?? []) {
      const author = `0${hashOf(key, agent ?? "", model ?? "").slice(0, 11)}`;
      this.noted.set(author, {
        id: null,
        agent,
        conversation,
        model,
        time: new Date(commit.time * 1000).toISOString(),
      });
      for (const line of lines) if (isInRanges(ranges, line)) authors.set(line, author);
    }
    return note && authors;
  }

  async identityOf({ oid, author, message }: Commit): Promise<Pick<RecordedCommit, "hashes" | "time">> {
    const header = (await this.repo.objects.read(oid))?.content.toString() ?? "";
    const [stamp = "", time = "0"] = /^author .*> (\d+)/m.exec(header) ?? [];
    return {
      hashes: {
        stamp: hashOf(stamp).slice(0, 8),
        author: hashOfLine(author),
        subject: hashOfLine(firstLine(message)),
      },
      time: Number(time),
    };
  }

  private sourceOf(id: string | null): Promise<Source | undefined> {
    if (id === null) return Promise.resolve(undefined);
    return remembered(this.sources, id, async () => {
      const recorded = await this.record.commit(id);
      if (recorded) {
        const files = recorded.files.flatMap(({ lines = "", hashes, ...file }) =>
          hashes === undefined ? [] : { ...file, added: hashedLines(lines, hashes) },
        );
        return {
          ...recorded,
          id,
          files,
          authorsOf: (path: string) => Promise.resolve(recordedAuthors(recorded, path)),
        };
      }
      const { commit } = (await this.unrecorded()).get(id) ?? {};
      return (
        commit && {
          id,
          parent: commit.parents[0] ?? null,
          ...(await this.identityOf(commit)),
          files: await this.linesOf(commit),
          authorsOf: (path: string) => this.ofFile(commit, path),
        }
      );
    });
  }

  /** The recorded commits that changed a file, oldest first. */
  private recordedSources(path: string): Promise<Source[]> {
    return remembered(this.sourcesByPath, path, async () => {
      const ids = await this.record.commitsOf(path);
      return (await Promise.all(ids.map((id) => this.sourceOf(id)))).filter((source) => source !== undefined);
    });
  }

  /** Reads what any question about this file needs. A failure shows when one is asked. */
  async prepare(path: string): Promise<void> {
    await Promise.allSettled([this.recordedSources(path), this.notes.trees(), this.firstSnapshotTime()]);
  }

  /** The commits that changed this file and may have been rewritten as `commit`, newest first. */
  private async possibleSources(commit: Commit, path: string): Promise<Source[]> {
    const { objects } = this.repo;
    const sources: (Source | undefined)[] = [...(await this.recordedSources(path))];
    for (const [id, { commit: other }] of commit.time < (await this.firstSnapshotTime())
      ? []
      : await this.unrecorded()) {
      if (id === commit.oid) break;
      const [was, is] = [
        await objects.fileAt(await objects.treeOf(other.parents[0] ?? null), path),
        await objects.fileAt(other.tree, path),
      ];
      if (!sameEntry(was, is)) sources.push(await this.sourceOf(id));
    }
    const isPossible = (source: Source | undefined): source is Source =>
      source !== undefined && source.id !== commit.oid && source.time <= commit.time + CLOCK_SLACK_SECONDS;
    return sources.filter(isPossible).reverse();
  }

  async mayBeRewrite(commit: Commit, path: string): Promise<boolean> {
    return (await this.possibleSources(commit, path)).length > 0;
  }

  /** A commit cannot be a rewrite of what it is built on. */
  private async isBehind(source: Source, { parents }: Commit): Promise<boolean> {
    const isThere = parents.length > 0 && (await this.repo.objects.commit(source.id));
    return Boolean(isThere) && (await isAncestor(this.repo, source.id, parents[0]!));
  }

  private async wasRewrittenAs(source: Source, commit: Commit): Promise<boolean> {
    const [files, { hashes }] = [keyedByPath(await this.linesOf(commit)), await this.identityOf(commit)];
    const matched: AddedLine[] = [];
    for (const { path, added } of source.files)
      matched.push(...(await matchLines(added, files.get(path)?.added ?? [])).keys());
    const quoted = commit.message
      .split("\n")
      .map((line) => hashOfLine(line.replace(/^[\s*-]+| \(#\d+\)$/g, "")));
    const likeness = {
      earlier: source.files.reduce((sum, { added }) => sum + added.length, 0),
      matched,
      hasSameStamp: hashes.stamp === source.hashes.stamp,
      isRelated:
        hashes.author === source.hashes.author ||
        quoted.includes(source.hashes.subject) ||
        source.files.some(({ path, blob }) => files.get(path)?.blob === blob),
    };
    return isRewrite(likeness) && !(await this.isBehind(source, commit));
  }

  private async fromSources(
    commit: Commit,
    file: ChangedLines,
    sources: readonly Source[],
  ): Promise<FileAuthors> {
    const result: FileAuthors = { authors: new Map(), removers: [] };
    if (sources.length === 0) return result;
    // Of the commits that the record lacks, only earlier ones are asked, so that no two wait for each other's answer.
    const unrecorded = [...(await this.unrecorded()).keys()];
    const later = unrecorded.includes(commit.oid) ? unrecorded.slice(unrecorded.indexOf(commit.oid)) : [];
    const [open, seen] = [new Set(file.added), new Set(later)];
    for (const first of sources) {
      if (seen.has(first.id) || !(await this.wasRewrittenAs(first, commit))) continue;
      // A squash also holds the commits before that one, however little is left of them.
      let [source, path]: [Source | undefined, string] = [first, file.path];
      for (
        ;
        source && !seen.has(source.id) && (source === first || !(await this.isBehind(source, commit)));
        source = await this.sourceOf(source.parent)
      ) {
        seen.add(source.id);
        const own = source.files.find((other) => other.path === path);
        if (!own) continue;
        const { authors, removers } = await source.authorsOf(path);
        for (const [added, origin] of await matchLines(own.added, [...open]))
          if (open.delete(added) && authors.has(origin)) result.authors.set(added.line, authors.get(origin)!);
        if (source === first || file.removed.length > 0) result.removers.push(...removers);
        path = own.renamedFrom ?? path;
      }
    }
    return result;
  }

  /** `made` is for work that is no commit yet. */
  ofFile(commit: Commit, path: string, made?: MadeHere): Promise<FileAuthors> {
    return remembered(this.answers, `${commit.oid} ${path}`, async () => {
      const recorded = await this.record.commit(commit.oid);
      if (recorded) return recordedAuthors(recorded, path);
      const file =
        commit.parents.length < 2 && (await this.linesOf(commit)).find((other) => other.path === path);
      if (!file) return NO_AUTHORS;
      const here = made ?? (await this.unrecorded()).get(commit.oid);
      const saved = here && (await authorsFromSnapshots(...(await this.readerOf(here.timeline)), here, file));
      const isSure = (line: number): boolean =>
        Boolean(saved?.authors.has(line) && !saved.cameWithCommit.has(line));
      if (saved && file.added.every(({ line }) => isSure(line))) return saved;
      const rewritten = await this.fromSources(commit, file, await this.possibleSources(commit, path));
      const noted = await this.fromNote(
        commit,
        path,
        file.added.map(({ line }) => line),
      );
      const authors = new Map([
        ...(saved?.authors ?? []),
        ...[...(noted ?? []), ...rewritten.authors].filter(([line]) => !isSure(line)),
      ]);
      return { authors, removers: [...new Set([...(saved?.removers ?? []), ...rewritten.removers])] };
    });
  }

  /** For lines that `git blame` gives to a commit. It reads the commit's diff only if it may be known or be a rewrite. */
  async ofLines(
    commit: Commit,
    path: string,
    lines: readonly Omit<AddedLine, "hash">[],
  ): Promise<Map<number, string>> {
    const hashes = once(() => new Set(lines.map(({ text }) => hashOfLine(text))));
    const blob = (): Promise<Entry | undefined> => this.repo.objects.fileAt(commit.tree, path);
    let mayBeKnown =
      Boolean(await this.record.commit(commit.oid)) ||
      (commit.time >= (await this.firstSnapshotTime()) && (await this.unrecorded()).has(commit.oid));
    for (const { files } of mayBeKnown ? [] : await this.possibleSources(commit, path)) {
      const own = files.find((file) => file.path === path);
      mayBeKnown ||=
        own !== undefined &&
        (own.added.some(({ hash }) => hashes().has(hash)) ||
          (own.renamedFrom !== undefined && own.blob === (await blob())?.oid));
    }
    const noted =
      (await this.fromNote(
        commit,
        path,
        lines.map(({ line }) => line),
      )) ?? [];
    return new Map([...noted, ...(mayBeKnown ? (await this.ofFile(commit, path)).authors : [])]);
  }
}
