// Joins two versions of a handoff that have diverged, alike in every clone.
import { isAncestor } from "../git/refs.js";
import type { TreeEdits } from "../git/trees.js";
import type { ObjectWriter } from "../git/writer.js";
import { Contents, type Folder } from "../sessions/folder.js";
import { filesOf, inOrder, mergeFiles } from "../sessions/merge/commits.js";
import { mergeFolders } from "../sessions/merge/folders.js";
import { isInNoteHome } from "../sessions/merge/homes.js";
import type { Recorder } from "../snapshots/recorder.js";
import { handoffMessage, type Handoff } from "./record.js";

/** Queues the merge commit. The uncommitted work of both goes on top of the later of their two branch commits. */
export async function mergeHandoffs(writer: ObjectWriter, a: Handoff, b: Handoff): Promise<string> {
  const { repo } = writer;
  const [older, newer] = inOrder(a, b);
  const leading =
    older.head !== newer.head && (await isAncestor(repo, newer.head, older.head)) ? older : newer;
  const contents = new Contents(repo);
  const versions = [a.commit.oid, b.commit.oid].sort();
  const work = [...(await mergeFiles(contents, versions, "project"))].filter(([path]) => !isInNoteHome(path));
  const notes = [...(await filesOf(repo, leading.head))].filter(([path]) => isInNoteHome(path));
  return writer.addCommit({
    tree: await contents.store(writer, new Map([...work, ...notes]), new Map()),
    parents: [...versions, leading.head],
    time: newer.commit.time,
    message: handoffMessage("Merge work handed off at the same time", leading),
  });
}

/**
 * Merges each `local` edit of the tree `base` with the tree `arriving`, line by line. Files that conflict are left
 * out of the result.
 */
export async function mergeLocalEdits(
  { repo, writer }: Recorder,
  base: string,
  local: TreeEdits,
  arriving: string,
): Promise<TreeEdits> {
  const contents = new Contents(repo);
  const mergedEdits: TreeEdits = new Map();
  await writer.flush();
  for (const [path, own] of local) {
    const [before, theirs] = [
      await repo.objects.fileAt(base, path),
      await repo.objects.fileAt(arriving, path),
    ];
    if (!before || !own || !theirs) continue;
    const sides = [before, own, theirs].map((entry): Folder => new Map([[path, entry]]));
    const merged = await mergeFolders(contents, sides[0]!, sides[1]!, sides[2]!, "project");
    // A second file is the version that could not be merged.
    if (merged.size > 1) continue;
    await contents.store(writer, merged, sides[2]!);
    mergedEdits.set(path, merged.get(path));
  }
  return mergedEdits;
}
