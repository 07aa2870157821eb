// Gathers what the rules of authors.ts need to know of one interval, from the snapshots around it.
import type { CommitId } from "../git/objects.js";
import type { Repo } from "../git/repo.js";
import type { Change } from "../snapshots/files/diff.js";
import type { FileState, View } from "../snapshots/files/view.js";
import { ANY_PATH, writersOf, type Evidence, type GitMove } from "../snapshots/format/activity.js";
import { turnOfCall, type CallId, type TurnId } from "../snapshots/format/ids.js";
import type { SnapshotRecord } from "../snapshots/format/snapshot.js";
import { bringsWork } from "../snapshots/git-moves.js";
import { changesByPath, type PatchChange } from "../snapshots/patch/patch.js";
import { STASH } from "../snapshots/rollback/ref-changes.js";
import type { Row } from "../snapshots/timeline/index-file.js";
import { remembered } from "../text/maps.js";
import { authorOf, authorsBetween, type Author, type Circumstances, type Interval } from "./authors.js";
import { changesIn } from "./changes.js";
import { lookCloser, needsCloserLook } from "./evidence.js";

/** What this needs of a `History`. */
interface Source {
  repo: Repo;
  rowsOf(turn: TurnId): readonly Row[];
  snapshot(row: Row): Promise<SnapshotRecord>;
  viewAt(moment: Interval["after"]): Promise<View>;
  intervalAt(position: number): Promise<Interval | undefined>;
}

type Ends = Pick<Interval, "position" | "before" | "after">;

/** A call's evidence is in the snapshot at its end, which is this one unless another was taken while it ran. */
async function evidenceFor(
  history: Source,
  { position, after }: Ends,
  unconfirmed: Circumstances["unconfirmed"],
): Promise<Map<CallId, Evidence>> {
  const found = new Map<CallId, Evidence>();
  for (const id of after.hasEvidence ? writersOf(after, ANY_PATH) : []) {
    let { call } = after;
    const turn = turnOfCall(id);
    for (const row of call?.id === id || unconfirmed.has(id) ? [] : history.rowsOf(turn)) {
      if (row.position > position && row.kind === "call" && row.turn === turn)
        ({ call } = await history.snapshot(row));
      if (call?.id === id) break;
    }
    if (call?.id === id && call.evidence) found.set(id, call.evidence);
  }
  return found;
}

/** Stashing takes work out of the files. It is a move if the same turn put that back, or went on to another branch. */
async function stashMoves(
  history: Source,
  { position, before, after }: Ends,
  mover: Author,
): Promise<GitMove[]> {
  const entries = after.hasEvidence
    ? (after.refs ?? []).flatMap(({ ref, to }) => (ref === STASH && to) || [])
    : [];
  if (entries.length === 0 || mover.type !== "turn") return [];
  const rows = history.rowsOf(mover.turns[0]).filter((row) => row.position >= position);
  const later = await Promise.all(rows.map((row) => history.snapshot(row)));
  const isBack = (entry: CommitId): boolean =>
    later.some(({ moves }) => moves?.some(({ to }) => to === entry));
  const moved = entries.filter((entry) => isBack(entry) || later.at(-1)?.branch !== before.branch);
  return (await history.repo.objects.commits(moved)).map(({ oid, parents }) => ({
    kind: "stash",
    from: oid,
    to: parents[0]!,
  }));
}

const knownChanges = new WeakMap<Interval, Promise<Map<string, PatchChange[]>>>();

/** The changes of a file that a turn is known to have made before a position, the latest first. */
async function* changesBefore(
  history: Source,
  position: number,
  turn: TurnId,
  path: string,
): AsyncGenerator<Change> {
  for (const row of history.rowsOf(turn).toReversed()) {
    const interval =
      row.position < position && row.writing.includes(turn) && (await history.intervalAt(row.position));
    const author = interval && authorOf(interval, path);
    if (!author || author.type !== "turn" || author.turns[0] !== turn) continue;
    const read = async (): Promise<Map<string, PatchChange[]>> => {
      const views = await Promise.all([history.viewAt(interval.before), history.viewAt(interval.after)]);
      return changesByPath(await changesIn(interval, interval, views, ({ type }) => type === "turn"));
    };
    yield* (await remembered(knownChanges, interval, read)).get(path) ?? [];
  }
}

export async function readInterval(
  history: Source,
  ends: Ends,
  known: Omit<Circumstances, "evidence">,
): Promise<Interval> {
  const { position, before, after } = ends;
  const circumstances = { ...known, evidence: await evidenceFor(history, ends, known.unconfirmed) };
  const authors = authorsBetween(before, after, circumstances);
  const moves = [
    ...(await stashMoves(history, ends, authors.mover)),
    ...(after.moves ?? []).filter(bringsWork),
  ];
  const interval = { ...ends, ...authors, moves, halfway: new Map<string, FileState>() };
  if (!after.hasEvidence || after.safety !== undefined) return interval;
  if (needsCloserLook(interval, circumstances))
    await lookCloser(interval, {
      ...circumstances,
      from: await history.viewAt(before),
      to: await history.viewAt(after),
      earlierChanges: (turn, path) => changesBefore(history, position, turn, path),
    });
  return interval;
}
