// Finds where edited files are now, so that an edit can be taken out of a file that has been renamed.
import { objectId } from "../../git/hash.js";
import { isRegular } from "../../git/objects.js";
import type { ObjectWriter } from "../../git/writer.js";
import { coveredBy } from "../../os/paths.js";
import type { WorkingTree } from "../capture/capture.js";
import type { Spellings } from "../capture/spellings.js";
import { changesBetween } from "../timeline/search.js";
import { findRenames } from "../files/render.js";
import type { State } from "../files/state.js";
import { versionIn } from "./versions.js";

/**
 * Maps each path of `byPath` that git sees as renamed after `since` to its present one. That leaves out a file
 * that the changes made or deleted, and one whose new path they changed too.
 */
export async function renamedSince(
  writer: ObjectWriter,
  working: WorkingTree,
  spellings: Spellings,
  byPath: ReadonlyMap<string, readonly { before: State; after: State }[]>,
  since: State,
): Promise<Map<string, string>> {
  const { repo } = writer;
  const gone = new Set<string>();
  for (const [path, changes] of byPath) {
    if (await versionIn(repo, working, path)) continue;
    const states = changes.flatMap(({ before, after }) => [before, after]);
    const versions = await Promise.all(states.map((state) => versionIn(repo, state, path)));
    if (versions.every((version) => version && isRegular(version.mode)) && !spellings.stat(path)?.isFile())
      gone.add(path);
  }
  if (gone.size === 0) return new Map();
  await writer.flush();
  // All empty files are alike, so one says nothing about where another went.
  const empty = objectId(repo.hash, "blob", Buffer.alloc(0));
  const later = (await changesBetween(repo, since, working)).filter(({ before }) => before?.oid !== empty);
  const skipped = new Set(working.details.skipped.map(({ path }) => path));
  return new Map(
    [...(await findRenames(writer, later))].filter(
      ([from, to]) =>
        gone.has(from) && !byPath.has(to) && !coveredBy(to, skipped) && spellings.stat(to)?.isFile(),
    ),
  );
}
