// Hunks as a person reads them: those that lie close together count as one, as in git.
import { quoteForGit } from "../../os/bytes.js";
import { formatEdits, nearbyEdits, splitLines } from "../../text/edits.js";
import { shorten } from "../../text/words.js";
import type { FileState } from "../files/view.js";
import type { Hunk, SplitChange } from "./hunks.js";

/** The hunks of a file, in the groups in which they are shown. A file whose change was not saved has none. */
export function groupsOf({ before, after, hunks }: SplitChange): Hunk[][] {
  if (before.is === "unknown" || after.is === "unknown") return [];
  return [
    ...hunks.filter(({ kind }) => kind !== "lines").map((hunk) => [hunk]),
    ...nearbyEdits(hunks.filter(({ kind }) => kind === "lines")),
  ];
}

const modeOf = (file: FileState): string => (file.is === "saved" ? file.mode.toString(8) : "");
const nameIn = (side: string, path: string): string =>
  /[\p{Cc}\p{Cs}"\\]/u.test(path) ? quoteForGit(side + path) : side + path;

/** One group as a patch of its own. */
export function formatHunks(file: SplitChange, hunks: readonly Hunk[]): string {
  const { oldPath, path, before, after, texts } = file;
  const { kind } = hunks[0]!;
  const [from, to] = [nameIn("a/", kind === "rename" ? oldPath : path), nameIn("b/", path)];
  const lines = [`diff --git ${from} ${to}`];
  if (kind === "rename") lines.push(`rename from ${nameIn("", oldPath)}`, `rename to ${nameIn("", path)}`);
  else if (before.is === "absent") lines.push(`new file mode ${modeOf(after)}`);
  else if (after.is === "absent") lines.push(`deleted file mode ${modeOf(before)}`);
  else if (
    kind === "mode" ||
    (modeOf(before) !== modeOf(after) && !file.hunks.some((hunk) => hunk.kind === "mode"))
  )
    lines.push(`old mode ${modeOf(before)}`, `new mode ${modeOf(after)}`);
  if (kind === "whole" && !texts)
    lines.push(
      `${before.isIgnored || after.isIgnored ? "Ignored" : "Binary"} files ${from} and ${to} differ`,
    );
  if (kind === "rename" || kind === "mode" || !texts || texts[0].equals(texts[1]))
    return `${lines.join("\n")}\n`;
  const [old, now] = texts.map((text) => splitLines(text.toString())) as [string[], string[]];
  const edits =
    kind === "whole" ? [{ oldStart: 0, oldEnd: old.length, newStart: 0, newEnd: now.length }] : hunks;
  lines.push(
    `--- ${before.is === "absent" ? "/dev/null" : from}`,
    `+++ ${after.is === "absent" ? "/dev/null" : to}`,
  );
  return `${lines.join("\n")}\n${formatEdits(old, now, edits)}`;
}

/** One line, such as `src/a.ts:12 +return limit;` or `run.sh (mode)`. */
export function describeHunks(file: SplitChange, hunks: readonly Hunk[]): string {
  const { oldPath, path, before, after, texts } = file;
  const first = hunks[0]!;
  if (first.kind === "rename") return `${oldPath} → ${path}`;
  if (first.kind === "mode") return `${path} (mode)`;
  if (first.kind === "whole")
    return `${path} (${before.is === "absent" ? "added" : after.is === "absent" ? "deleted" : "modified"})`;
  const [old, now] = texts!.map((text) => splitLines(text.toString())) as [string[], string[]];
  const changed = hunks.flatMap(({ oldStart, oldEnd, newStart, newEnd }) => [
    ...now.slice(newStart, newEnd).map((line) => `+${line.trim()}`),
    ...old.slice(oldStart, oldEnd).map((line) => `-${line.trim()}`),
  ]);
  return `${path}:${first.newStart + 1} ${shorten(changed.find((line) => /[\p{L}\p{N}]/u.test(line)) ?? changed[0]!, 60)}`;
}
