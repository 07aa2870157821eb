// Splits a patch into its smallest hunks, and makes a patch of any of them.
import { lineEdits } from "../../git/line-edits.js";
import { isRegular, Mode, newHash } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { splitLines, withEdits, type Edit } from "../../text/edits.js";
import { blobOf, bytesOf, isBinary, withBytes } from "../files/bytes.js";
import { isSameContent } from "../files/diff.js";
import { renamesAmong } from "../files/summary.js";
import { ABSENT, type FileState, type Version } from "../files/view.js";
import { changesByPath, type Patch, type PatchChange } from "./patch.js";

import { isDeepStrictEqual } from "node:util";

export interface Hunk extends Edit {
  /** `whole` is a change that cannot be split, such as a new, deleted or binary file. Only `lines` has a range. */
  kind: "lines" | "whole" | "mode" | "rename";
  /** From what it changes and where, so it stays the same while later edits change other parts of the file. */
  key: string;
}

/** One change of one file. */
export interface SplitChange extends Pick<PatchChange, "path" | "before" | "after" | "since"> {
  oldPath: string;
  /** For a rename, the old path's and then the new one's. */
  changes: PatchChange[];
  /** Both sides as on disk, if they are text that may be shown. */
  texts: [Buffer, Buffer] | undefined;
  hunks: Hunk[];
}

export type HunkTest = (hunk: Hunk, file: SplitChange) => boolean;

export const hashOf = (...parts: readonly (string | Buffer)[]): string =>
  parts.reduce((hash, part) => hash.update(part).update("\0"), newHash("sha1")).digest("hex");

/** With one character for each byte. */
export const linesIn = (text: Buffer): string[] => splitLines(text.toString("latin1"));

const repositoryOf = (file: FileState): string => (file.is === "saved" ? file.owner.folder : "");

/** Each change by itself, but for the two that make a rename. */
async function withRenamesPaired(repo: Repo, patch: Patch): Promise<PatchChange[][]> {
  const byPath = changesByPath(patch);
  const single = patch.filter(({ path }) => byPath.get(path)!.length === 1);
  const sources = new Map<PatchChange, PatchChange>();
  for (const [from, to] of await renamesAmong(repo, single)) {
    const [removal, addition] = [byPath.get(from)![0]!, byPath.get(to)![0]!];
    // A version cannot be checked out at a path of another repository.
    const isInOne = repositoryOf(removal.before) === repositoryOf(addition.after);
    if (isInOne && Boolean(removal.isUncertain) === Boolean(addition.isUncertain))
      sources.set(addition, removal);
  }
  const paired = new Set(sources.values());
  return patch
    .filter((change) => !paired.has(change))
    .map((change) => [sources.get(change) ?? [], change].flat());
}

const isShown = (file: FileState): boolean =>
  file.is === "absent" || (file.is === "saved" && !file.isIgnored && file.mode !== Mode.submodule);

/** The bytes of a clean file are not recorded. Where the other side has no CRLF, it had none either. */
async function textsOf({ oldPath, path, before, after }: SplitChange): Promise<SplitChange["texts"]> {
  if (!isShown(before) || !isShown(after)) return undefined;
  const read = (name: string, file: FileState, how = bytesOf): Promise<Buffer> =>
    file.is === "saved" ? how(name, file) : Promise.resolve(Buffer.alloc(0));
  const texts: [Buffer, Buffer] = [await read(oldPath, before), await read(path, after)];
  if (texts.some(isBinary)) return undefined;
  const [hadCrlf, hasCrlf] = texts.map((text) => text.includes("\r\n"));
  const clean = hadCrlf ? 0 : 1;
  const file = hadCrlf ? before : after;
  if (hadCrlf !== hasCrlf && file.is === "saved" && !file.isExact && texts[1 - clean]!.includes("\n")) {
    const blob = await read(path, file, blobOf);
    if (blob.toString("latin1") === texts[clean].toString("latin1").replaceAll("\r\n", "\n"))
      texts[clean] = blob;
  }
  return texts;
}

const areFiles = ({ before, after }: SplitChange): boolean =>
  [before, after].every((file) => file.is === "saved" && isRegular(file.mode));

const contentId = (file: FileState): string => (file.is === "saved" ? (file.inTree ?? file.oid) : file.is);

function hunksOf(file: SplitChange, edits: readonly Edit[]): Hunk[] {
  const { oldPath, path, before, after, texts } = file;
  const hunk = (kind: Hunk["kind"], seed: string, edit?: Edit): Hunk => ({
    ...(edit ?? { oldStart: 0, oldEnd: 0, newStart: 0, newEnd: 0 }),
    kind,
    key: hashOf(oldPath, kind, contentId(before), seed).slice(0, 8),
  });
  const hunks = oldPath === path ? [] : [hunk("rename", path)];
  const whole = hunk("whole", contentId(after));
  if (before.is !== "saved" || after.is !== "saved" || !areFiles(file))
    return hunks.length > 0 && isSameContent(before, after) ? hunks : [...hunks, whole];
  if (before.mode !== after.mode) hunks.push(hunk("mode", String(after.mode)));
  const lines = edits.length > 0 ? linesIn(texts![1]) : [];
  for (const edit of edits)
    hunks.push(
      hunk("lines", [edit.oldStart, edit.oldEnd, ...lines.slice(edit.newStart, edit.newEnd)].join(), edit),
    );
  return hunks.length === 0 || (!texts && contentId(before) !== contentId(after)) ? [...hunks, whole] : hunks;
}

export async function splitPatch(repo: Repo, patch: Patch): Promise<SplitChange[]> {
  const files: SplitChange[] = [];
  for (const changes of await withRenamesPaired(repo, patch)) {
    const [{ path: oldPath, before }, { path, after, since }] = [changes[0]!, changes.at(-1)!];
    const file: SplitChange = { oldPath, path, before, after, since, changes, texts: undefined, hunks: [] };
    files.push({ ...file, texts: await textsOf(file) });
  }
  const compared = files.filter((file) => file.texts && areFiles(file));
  const edits = await lineEdits(
    repo,
    compared.map(({ texts }) => texts!),
  );
  const editsOf = new Map(compared.map((file, at) => [file, edits[at]!]));
  return files.map((file) => ({ ...file, hunks: hunksOf(file, editsOf.get(file) ?? []) }));
}

/** The file with only these of its hunks made. */
export function versionWith(file: SplitChange, hunks: readonly Hunk[]): FileState {
  const { before, after, texts } = file;
  const isContent = ({ kind }: Hunk): boolean => kind === "lines" || kind === "whole";
  const made = hunks.filter(isContent);
  if (hunks.length === 0 || hunks.length === file.hunks.length) return hunks.length === 0 ? before : after;
  const content = made.length === 0 ? before : after;
  if (content.is !== "saved" || !areFiles(file)) return content;
  const { mode, permissions } = (hunks.some(({ kind }) => kind === "mode") ? after : before) as Version;
  if (made.length === 0 || made.length === file.hunks.filter(isContent).length)
    return { ...content, mode, permissions };
  const text = withEdits(linesIn(texts![0]), linesIn(texts![1]), made);
  return withBytes({ ...content, mode, permissions, inTree: undefined }, Buffer.from(text, "latin1"));
}

/** The patch that leads from the files with one set of hunks to the files with another. */
export function patchBetween(files: readonly SplitChange[], from: HunkTest, to: HunkTest): Patch {
  return files.flatMap((file) => {
    const sets = [from, to].map((has) => file.hunks.filter((hunk) => has(hunk, file)));
    if (isDeepStrictEqual(sets[0], sets[1])) return [];
    const [before, after] = sets.map((hunks) => {
      const version = versionWith(file, hunks);
      if (file.changes.length === 1) return [version];
      return hunks.some(({ kind }) => kind === "rename") ? [ABSENT, version] : [version, ABSENT];
    });
    return file.changes
      .map((change, at) => ({ ...change, before: before![at]!, after: after![at]! }))
      .filter((change) => change.before !== ABSENT || change.after !== ABSENT);
  });
}
