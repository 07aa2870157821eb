// Lists our refs without trusting them. Git's own listing passes over a broken one.
import { join } from "node:path";
import { hashBytes } from "../../git/objects.js";
import { listRefs } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { filesBelow, readIfPresent } from "../../os/files.js";
import { isTimelineRef, KEEP_SUFFIX, MAIN_TIMELINE, parseSnapshot } from "../../snapshots/format/snapshot.js";
import { readableCommit } from "../../snapshots/timeline/stray-commits.js";
import { RECORD_REF } from "../../turns/authorship/record.js";

/** Holds a commit that a repair took off a timeline. */
export const RESCUED = "refs/checkpoint-rescued-";

export const timelineOf = (ref: string): string => ref.replace(new RegExp(`${KEEP_SUFFIX}$`), "");

const isOurs = (ref: string): boolean =>
  isTimelineRef(timelineOf(ref)) ||
  ref.startsWith("refs/checkpoint/") ||
  ref.startsWith(RESCUED) ||
  ref === RECORD_REF;

/** Maps each ref to its value, or to nothing if its file holds none. */
export async function ourRefs(repo: Repo): Promise<Map<string, string | undefined>> {
  const refs = new Map<string, string | undefined>(
    await listRefs(repo, "refs/checkpoint*", "refs/checkpoint/"),
  );
  const folder = join(repo.commonDir, "refs");
  const objectName = new RegExp(`^(?!0+$)[0-9a-f]{${hashBytes(repo.hash) * 2}}$`);
  for (const path of filesBelow(folder, (subfolder) => subfolder.startsWith("checkpoint"))) {
    const value = readIfPresent(join(folder, path))?.toString().trim();
    if (value === undefined || value.startsWith("ref: ") || path.endsWith(".lock")) continue;
    refs.set(`refs/${path}`, objectName.test(value) ? value : undefined);
  }
  // Another tool may have had the name first.
  const main = await readableCommit(repo, refs.get(MAIN_TIMELINE));
  if (main && !parseSnapshot(main) && !refs.has(MAIN_TIMELINE + KEEP_SUFFIX)) refs.delete(MAIN_TIMELINE);
  return new Map([...refs].filter(([ref]) => isOurs(ref)));
}
