// Splits a patch into hunks, so that part of a file's change can be taken back.
import { isRegular, newHash } from "../../git/objects.js";
import { bytesOf, isBinary, withBytes } from "../files/bytes.js";
import type { Change } from "../files/diff.js";
import { isIgnoredChange } from "../files/summary.js";
import type { Patch, PatchChange } from "./patch.js";

export interface Hunk {
  /** From its file and its lines, so it stays the same while other parts of the file change. */
  id: string;
  path: string;
  /** One character for each byte. Both are empty for a change that cannot be split, such as a new or binary file. */
  removed: string;
  added: string;
}

/** A change as its hunks, with the text that is the same on both sides between them. */
async function split(change: Change): Promise<(Hunk | string)[]> {
  const { path, before, after } = change;
  const ids = new Set<string>();
  const hunk = (removed: string, added: string, seed = `${path}\0${removed}\0${added}`): Hunk => {
    const id = newHash("sha1").update(seed).digest("hex").slice(0, 8);
    if (ids.has(id)) return hunk(removed, added, `${seed}\0`);
    ids.add(id);
    return { id, path, removed, added };
  };
  const areFiles =
    before.is === "saved" && after.is === "saved" && before.mode === after.mode && isRegular(before.mode);
  const sides =
    areFiles && !isIgnoredChange(change) ? [await bytesOf(path, before), await bytesOf(path, after)] : [];
  if (sides.length === 0 || sides.some(isBinary) || sides[0]!.equals(sides[1]!)) return [hunk("", "")];
  const { diffLines } = await import("diff");
  const parts = diffLines(sides[0]!.toString("latin1"), sides[1]!.toString("latin1"));
  return parts.flatMap(({ value, added, removed }, at): Hunk | string | [] => {
    if (removed) return hunk(value, parts[at + 1]?.added ? parts[at + 1]!.value : "");
    return !added ? value : parts[at - 1]?.removed ? [] : hunk("", value);
  });
}

const isHunk = (part: Hunk | string): part is Hunk => typeof part !== "string";

export async function hunksOf(patch: Patch): Promise<Hunk[]> {
  return (await Promise.all(patch.map(split))).flat().filter(isHunk);
}

/** The patch with only these hunks. The others count as having been there before it. */
export async function withHunks(patch: Patch, isKept: (hunk: Hunk) => boolean): Promise<Patch> {
  const narrowed: PatchChange[] = [];
  for (const change of patch) {
    const parts = await split(change);
    const hunks = parts.filter(isHunk);
    if (hunks.every(isKept)) narrowed.push(change);
    else if (hunks.some(isKept) && change.before.is === "saved") {
      const text = parts
        .map((part) => (!isHunk(part) ? part : isKept(part) ? part.removed : part.added))
        .join("");
      narrowed.push({ ...change, before: withBytes(change.before, Buffer.from(text, "latin1")) });
    }
  }
  return narrowed;
}
