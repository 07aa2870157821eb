// Brings the lasting record up to date, and erases from it. Call these with the prune lock held.
import type { Commit } from "../../git/objects.js";
import { isRepository } from "../../git/places.js";
import { defaultBranches } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { pruneLock } from "../../git/side-paths.js";
import { withLock } from "../../os/lock.js";
import { isWithin, pathInside } from "../../os/paths.js";
import { nestedWithSnapshots } from "../../snapshots/nested.js";
import { TimelineIndex } from "../../snapshots/timeline/timeline-index.js";
import { allTimelines } from "../../snapshots/timeline/timeline.js";
import { groupBy } from "../../text/maps.js";
import { formatRanges } from "../../text/ranges.js";
import { Authorship } from "./authorship.js";
import { hasText, LastingRecord, OUTSIDE, withoutText, type RecordedCommit } from "./record.js";

/** Of the commits that only notes tell of, this many of those that may still be rewritten are recorded. */
const MOST_NOTED = 200;

async function recordCommit(authorship: Authorship, commit: Commit): Promise<void> {
  const { record, repo } = authorship;
  const files: RecordedCommit["files"] = [];
  const turns = new Set<string>();
  for (const { path, renamedFrom, blob, added } of await authorship.linesOf(commit)) {
    const { authors, removers } = await authorship.ofFile(commit, path);
    const byAuthor = groupBy(authors.keys(), (line) => authors.get(line)!);
    const agents = [...byAuthor.keys(), ...removers].filter((author) => author !== OUTSIDE);
    // Where an agent has written, a person's lines have to be recognised too, so that they are not taken for the agent's.
    const isHashed = agents.length > 0 || (await record.commitsOf(renamedFrom ?? path)).length > 0;
    for (const turn of agents) turns.add(turn);
    if (!isHashed && authors.size === 0) continue;
    files.push({
      path,
      renamedFrom,
      blob,
      ...(isHashed && {
        lines: formatRanges(added.map(({ line }) => line)),
        hashes: added.map(({ hash }) => hash).join(""),
      }),
      authors: Object.fromEntries([...byAuthor].map(([author, lines]) => [author, formatRanges(lines)])),
      removers: removers.length > 0 ? removers : undefined,
    });
  }
  await record.setCommit(commit.oid, {
    parent: commit.parents[0] ?? null,
    ...(await authorship.identityOf(commit)),
    files,
  });
  for (const author of turns) await recordTurn(authorship, author, repo);
}

async function recordTurn(
  authorship: Authorship,
  author: string,
  { config, commonDir }: Repo,
): Promise<void> {
  const [known, live] = [await authorship.turnOf(author), await authorship.liveTurn(author)];
  if (!known || (!live && (await authorship.record.turn(author)))) return;
  const turn = { ...known, id: undefined, snapshot: undefined };
  // A turn's text stays in the place where it began, which is where a prune would erase it.
  const isOwn = !live || live.history.repo.commonDir === commonDir;
  const keepsText = isOwn && config.flag("checkpoint.recordPrompts", true);
  authorship.record.setTurn(author, keepsText ? turn : withoutText(turn));
}

/** The commits with a note that the default branch lacks. */
async function notedCommits({ repo, notes, record }: Authorship): Promise<Commit[]> {
  if ((await notes.trees()).length === 0) return [];
  const merged = await defaultBranches(repo);
  const commits = await repo.objects.commits(
    await repo.git.lines([
      "rev-list --no-merges",
      `-n${MOST_NOTED}`,
      "--branches",
      "--remotes",
      "--not",
      ...merged.slice(0, 1),
      "--",
    ]),
  );
  const found: Commit[] = [];
  for (const commit of commits.reverse())
    if (!(await record.commit(commit.oid)) && (await notes.of(commit.oid))?.size) found.push(commit);
  return found;
}

/** Records the commits that have been made here since the last time. */
export async function recordAuthors(repo: Repo): Promise<void> {
  if (!isRepository(repo) || repo.scratch) return;
  const timelines = await allTimelines(repo);
  const authorship = await Authorship.open(repo);
  const { record } = authorship;
  const made = [...(await authorship.unrecorded()).values()];
  const hasTurns =
    (await record.recordedThrough()).size > 0 ||
    (await Promise.all(timelines.map((timeline) => TimelineIndex.read(timeline)))).some((index) =>
      ["prompt", "nested"].some((kind) => !index.having(kind).next().done),
    );
  for (const [at, { commit }] of hasTurns ? made.entries() : []) {
    repo.progress(`Recording who wrote the committed lines (${at} of ${made.length})`);
    await recordCommit(authorship, commit);
  }
  for (const commit of await notedCommits(authorship)) await recordCommit(authorship, commit);
  // A turn that was committed before it ended has its reply by now.
  const earlier = await record.recordedThrough();
  for (const timeline of timelines) {
    const index = await TimelineIndex.read(timeline);
    const start = index.find(earlier.get(timeline.ref));
    for (const { kind, turn } of start ? index.after(start) : [])
      if (kind === "turn" && turn && (await record.turn(turn))) await recordTurn(authorship, turn, repo);
  }
  record.setRecordedThrough(new Map(timelines.map(({ ref, tip }) => [ref, tip!.id])));
  await record.save();
}

/** Runs `job` in each nested repository that has snapshots, with its prune lock held. */
async function inEachNested(
  repo: Repo,
  job: (inner: Repo, folder: string) => Promise<unknown>,
): Promise<void> {
  for (const [path, inner] of await nestedWithSnapshots(repo))
    await (inner.scratch ? job(inner, path) : withLock(pruneLock(inner), {}, () => job(inner, path)));
}

/** Records the commits of nested repositories, and here the text of the turns that wrote them. Resolves to their turns. */
export async function recordNestedAuthors(repo: Repo): Promise<string[]> {
  const turns: string[] = [];
  if (!repo.scratch)
    await inEachNested(repo, async (inner) => {
      await recordAuthors(inner);
      turns.push(
        ...(await recordNestedAuthors(inner)),
        ...(await (await LastingRecord.open(inner)).ids("turns")),
      );
    });
  if (turns.length === 0) return turns;
  const authorship = await Authorship.open(repo);
  for (const turn of turns)
    if ((await authorship.liveTurn(turn))?.history.repo.commonDir === repo.commonDir)
      await recordTurn(authorship, turn, repo);
  await authorship.record.save();
  return turns;
}

export interface Erasure {
  /** The text of turns from before this time goes. */
  before?: number | undefined;
  /** So does all that is recorded of this file or folder. */
  path?: string | undefined;
}

/** Resolves to how many turns and commits lost something. */
export async function eraseFromRecord(repo: Repo, { before, path }: Erasure): Promise<number> {
  const record = await LastingRecord.open(repo);
  let erased = 0;
  for (const id of before === undefined ? [] : await record.ids("turns")) {
    const turn = (await record.turn(id))!;
    if (hasText(turn) && Date.parse(turn.time) <= before! && ++erased) record.setTurn(id, withoutText(turn));
  }
  for (const id of path === undefined ? [] : await record.ids("commits")) {
    const commit = (await record.commit(id))!;
    const files = commit.files.filter((file) => !isWithin(file.path, path!));
    if (files.length < commit.files.length && ++erased) await record.setCommit(id, { ...commit, files });
  }
  await record.save();
  if (path !== undefined)
    await inEachNested(repo, async (inner, folder) => {
      const inside = pathInside(folder, path);
      if (inside !== undefined) erased += await eraseFromRecord(inner, { path: inside });
    });
  return erased;
}
