// Asks the snapshots who wrote the lines of a commit that was made here.
import { lineEdits } from "../../git/line-edits.js";
import type { Repo } from "../../git/repo.js";
import type { SnapshotRecord } from "../../snapshots/format/snapshot.js";
import type { LineOrigins, Written } from "../../snapshots/timeline/line-origins.js";
import { parentOfSnapshot, readSnapshot } from "../../snapshots/timeline/timeline.js";
import { followLine, splitLines } from "../../text/edits.js";
import { runsOf } from "../../text/runs.js";
import { authorOf } from "../authors.js";
import { authorsOfLines } from "../blame.js";
import type { History } from "../history.js";
import { textOfBlob, type ChangedLines } from "./changed-lines.js";
import type { MadeHere } from "./made-here.js";
import { saysSomething } from "./matching.js";
import { OUTSIDE } from "./record.js";

/** A commit can hold lines that had been edited again by then. They are looked for in this many versions of the file. */
const VERSIONS_SEARCHED = 30;

export interface FileAuthors {
  /** By line: a turn, or `OUTSIDE`. */
  authors: Map<number, string>;
  removers: string[];
}

export interface SnapshotAuthors extends FileAuthors {
  /** The lines that no snapshot saw before the commit did. A squash may have brought them. */
  cameWithCommit: Set<number>;
}

interface SavedVersion {
  snapshot: SnapshotRecord;
  text: Buffer;
}

/** Newest first, back to one that is as the commit's parent has the file. */
async function versionsBefore(
  { timeline: { repo }, snapshot }: MadeHere,
  file: ChangedLines,
): Promise<SavedVersion[]> {
  const versions: SavedVersion[] = [];
  let hasDiffered = false;
  for (const oid of await repo.git.lines([
    "rev-list",
    `-n${VERSIONS_SEARCHED}`,
    snapshot.commit,
    "--",
    file.path,
  ])) {
    const record = await readSnapshot(repo, oid);
    const entry = await repo.objects.fileAt(record.tree, file.path);
    versions.push({ snapshot: record, text: await textOfBlob(repo, entry) });
    if (hasDiffered && (entry?.oid ?? "") === (file.renamedFrom === undefined ? file.oldBlob : "")) break;
    hasDiffered ||= (entry?.oid ?? "") !== file.oldBlob;
  }
  return versions;
}

async function removersOf(
  history: History,
  file: ChangedLines,
  versions: readonly SavedVersion[],
): Promise<string[]> {
  const { repo } = history;
  const removers = new Set<string>();
  const removed = new Set(file.removed.filter(saysSomething));
  const countIn = (text: Buffer): number =>
    splitLines(text.toString()).filter((line) => removed.has(line)).length;
  for (const { snapshot, text } of versions) {
    const interval = await history.intervalOf(snapshot.id);
    if (!interval) continue;
    const [was, is] = [
      await repo.objects.fileAt(interval.before.tree, file.path),
      await repo.objects.fileAt(snapshot.tree, file.path),
    ];
    const hasMoved = file.blob === "" ? !is : file.renamedFrom !== undefined && !was;
    const author = authorOf(interval, file.path);
    if (
      author.type === "turn" &&
      (hasMoved || (removed.size > 0 && countIn(await textOfBlob(repo, was)) > countIn(text)))
    )
      removers.add(author.turns[0]);
    // Whatever went before this was put back again.
    else if (author.type === "operation") break;
    if ((was?.oid ?? "") === file.oldBlob) break;
  }
  return [...removers];
}

export async function authorsFromSnapshots(
  history: History,
  origins: LineOrigins,
  made: MadeHere,
  file: ChangedLines,
): Promise<SnapshotAuthors> {
  const { repo, timeline } = history;
  const versions = await versionsBefore(made, file);
  const result: SnapshotAuthors = {
    authors: new Map(),
    removers: await removersOf(history, file, versions),
    cameWithCommit: new Set(),
  };
  const open = new Set(file.added);
  const edits =
    open.size > 0
      ? await lineEdits(
          repo,
          versions.map(({ text }) => [file.text, text]),
        )
      : [];
  for (const [at, { snapshot }] of open.size > 0 ? versions.entries() : []) {
    const same = [...open]
      .map((added) => ({ added, ...followLine(edits[at]!, added.line - 1) }))
      .filter(({ isChanged }) => !isChanged);
    // A brace of another version may be any brace.
    const found =
      edits[at]!.length === 0
        ? same
        : runsOf(same, ({ added, line }, index) => `${added.line - index} ${line - index}`)
            .filter((run) => run.some(({ added }) => saysSomething(added.text)))
            .flat();
    if (found.length === 0) continue;
    const written = await origins.find(
      { commit: snapshot.commit, path: file.path },
      found.map(({ line }) => line + 1),
    );
    for (const [index, { author, turn }] of (
      await authorsOfLines(history, timeline, written, undefined)
    ).entries()) {
      const { added } = found[index]!;
      open.delete(added);
      if (author === "agent" && turn) result.authors.set(added.line, turn);
      if (author === "outside") result.authors.set(added.line, OUTSIDE);
      if (await cameWithCommit(repo, written[index]!)) result.cameWithCommit.add(added.line);
    }
  }
  return result;
}

/** Whether HEAD moved between the snapshot that first held a line and the one before. */
export async function cameWithCommit(repo: Repo, { snapshot }: Written): Promise<boolean> {
  return snapshot !== undefined && snapshot.head !== (await parentOfSnapshot(repo, snapshot))?.head;
}
