import { worktreePath } from "../git/repo.js";
import { isAmong } from "../snapshots/files/databases.js";
import { changesBetween } from "../snapshots/files/diff.js";
import { renderPatch } from "../snapshots/files/render.js";
import { listChanges, shownChanges, type ChangedFiles } from "../snapshots/files/summary.js";
import { HunkIds, type ShownHunk } from "../snapshots/patch/hunk-ids.js";
import { splitPatch } from "../snapshots/patch/hunks.js";
import { noSnapshots, pointOf, resolvePoint } from "../snapshots/timeline/points.js";
import { previewAction, type Input } from "./action.js";
import { A_POINT, argument, flag, PATCH_STYLE, PATHS } from "./fields.js";

const FIELDS = {
  from: argument("from", `${A_POINT}. Default: the latest snapshot`),
  to: argument("to", "Another point. Default: the files now, untracked ones included"),
  paths: PATHS,
  ...PATCH_STYLE,
  withHunks: flag("Also list the hunks, with the ids that `rollback` takes", { place: "nowhere" }),
};

export type DiffOptions = Input<typeof FIELDS>;

export interface DiffResult extends ChangedFiles {
  from: string;
  /** Null for the files now. */
  to: string | null;

  patch: Buffer;
  hunks?: ShownHunk[];
}

/** Compares two points, or one with the files now. */
export const diff = previewAction(FIELDS, async (preview, input): Promise<DiffResult> => {
  const { repo } = preview;
  const paths = input.paths?.map((path) => worktreePath(repo, path));
  const timeline = await preview.timeline();
  if (input.from === undefined && !timeline.tip) throw noSnapshots();
  const from = await (input.from === undefined
    ? pointOf(repo, timeline.tip!)
    : resolvePoint(timeline, input.from));
  const to = input.to === undefined ? undefined : await resolvePoint(timeline, input.to);
  const changes = await changesBetween(
    repo,
    from,
    to ?? (await preview.filesNow()),
    (path) => !paths?.length || isAmong(path, paths),
  );
  return {
    from: from.id,
    to: to?.id ?? null,
    ...(await listChanges(repo, changes)),
    patch: await renderPatch(repo, shownChanges(changes), input),
    ...(input.withHunks && { hunks: await new HunkIds(timeline).show(await splitPatch(repo, changes)) }),
  };
});
