// Tells the part of a change that git's moves made from the part that someone wrote.
import { isRegular, type CommitId } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { pathsOf } from "../../os/paths.js";
import { bytesOf, withBytes } from "../files/bytes.js";
import { isSameContent, type Change } from "../files/diff.js";
import { stateOfCommit } from "../files/state.js";
import { View, type FileState, type Version } from "../files/view.js";
import type { GitMove } from "../format/activity.js";
import { mergeBytes } from "./merge.js";

/** The file in one end of a move. A stash entry keeps its untracked files in a third parent. */
async function fileIn(
  repo: Repo,
  commit: CommitId | undefined,
  path: string,
  isEntry = false,
): Promise<FileState> {
  const file = await new View(repo, await stateOfCommit(repo, commit ?? null)).at(path);
  const untracked =
    isEntry && file.is === "absent" ? (await repo.objects.commit(commit!))?.parents[2] : undefined;
  return untracked ? fileIn(repo, untracked, path) : file;
}

/** Compares as git stores the two, whatever line endings they have on disk. */
const isSameBlob = (one: FileState, other: FileState): boolean =>
  one.is === "saved" && other.is === "saved"
    ? one.mode === other.mode && (one.inTree ?? one.oid) === (other.inTree ?? other.oid)
    : one.is === other.is;

/** Whether a state's file is as a commit has it. */
export async function isAsCommitted(
  view: View,
  path: string,
  file: FileState,
  commit = view.state.head,
): Promise<boolean> {
  const entry = await view.repo.objects.fileAt(await view.repo.objects.treeOf(commit), view.local(path));
  return file.is === "saved"
    ? file.inTree === entry?.oid && file.mode === entry?.mode
    : file.is === "absent" && !entry;
}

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

/** A file that is in conflict, or that an unfinished move has staged, is the move's. So is the resolution. */
export function pathsInMove({ state }: View, moves: readonly GitMove[] = []): string[] {
  const isUnderWay = moves.some(({ isUnfinished }) => isUnfinished);
  return pathsOf(state.details.staged.filter(({ stage }) => stage || isUnderWay));
}

/** The file as the moves alone would have left it: `before` if they did not touch it, and `after` if they explain it all. */
export async function afterMoves(
  { path, before, after, from }: Change,
  moves: readonly GitMove[],
): Promise<FileState> {
  const { repo } = from;
  if (before.isIgnored || after.isIgnored || from.nestedAround(path)) return before;
  let file = before;
  for (const move of moves) {
    const ends = [
      await fileIn(repo, move.from, path, move.kind === "stash"),
      await fileIn(repo, move.to, path, move.kind === "unstash"),
    ] as const;
    const next = await merged(repo, path, [file, ...ends]);
    // Uncommitted work that stood in the way, and is gone, was thrown away by force.
    const wasForced = move.kind === "switch" && move.from === from.state.head && isSameBlob(after, ends[1]);
    if (!next) return wasForced ? before : after;
    file = next;
  }
  return file !== before && (isSameBlob(file, after) || isSameContent(file, after)) ? after : file;
}
