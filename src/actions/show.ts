import { CheckpointError } from "../errors.js";
import { Mode } from "../git/objects.js";
import { coveredBy } from "../git/paths.js";
import { worktreePath } from "../git/repo.js";
import { entryAt } from "../git/trees.js";
import type { Skipped } from "../snapshots/details.js";
import { publicSnapshot, type Snapshot } from "../snapshots/format.js";
import { changesBetween, describeChange, stateBefore, type FileChange } from "../snapshots/history.js";
import { renderPatch, type PatchStyle } from "../snapshots/patch.js";
import { resolvePoint, type Point } from "../snapshots/points.js";
import { explainSkipped } from "../snapshots/skip-reasons.js";
import { exactFiles } from "../snapshots/state.js";
import { findTimeline } from "../snapshots/timeline.js";
import { inRepo, type Options } from "./context.js";

export interface ShowResult {
  /** Null when the point is an ordinary commit. */
  snapshot: Snapshot | null;
  commit: string;
  /** An agent's summary of the conversation, if it was compacted here. */
  summary: string | null;
  changes: FileChange[];
  skipped: Skipped[];
  patch: Buffer;
}

/** What a snapshot says, and what it changed. */
export function show(point: string, options: Options & PatchStyle = {}): Promise<ShowResult> {
  return inRepo(options, async (repo) => {
    const found = await resolvePoint(repo, await findTimeline(repo), point);
    const changes = await changesBetween(repo, await stateBefore(repo, found), found);
    return {
      snapshot: found.snapshot ? publicSnapshot(found.snapshot) : null,
      commit: found.commit,
      summary: found.details.summary ?? null,
      changes: changes.map(describeChange),
      skipped: found.details.skipped,
      patch: await renderPatch(repo, changes, options),
    };
  });
}

function noSuchFile(point: Point, path: string, isFolder: boolean): CheckpointError {
  const cover = coveredBy(path, new Set(point.details.skipped.map((entry) => entry.path)));
  const [why] = explainSkipped(point.details.skipped.filter((entry) => entry.path === cover));
  const message = why
    ? `${point.id} skipped ${why}`
    : isFolder
      ? `${path || "."} is a folder`
      : `${point.id} has no file ${path}`;
  return new CheckpointError(
    "unknown-path",
    message,
    `see which snapshots changed it with \`git checkpoint log -- <path>\``,
  );
}

/** One file's bytes at a point. A file that was clean comes as git stores it. */
export function readFile(point: string, typedPath: string, options: Options = {}): Promise<Buffer> {
  return inRepo(options, async (repo) => {
    const path = worktreePath(repo, typedPath);
    const found = await resolvePoint(repo, await findTimeline(repo), point);
    const entry =
      (await exactFiles(repo, found)).get(path) ?? (await entryAt(repo.objects, found.tree, path));
    if (!entry || entry.mode === Mode.tree || entry.mode === Mode.submodule)
      throw noSuchFile(found, path, entry !== undefined);
    return repo.objects.content(entry.oid);
  });
}
