// An imported copy of `_index.md` as a point. Its commit holds that one file at the top, and says nothing of any other.
import { CheckpointError } from "../errors.js";
import type { Commit } from "../git/objects.js";
import type { Repo } from "../git/repo.js";
import { parseMessage } from "../git/trailers.js";
import { noDetails } from "../snapshots/format/details.js";
import type { Recorder } from "../snapshots/recorder.js";
import { resolvePoint, type Point } from "../snapshots/timeline/points.js";
import { parseTime } from "../text/time.js";
import { importRef } from "./import-copies.js";
import { stateFolder } from "./layout.js";
import { STATE_HOME } from "./session.js";

export interface NotesPoint extends Point {
  /** Set for an imported copy: the index that it is a copy of, the file that it came from, and its ISO time. */
  copy?: { index: string; file: string; time: string };
}

function fileOf(commit: Commit | undefined): string | undefined {
  const { Kind: kind, File: file } = parseMessage(commit?.message ?? "").trailers;
  return kind === "import" ? file : undefined;
}

/** The copy with this file name, or the latest one that is as old as this time. */
async function findCopy(repo: Repo, state: string, text: string): Promise<Commit | undefined> {
  const copies: Commit[] = [];
  for (let name: string | undefined = importRef(state); name;) {
    const commit: Commit | undefined = await repo.objects.commit(name);
    if (commit) copies.push(commit);
    name = commit?.parents[0];
  }
  const time = parseTime(text, Date.now());
  return copies
    .sort((a, b) => b.time - a.time)
    .find((copy) =>
      time === undefined ? `/${fileOf(copy)}`.endsWith(`/${text}`) : copy.time * 1000 <= time,
    );
}

/** As `resolvePoint`, but it also reaches imported copies: by commit, by file name, or by a time before all snapshots. */
export async function resolveNotesPoint(recorder: Recorder, text: string): Promise<NotesPoint> {
  const { repo, writer } = recorder;
  const state = (): string => stateFolder(repo) ?? STATE_HOME;
  let commit: Commit | undefined;
  try {
    const point = await resolvePoint(await recorder.timeline(), text);
    commit = point.snapshot ? undefined : await repo.objects.commit(point.commit);
    if (fileOf(commit) === undefined) return point;
  } catch (error) {
    if (error instanceof CheckpointError && error.code === "unknown-point")
      commit = await findCopy(repo, state(), text);
    if (!commit) throw error;
  }
  const { oid, tree: own, time } = commit!;
  const index = `${state()}/_index.md`;
  const withIndex = new Map([[index, await repo.objects.fileAt(own, "_index.md")]]);
  const tree = await writer.editTree(undefined, withIndex);
  await writer.flush();
  const copy = { index, file: fileOf(commit)!, time: new Date(time * 1000).toISOString() };
  return {
    id: oid,
    commit: oid,
    snapshot: undefined,
    tree,
    details: noDetails(),
    head: null,
    branch: null,
    copy,
  };
}
