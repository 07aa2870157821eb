import { worktreePath } from "../git/repo.js";
import { changesBetween, describeChange, type FileChange } from "../snapshots/history.js";
import { renderPatch, type PatchStyle } from "../snapshots/patch.js";
import { noSnapshots, pointOf, resolvePoint } from "../snapshots/points.js";
import { withPreview } from "../snapshots/recorder.js";
import { inRepo, type Options } from "./context.js";

export interface DiffOptions extends Options, PatchStyle {
  /** Default: the latest snapshot. */
  from?: string | undefined;
  /** Default: the files now, untracked ones included. */
  to?: string | undefined;
  paths?: readonly string[] | undefined;
}

export interface DiffResult {
  from: string;
  /** Null for the files now. */
  to: string | null;
  changes: FileChange[];
  patch: Buffer;
}

/** Compares two points, or one with the files now. */
export function diff(options: DiffOptions = {}): Promise<DiffResult> {
  return inRepo(options, (real) =>
    withPreview(real, async (preview) => {
      const { repo } = preview;
      const paths = options.paths?.map((path) => worktreePath(repo, path));
      const timeline = await preview.timeline();
      if (options.from === undefined && !timeline.tip) throw noSnapshots();
      const from = await (options.from === undefined
        ? pointOf(repo, timeline.tip!)
        : resolvePoint(repo, timeline, options.from));
      const to = options.to === undefined ? undefined : await resolvePoint(repo, timeline, options.to);
      const changes = await changesBetween(repo, from, to ?? (await preview.captureReadable()), paths);
      return {
        from: from.id,
        to: to?.id ?? null,
        changes: changes.map(describeChange),
        patch: await renderPatch(repo, changes, options),
      };
    }),
  );
}
