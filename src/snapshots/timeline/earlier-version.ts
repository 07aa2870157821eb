// Finds where to go back to for a file that a point no longer holds as it was.
import type { Repo } from "../../git/repo.js";
import type { SnapshotRecord } from "../format/snapshot.js";
import { matches } from "./search.js";
import { withBackupIfAny } from "../ignored/changes.js";
import { parentOf, walkBack } from "./timeline.js";

const SEARCHED_SNAPSHOTS = 1000;

/** The id of the point just before the latest change to a path, ignored or not, up to and including `last`. */
export function beforeLatestChange(
  repo: Repo,
  last: SnapshotRecord | undefined,
  path: string,
): Promise<string | undefined> {
  return withBackupIfAny(repo, async (backup) => {
    let searched = 0;
    for await (const record of walkBack(repo, last)) {
      if (await matches(repo, record, { paths: [path], backup }))
        return (await parentOf(repo, record))?.id ?? record.head?.slice(0, 12);
      if (++searched === SEARCHED_SNAPSHOTS) break;
    }
    return undefined;
  });
}
