// One author's work: a turn, a call, or edits outside any recorded turn.
import { Mode } from "../git/objects.js";
import type { Repo } from "../git/repo.js";
import { fileAt, type TreeChange } from "../git/trees.js";
import { byPath, isWithin } from "../os/paths.js";
import { ANY_PATH } from "../snapshots/format/activity.js";
import type { SnapshotRecord } from "../snapshots/format/snapshot.js";
import { ignoredChanges, type IgnoredChange } from "../snapshots/ignored/changes.js";
import { changedNested } from "../snapshots/nested.js";
import { changesByPath } from "../snapshots/rollback/take-out.js";
import { turnIdOf, type Author, type Span, type Turn } from "./authors.js";
import { turnInfo, type StepInfo } from "./describe.js";
import { madeBy, type Stretch } from "./stretch.js";

export interface Work {
  info: StepInfo;
  /** Oldest first. */
  spans: readonly Span[];
  covers(author: Author, path: string, span: Span): boolean | "uncertain";
  /** The snapshot from before it. */
  start: SnapshotRecord;
}

export async function workOfTurn({ repo }: Stretch, turn: Turn): Promise<Work> {
  const [first] = turn.snapshots;
  const start = first!.kind === "prompt" ? first! : (turn.spans[0]?.before ?? first!);
  return { info: await turnInfo(repo, turn), spans: turn.spans, covers: madeBy(turn), start };
}

/** What an id stands for in `revert` and `show`: a whole turn, one call, or neither. */
export async function workAt(
  stretch: Stretch,
  record: SnapshotRecord,
  wholeTurn: boolean,
): Promise<{ turn: Turn; work: Work } | undefined> {
  const writer = stretch.spans[stretch.positionOf(record.id)!]?.rest.turns[0];
  const turn = stretch.turns.get(turnIdOf(record) ?? (wholeTurn ? writer : undefined) ?? "");
  if (!turn) return undefined;
  const work = await workOfTurn(stretch, turn);
  if (wholeTurn || record.kind === "turn") return { turn, work };
  if (record.kind !== "call" || !record.call) return undefined;
  const { id } = record.call;
  const isWriter = ({ after: { writers = {} } }: Span, path: string): boolean =>
    (writers[path] ?? writers[ANY_PATH] ?? []).includes(id);
  const spans = turn.spans.filter(({ after }) =>
    Object.values(after.writers ?? {})
      .flat()
      .includes(id),
  );
  const info = { ...work.info, kind: "call", id: record.id, time: record.time };
  const covers: Work["covers"] = (author, path, span) =>
    isWriter(span, path) && work.covers(author, path, span);
  return { turn, work: { info, spans, covers, start: spans[0]?.before ?? record } };
}

/**
 * The changes that the work made. A file that someone else changed in between is in more than one list, so that
 * none shows their lines. A nested repository is one entry.
 */
export async function changesInRounds(
  stretch: Stretch,
  { spans, covers }: Pick<Work, "spans" | "covers">,
): Promise<TreeChange[][]> {
  const { repo } = stretch;
  const shares = await stretch.sharesOf(spans, covers);
  const rounds: TreeChange[][] = [[]];
  for (const [path, ofPath] of await changesByPath(repo, shares)) {
    for (const [round, share] of ofPath.entries()) {
      const [before, after] = await Promise.all(
        [share.before, share.after].map(({ tree }) => fileAt(repo.objects, tree, path)),
      );
      (rounds[round] ??= []).push({ path, before, after });
    }
  }
  for (const share of shares) {
    for (const [{ path, head }, after] of changedNested(share.before, share.after)) {
      const isOwn =
        share.covers(path) ||
        spans.some((span) =>
          [...span.named].some(([file, author]) => isWithin(file, path) && covers(author, file, span)),
        );
      if (isOwn && head && !rounds[0]!.some((change) => change.path === path))
        rounds[0]!.push({
          path,
          before: { mode: Mode.submodule, oid: head },
          after: { mode: Mode.submodule, oid: after.head ?? head },
        });
    }
  }
  return rounds.map((changes) => changes.sort(byPath));
}

/** The ignored files that the work changed or deleted, each as it was left. */
export async function ignoredChangesIn(
  stretch: Stretch,
  backup: Repo | undefined,
  { spans, covers }: Pick<Work, "spans" | "covers">,
): Promise<IgnoredChange[]> {
  const latest = new Map<string, IgnoredChange>();
  for (const share of backup ? await stretch.sharesOf(spans, covers) : [])
    for (const change of await ignoredChanges(backup, share.before, share.after))
      if (share.covers(change.path)) latest.set(change.path, change);
  return [...latest.values()].sort(byPath);
}

/** One change for each file, from its first version to its last. */
export function netChanges(rounds: readonly TreeChange[][]): TreeChange[] {
  const last = new Map(rounds.flat().map(({ path, after }) => [path, after]));
  return rounds[0]!.map((change) => ({ ...change, after: last.get(change.path) }));
}

export const changesOfWork = async (
  stretch: Stretch,
  work: Pick<Work, "spans" | "covers">,
): Promise<TreeChange[]> => netChanges(await changesInRounds(stretch, work));
