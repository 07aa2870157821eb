// Finds where edited files are now, so that a patch can follow a file that has been renamed.
import { blobId, isRegular } from "../../git/objects.js";
import { ObjectWriter } from "../../git/writer.js";
import { Spellings } from "../capture/spellings.js";
import { diffViews } from "../files/diff.js";
import { findRenames } from "../files/render.js";
import { shownChanges } from "../files/summary.js";
import type { View } from "../files/view.js";
import type { Target } from "../rollback/target.js";
import type { Patch } from "./patch.js";

/**
 * Maps each path of `byPath` that git sees as renamed after `since` to its present one. That leaves out a file
 * that the changes make or delete, and one whose new path they change too.
 */
export async function renamedSince(
  { repo, now }: Target,
  byPath: ReadonlyMap<string, Patch>,
  since: View,
): Promise<Map<string, string>> {
  const spellings = new Spellings(repo);
  const gone = new Set<string>();
  for (const [path, changes] of byPath) {
    const areFiles = changes.every(({ before, after }) =>
      [before, after].every((file) => file.is === "saved" && isRegular(file.mode)),
    );
    if (areFiles && (await now.at(path)).is !== "saved" && !spellings.stat(path)?.isFile()) gone.add(path);
  }
  if (gone.size === 0) return new Map();
  // All empty files are alike, so one says nothing about where another went.
  const empty = blobId(repo.hash);
  const later = shownChanges(await diffViews(since, now)).filter(({ before }) => before?.oid !== empty);
  const renames = await findRenames(new ObjectWriter(repo), later);
  return new Map(
    [...renames].filter(([from, to]) => gone.has(from) && !byPath.has(to) && spellings.stat(to)?.isFile()),
  );
}
