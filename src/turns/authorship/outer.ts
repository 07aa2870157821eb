// An agent that was started above a repository, in a superproject or a folder of repositories, has its turns on the
// timeline up there.
import { dirname } from "node:path";
import { lineEdits } from "../../git/line-edits.js";
import { Mode } from "../../git/objects.js";
import { enclosingRoots, folderAround, gitFolderOf } from "../../git/places.js";
import { openRepo, type Repo } from "../../git/repo.js";
import { stateDirOf } from "../../git/side-file.js";
import { statIfPresent } from "../../os/files.js";
import { relativePath } from "../../os/platform.js";
import type { SnapshotRecord } from "../../snapshots/format/snapshot.js";
import { nestedEnvironment } from "../../snapshots/nested.js";
import { findTimeline } from "../../snapshots/timeline/timeline.js";
import { remembered } from "../../text/maps.js";
import { authorOf, type Interval } from "../authors.js";
import { History, PRESENT } from "../history.js";
import { textOfBlob } from "./changed-lines.js";

const known = new WeakMap<Repo["related"], Promise<History[]>>();

/** Those of the places around a repository, innermost first. They close with it. */
export function outerHistories(repo: Repo): Promise<History[]> {
  const read = async (root: string): Promise<History> => {
    const env = { ...repo.env, ...nestedEnvironment({ ...repo, root }, "") };
    return History.read(
      await findTimeline(await remembered(repo.related, root, () => openRepo({ cwd: root, env }))),
    );
  };
  return remembered(known, repo.related, async () => {
    const above = enclosingRoots(dirname(repo.root));
    const roots = [
      above.filter((root) => statIfPresent(stateDirOf(gitFolderOf(root)))),
      folderAround({ ...repo, root: above.at(-1) ?? repo.root }) ?? [],
    ].flat();
    // A linked worktree has only its own turns. And a place that cannot be read tells of none.
    const opened = await Promise.allSettled(repo.gitDir === repo.commonDir ? roots.map(read) : []);
    return opened.flatMap((one) => (one.status === "fulfilled" ? one.value : []));
  });
}

/** The intervals in which a snapshot of that second may have been taken, oldest first. */
function intervalsAround(history: History, second: number): Promise<Interval[]> {
  const positions = [PRESENT];
  for (const { position, time } of history.index.back()) {
    if (time < second) break;
    if (time > second) positions.length = 0;
    positions.unshift(position);
  }
  return history.intervalsAt(positions);
}

export interface OuterChange {
  history: History;
  interval: Interval;
  /** As the outer timeline names the file. */
  path: string;
  /** Whether a line was written in that interval. */
  hasWritten(line: number): boolean;
}

async function linesWritten(
  repo: Repo,
  ...blobs: (string | undefined)[]
): Promise<OuterChange["hasWritten"]> {
  const [before, after] = await Promise.all(
    blobs.map((oid) => textOfBlob(repo, oid === undefined ? undefined : { mode: Mode.file, oid })),
  );
  const [edits] = await lineEdits(repo, [[before!, after!]]);
  return (line) => edits!.some(({ newStart, newEnd }) => newStart < line && line <= newEnd);
}

/**
 * Where a timeline above saw a file become as `snapshot` has it. It is `unclear` if none did, and a turn was at work up
 * there.
 */
export async function outerChange(
  repo: Repo,
  snapshot: SnapshotRecord,
  path: string,
): Promise<OuterChange | "unclear" | undefined> {
  const histories = await outerHistories(repo);
  const blob = histories.length > 0 ? (await repo.objects.fileAt(snapshot.tree, path))?.oid : undefined;
  let found: OuterChange | "unclear" | undefined;
  for (const history of histories) {
    const outer = `${relativePath(history.repo.root, repo.root)}/${path}`;
    const blobAt = async (moment: Interval["after"]): Promise<string | null | undefined> => {
      const file = await (await history.viewAt(moment)).at(outer);
      return file.is === "saved" ? file.inTree : file.is === "absent" ? undefined : null;
    };
    let change: OuterChange | undefined;
    let isAtWork = false;
    for (const interval of await intervalsAround(history, Date.parse(snapshot.time) / 1000)) {
      const [before, after] = [await blobAt(interval.before), await blobAt(interval.after)];
      const isOthers = authorOf(interval, outer).type !== "outside";
      if (after === blob && before !== null && before !== blob)
        change ??= { history, interval, path: outer, hasWritten: await linesWritten(repo, before, blob) };
      isAtWork ||= isOthers && (before !== after || interval.after.id === null);
    }
    if (change && authorOf(change.interval, outer).type !== "outside") return change;
    found = found === "unclear" || (!change && isAtWork) ? "unclear" : (found ?? change);
  }
  return found;
}
