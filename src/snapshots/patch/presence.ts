// Tells from a later version of a file what has become of each hunk.
import { lineEdits } from "../../git/line-edits.js";
import { isRegular } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { touches, type Edit } from "../../text/edits.js";
import { bytesOf } from "../files/bytes.js";
import type { FileState, View } from "../files/view.js";
import type { Hunk, SplitChange } from "./hunks.js";

/** `changed`: its lines are neither as it found them nor as it left them. */
export type Presence = "present" | "absent" | "changed";

/** A change, with what a later state has at its path and at its old one. */
export interface Later {
  file: SplitChange;
  atPath: FileState;
  atOldPath: FileState;
}

export const laterIn = async (file: SplitChange, view: View): Promise<Later> => ({
  file,
  atPath: await view.at(file.path),
  atOldPath: await view.at(file.oldPath),
});

const isSameBlob = (one: FileState, other: FileState): boolean =>
  one.is === "saved" && other.is === "saved"
    ? one.oid === other.oid || (one.inTree ?? one.oid) === (other.inTree ?? other.oid)
    : one.is === other.is;

/** A checkout can give a file other line endings, which changes none of its lines. */
export const withLf = (text: Buffer): Buffer =>
  Buffer.from(text.toString("latin1").replaceAll("\r\n", "\n"), "latin1");

function presenceOfLines(hunk: Hunk, fromBefore: readonly Edit[], fromAfter: readonly Edit[]): Presence {
  const { oldStart, oldEnd, newStart, newEnd } = hunk;
  const keeps = (edits: readonly Edit[], start: number, end: number): boolean =>
    !edits.some((edit) => touches(edit, start, end));
  const lacks = (edits: readonly Edit[], start: number, end: number): boolean =>
    edits.some((edit) => edit.oldStart <= start && end <= edit.oldEnd);
  if (keeps(fromAfter, newStart, newEnd)) return "present";
  if (keeps(fromBefore, oldStart, oldEnd)) return "absent";
  // Someone else has written next to the place where it only removed lines.
  return newStart === newEnd && lacks(fromBefore, oldStart, oldEnd) ? "present" : "changed";
}

/** For each of `all`, the presence of each hunk. */
export async function presenceIn(repo: Repo, all: readonly Later[]): Promise<Map<Hunk, Presence>[]> {
  const versions = all.map(({ atPath, atOldPath }) => (atPath.is === "absent" ? atOldPath : atPath));
  const pairs: [Buffer, Buffer][] = [];
  const firstPair = new Map<number, number>();
  for (const [at, { file }] of all.entries()) {
    const version = versions[at]!;
    const isKnown = isSameBlob(version, file.before) || isSameBlob(version, file.after);
    if (isKnown || version.is !== "saved" || !isRegular(version.mode)) continue;
    if (!file.hunks.some(({ kind }) => kind === "lines")) continue;
    const text = withLf(await bytesOf(file.path, version));
    firstPair.set(at, pairs.length);
    pairs.push([withLf(file.texts![0]), text], [withLf(file.texts![1]), text]);
  }
  const edits = await lineEdits(repo, pairs);
  return all.map(({ file: { before, after, hunks }, atPath, atOldPath }, at) => {
    const [version, pair] = [versions[at]!, firstPair.get(at)];
    const modeOf = (file: FileState): number | undefined => (file.is === "saved" ? file.mode : undefined);
    const presenceOf = (hunk: Hunk): Presence => {
      if (hunk.kind === "rename")
        return atPath.is === atOldPath.is ? "changed" : atOldPath.is === "absent" ? "present" : "absent";
      if (hunk.kind === "mode")
        return modeOf(version) === modeOf(after)
          ? "present"
          : modeOf(version) === modeOf(before)
            ? "absent"
            : "changed";
      if (pair !== undefined) return presenceOfLines(hunk, edits[pair]!, edits[pair + 1]!);
      return isSameBlob(version, after) ? "present" : isSameBlob(version, before) ? "absent" : "changed";
    };
    return new Map(hunks.map((hunk) => [hunk, presenceOf(hunk)]));
  });
}
