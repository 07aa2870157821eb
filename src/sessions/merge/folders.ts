// Merges two versions of a session folder, three ways.
import { merge } from "node-diff3";
import { isUtf8 } from "node:buffer";
import { CheckpointError } from "../../errors.js";
import { isRegular, sameEntry, type Entry } from "../../git/objects.js";
import { foldersAbove } from "../../os/paths.js";
import type { Contents, Folder } from "../folder.js";
import { kindOfFile } from "../session.js";
import { uncontested } from "./blocks.js";
import { mergeNoteFile } from "./notes.js";

function mergeLines(base: Buffer | undefined, first: Buffer, second: Buffer): Buffer | undefined {
  const texts = [first, base ?? Buffer.alloc(0), second];
  if (!texts.every((bytes) => bytes.length < 200_000 && isUtf8(bytes) && !bytes.includes(0)))
    return undefined;
  const [a, original, b] = texts.map((bytes) => bytes.toString().split(/(?<=\n)/));
  const { conflict, result } = merge(a!, original!, b!);
  return conflict ? undefined : Buffer.from(result.join(""));
}

/**
 * Note files are merged by meaning only in `notes`. In a `project`, a file called CONTEXT.md is a file like any
 * other.
 */
export type FolderKind = "notes" | "project";

function mergeBytes(
  holds: FolderKind,
  name: string,
  base: Buffer | undefined,
  first: Buffer,
  second: Buffer,
): Buffer | undefined {
  const kind = holds === "notes" ? kindOfFile(name) : undefined;
  try {
    return kind ? mergeNoteFile(kind, name, base, first, second) : mergeLines(base, first, second);
  } catch (error) {
    if (error instanceof CheckpointError) return undefined; // It cannot be read as text, so both are kept.
    throw error;
  }
}

const conflictCopyName = (path: string, { oid }: Entry): string =>
  path.replace(/(\.[^./]+)?$/, `.conflict-${oid.slice(0, 7)}$1`);

export const isConflictCopy = (path: string): boolean => /\.conflict-[0-9a-f]{7}(\.[^./]+)?$/.test(path);

/** Merges three ways. Where a file cannot be merged, one version keeps its name and the other is put beside it. */
export async function mergeFolders(
  contents: Contents,
  base: Folder,
  ours: Folder,
  theirs: Folder,
  holds: FolderKind = "notes",
): Promise<Folder> {
  const merged: Folder = new Map();
  for (const path of new Set([...ours.keys(), ...theirs.keys()])) {
    const [original, own, other] = [base.get(path), ours.get(path), theirs.get(path)];
    const outcome = uncontested({ base: original, first: own, second: other }, sameEntry);
    if (outcome?.[0]) merged.set(path, outcome[0]);
    if (outcome) continue;
    const [first, second] = [own!, other!].sort((a, b) => (a.oid + a.mode < b.oid + b.mode ? -1 : 1)) as [
      Entry,
      Entry,
    ];
    const bytes =
      isRegular(first.mode) && isRegular(second.mode)
        ? mergeBytes(
            holds,
            path,
            original && isRegular(original.mode) ? await contents.read(original) : undefined,
            await contents.read(first),
            await contents.read(second),
          )
        : undefined;
    const mode = first.mode === original?.mode ? second.mode : first.mode;
    merged.set(path, bytes ? contents.add(bytes, mode) : first);
    if (!bytes && first.oid !== second.oid) merged.set(conflictCopyName(path, second), second);
  }
  // One side made a file where the other made a folder.
  for (const folder of foldersAbove(merged.keys())) {
    const file = merged.get(folder);
    if (file && merged.delete(folder)) merged.set(conflictCopyName(folder, file), file);
  }
  return merged;
}
