// Tells the part of a change that git's moves made from the part that someone wrote.
import { isRegular, type CommitId } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { pathsOf } from "../../os/paths.js";
import { bytesOf, withBytes } from "../files/bytes.js";
import { isSameContent, type Change } from "../files/diff.js";
import { stateOfCommit } from "../files/state.js";
import { View, type FileState, type Version } from "../files/view.js";
import type { GitMove } from "../format/activity.js";
import { isUnderWay } from "../git-moves.js";
import { mergeBytes } from "./merge.js";

type FilesIn = (path: string) => Promise<FileState>;

/** One end of a move. A stash entry keeps its untracked files in a third parent. */
async function filesIn(repo: Repo, commit: CommitId | undefined, isEntry: boolean): Promise<FilesIn> {
  const third = isEntry ? (await repo.objects.commit(commit!))?.parents[2] : undefined;
  const [view, untracked] = await Promise.all(
    [commit, third].map(async (id) => new View(repo, await stateOfCommit(repo, id ?? null))),
  );
  return (path) =>
    view!.at(path).then((file) => (file.is === "absent" && third ? untracked!.at(path) : file));
}

/** Compares as git stores the two, whatever line endings they have on disk. */
const isSameBlob = (one: FileState, other: FileState): boolean =>
  one.is === "saved" && other.is === "saved"
    ? one.mode === other.mode && (one.inTree ?? one.oid) === (other.inTree ?? other.oid)
    : one.is === other.is;

/** Nothing on a conflict. */
async function merged(
  repo: Repo,
  path: string,
  sides: [FileState, FileState, FileState],
): Promise<FileState | undefined> {
  const [file, from, to] = sides;
  if (isSameBlob(from, to) || isSameBlob(file, to)) return file;
  if (isSameBlob(file, from)) return to;
  if (file.is !== "saved" || !sides.every((side) => side.is === "saved" && isRegular(side.mode)))
    return undefined;
  const texts = await Promise.all(sides.map((side) => bytesOf(path, side as Version)));
  const bytes = await mergeBytes(repo, texts as [Buffer, Buffer, Buffer], true);
  return bytes && withBytes({ ...file, inTree: undefined }, bytes);
}

/** A file that an unfinished move has staged, or left in conflict, is the move's. So is the resolution. */
export const pathsInMove = ({ state }: View, moves: readonly GitMove[] | undefined): string[] =>
  isUnderWay(moves) ? pathsOf(state.details.staged) : [];

/**
 * Gives a changed file as the moves alone would have left it: its `before` if they did not touch it, and its `after`
 * if they explain it all.
 */
export async function replayOf(
  repo: Repo,
  moves: readonly GitMove[],
): Promise<(change: Change) => Promise<FileState>> {
  const read = moves.map(async (move) => ({
    move,
    was: await filesIn(repo, move.from, move.kind === "stash"),
    became: await filesIn(repo, move.to, move.kind === "unstash"),
  }));
  const steps = await Promise.all(read);
  return async ({ path, before, after, from }) => {
    if (before.isIgnored || after.isIgnored || from.nestedAround(path)) return before;
    let file = before;
    for (const { move, was, became } of steps) {
      const ends = [await was(path), await became(path)] as const;
      const next = await merged(repo, path, [file, ...ends]);
      // Uncommitted work that stood in the way, and is gone, was thrown away by force.
      const wasForced = move.kind === "switch" && move.from === from.state.head && isSameBlob(after, ends[1]);
      if (!next) return wasForced ? before : after;
      file = next;
    }
    return file !== before && (isSameBlob(file, after) || isSameContent(file, after)) ? after : file;
  };
}
