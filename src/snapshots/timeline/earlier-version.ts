// Finds where to go back to for a file that a point no longer holds as it was.
import type { Repo } from "../../git/repo.js";
import { viewOf } from "../files/view.js";
import type { SnapshotRecord } from "../format/snapshot.js";
import { matches } from "./search.js";
import { skimBack } from "./skim.js";
import { parentOfSnapshot, walkBack } from "./timeline.js";

/** The id of the point just before the latest change to a path, ignored or not, up to and including `last`. */
export async function beforeLatestChange(
  repo: Repo,
  last: SnapshotRecord | undefined,
  path: string,
): Promise<string | undefined> {
  for await (const record of walkBack(repo, last))
    if (await matches(repo, record, { paths: [path] }))
      return (await parentOfSnapshot(repo, record))?.id ?? record.head?.slice(0, 12);
  return undefined;
}

/** For a file that `last` passed over: the latest snapshot from when it was still saved, if it ever was. */
export async function lastCopyOf(
  repo: Repo,
  last: SnapshotRecord,
  path: string,
): Promise<SnapshotRecord | undefined> {
  let details: string | undefined;
  for await (const record of skimBack(repo, last.commit)) {
    // The details say what was passed over.
    if (details !== undefined && record.details === details) continue;
    details = record.details;
    const file = await (await viewOf(repo, record)).at(path);
    if (file.is !== "unknown" || file.reason === "built") return file.is === "saved" ? record : undefined;
  }
  return undefined;
}
