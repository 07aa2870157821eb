// The lines that a commit adds and removes.
import { lineEdits } from "../../git/line-edits.js";
import { isRegular, type Entry } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { ObjectWriter } from "../../git/writer.js";
import { toBytes } from "../../os/bytes.js";
import { keyedByPath } from "../../os/paths.js";
import { contentOf } from "../../snapshots/files/content.js";
import { findRenames } from "../../snapshots/files/render.js";
import { withLf } from "../../snapshots/patch/presence.js";
import { splitLines } from "../../text/edits.js";
import { hashOfLine, type AddedLine } from "./matching.js";

export interface ChangedLines {
  path: string;
  renamedFrom: string | undefined;
  /** Empty for a file that it deletes. */
  blob: string;
  oldBlob: string;
  text: Buffer;
  added: AddedLine[];
  /** Those that it removes without putting others in their place. */
  removed: string[];
}

/** Empty for a file that is missing, binary or too large. */
export async function textOfBlob(repo: Repo, entry: Entry | undefined): Promise<Buffer> {
  const content = entry && isRegular(entry.mode) ? await contentOf(repo, entry) : undefined;
  return withLf(toBytes(content && "text" in content ? content.text : ""));
}

export async function changedLines(repo: Repo, from: string, to: string): Promise<ChangedLines[]> {
  const changes = await repo.objects.diff(from, to);
  const renames = await findRenames(new ObjectWriter(repo), changes);
  const [byPath, oldPaths] = [keyedByPath(changes), new Map([...renames].map(([old, now]) => [now, old]))];
  const files = changes
    .filter(({ path }) => !renames.has(path))
    .map(({ path, after }) => ({
      path,
      after,
      renamedFrom: oldPaths.get(path),
      before: byPath.get(oldPaths.get(path) ?? path)!.before,
    }));
  const texts = await Promise.all(
    files.map(
      async ({ before, after }) => [await textOfBlob(repo, before), await textOfBlob(repo, after)] as const,
    ),
  );
  const edits = await lineEdits(repo, texts);
  return files.map(({ path, renamedFrom, before, after }, at) => {
    const [old, now] = texts[at]!.map((text) => splitLines(text.toString())) as [string[], string[]];
    return {
      path,
      renamedFrom,
      blob: after?.oid ?? "",
      oldBlob: before?.oid ?? "",
      text: texts[at]![1],
      added: edits[at]!.flatMap(({ newStart, newEnd }) =>
        now
          .slice(newStart, newEnd)
          .map((text, index) => ({ line: newStart + index + 1, text, hash: hashOfLine(text) })),
      ),
      removed: edits[at]!.flatMap(({ oldStart, oldEnd, newStart, newEnd }) =>
        newStart === newEnd ? old.slice(oldStart, oldEnd) : [],
      ),
    };
  });
}
