// A turn can make work and destroy it again, and so end where it began. This finds the snapshot that has that work.
import { blobId } from "../../git/objects.js";
import { isWithinAny } from "../../os/paths.js";
import { isSameFile } from "../../snapshots/files/diff.js";
import type { FileState } from "../../snapshots/files/view.js";
import type { SnapshotId } from "../../snapshots/format/ids.js";
import { isPrecious } from "../../snapshots/ignored/names.js";
import type { History, Turn } from "../history.js";
import type { Step } from "../steps.js";

/** The snapshot that holds the most of the turn's changes, and their paths. Nothing if it made only scratch files. */
export async function fullestSnapshot(
  history: History,
  turn: Turn,
  { intervals, covers }: Step,
): Promise<{ id: SnapshotId; paths: string[] } | undefined> {
  const scratch = turn.calls.flatMap((call) => call.scratch ?? []);
  const scratchFiles = new Set<string>();
  const emptyFile = blobId(history.repo.hash);
  const original = new Map<string, FileState>();
  const differing = new Set<string>();
  let fullest: { id: SnapshotId; paths: string[] } | undefined;
  for (const interval of intervals) {
    const changes = await history.patchOf({
      intervals: [interval],
      covers: (author, path) => original.has(path) || covers(author, path, interval),
    });
    for (const { path, before, after } of changes) {
      // Programs make and remove ignored files for their own use.
      const isTemporary = isWithinAny(path, scratch) || (after.isIgnored && !isPrecious(path));
      if (before.is === "absent" && !original.has(path) && isTemporary) scratchFiles.add(path);
      if (scratchFiles.has(path)) continue;
      const first = original.get(path) ?? before;
      original.set(path, first);
      const isEmptyAndNew = first.is === "absent" && after.is === "saved" && after.oid === emptyFile;
      if (isSameFile(first, after) || isEmptyAndNew || after.is === "unknown") differing.delete(path);
      else differing.add(path);
    }
    const { id } = interval.after;
    if (id !== null && changes.length > 0 && differing.size >= (fullest?.paths.length ?? 1))
      fullest = { id, paths: [...differing].sort() };
  }
  return fullest;
}
