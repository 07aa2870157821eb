// Finds the hunks that no commit needs any more, because their lines were edited again and then committed.
import { lineEdits } from "../../git/line-edits.js";
import { isRegular, sameEntry } from "../../git/objects.js";
import { bytesOf } from "../../snapshots/files/bytes.js";
import type { Version, View } from "../../snapshots/files/view.js";
import type { Hunk, SplitChange } from "../../snapshots/patch/hunks.js";
import { laterIn, presenceIn, withLf, type Later } from "../../snapshots/patch/presence.js";
import { composeEdits, touches } from "../../text/edits.js";
import type { History } from "../history.js";

/** The versions that a file has had since a change, and has now. */
async function laterVersions(
  { repo, index, timeline }: History,
  { path, since }: SplitChange,
  now: View,
  inHead: Version,
): Promise<Buffer[]> {
  const start = index.find(since)?.commit;
  const commits = await repo.git.lines([
    "rev-list",
    timeline.tip!.commit,
    ...(start ? [`^${start}`] : []),
    "--",
    path,
  ]);
  const trees = [now.state.tree, ...(await repo.objects.commits(commits)).map(({ tree }) => tree)];
  const entries = await Promise.all(trees.map((tree) => repo.objects.fileAt(tree, path)));
  const ids = new Set(entries.flatMap((entry) => (entry && isRegular(entry.mode) ? entry.oid : [])));
  return Promise.all([...ids].map((oid) => bytesOf(path, { ...inHead, oid })));
}

/** The hunks whose place is in HEAD as one of the file's later versions had it. */
async function overtakenLines(
  history: History,
  file: SplitChange,
  hunks: readonly Hunk[],
  inHead: Version,
  now: View,
): Promise<Hunk[]> {
  const [after, head] = [withLf(file.texts![1]), withLf(await bytesOf(file.path, inHead))];
  const versions = (await laterVersions(history, file, now, inHead)).map(withLf);
  const edits = await lineEdits(
    history.repo,
    versions.flatMap(
      (version) =>
        [
          [after, version],
          [version, head],
        ] as const,
    ),
  );
  return hunks.filter((hunk) =>
    versions.some((_, at) => {
      const place = composeEdits(
        [{ ...hunk, sources: [hunk] }],
        edits[2 * at]!.map((edit) => ({ ...edit, sources: [] })),
      ).find(({ sources }) => sources.length > 0)!;
      return !edits[2 * at + 1]!.some((edit) => touches(edit, place.newStart, place.newEnd));
    }),
  );
}

/** Only a file that has been committed since its change can have any. `head` is HEAD's view. */
export async function overtakenHunks(
  history: History,
  files: readonly SplitChange[],
  head: View,
  now: View,
): Promise<Set<Hunk>> {
  const later: Later[] = [];
  for (const file of files) {
    const { from } = file.changes[0]!;
    for (const path of new Set([file.path, file.oldPath]))
      if (!sameEntry(await from.committed(path), await head.committed(path)) && later.at(-1)?.file !== file)
        later.push(await laterIn(file, head));
  }
  const overtaken: Hunk[] = [];
  for (const [at, found] of (await presenceIn(history.repo, later)).entries()) {
    const { file, atPath } = later[at]!;
    const changed = file.hunks.filter((hunk) => found.get(hunk) === "changed");
    const lines = atPath.is === "saved" ? changed.filter(({ kind }) => kind === "lines") : [];
    overtaken.push(
      ...changed.filter((hunk) => !lines.includes(hunk)),
      ...(lines.length > 0 ? await overtakenLines(history, file, lines, atPath as Version, now) : []),
    );
  }
  return new Set(overtaken);
}
