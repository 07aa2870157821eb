// The diff of what a turn changed outside its own place.
import { join, parse } from "node:path";
import { messageOf } from "../../errors.js";
import { inPlace, savesOnlyNamed } from "../../git/places.js";
import { withRepo, type Repo } from "../../git/repo.js";
import { relativePath } from "../../os/platform.js";
import { blobOf } from "../../snapshots/files/bytes.js";
import { renderPatch, type PatchStyle, type ShownEntry } from "../../snapshots/files/render.js";
import { isIgnoredChange } from "../../snapshots/files/summary.js";
import type { FileState } from "../../snapshots/files/view.js";
import { inRounds, type Patch } from "../../snapshots/patch/patch.js";
import { findTimeline } from "../../snapshots/timeline/timeline.js";
import { elsewhereOf } from "../../turns/describe.js";
import { History, type Turn } from "../../turns/history.js";
import { stepOfTurn } from "../../turns/steps.js";
import { reasonToLeave } from "../take-back/parts.js";

/** Names each file by its whole path. Where only named files are saved, it shows those, though they count as ignored. */
async function renderFrom(repo: Repo, root: string, patch: Patch, style: PatchStyle): Promise<Buffer[]> {
  const entryOf = (path: string, side: FileState): ShownEntry | undefined =>
    side.is === "saved" ? { mode: side.mode, oid: side.oid, read: () => blobOf(path, side) } : undefined;
  const shown = patch.filter(
    (change) =>
      ![change.before.is, change.after.is].includes("unknown") &&
      (savesOnlyNamed(repo) || !isIgnoredChange(change)),
  );
  return Promise.all(
    inRounds(shown).map((changes) =>
      renderPatch(
        repo,
        changes.map(({ path, before, after }) => ({
          path: relativePath(parse(root).root, join(root, path)),
          before: entryOf(path, before),
          after: entryOf(path, after),
        })),
        style,
      ),
    ),
  );
}

/** `patch` has the step's changes in this place. Only a person may be given the result: an agent may have no right to read those files. */
export async function diffElsewhere(
  home: Repo,
  turn: Turn | undefined,
  patch: Patch,
  style: PatchStyle,
): Promise<Buffer> {
  const parts = savesOnlyNamed(home) ? await renderFrom(home, home.root, patch, style) : [];
  for (const place of turn ? elsewhereOf(turn) : []) {
    if (reasonToLeave(place) || place.isOwn) continue;
    const render = async (repo: Repo): Promise<Buffer[]> => {
      const history = await History.read(await findTimeline(repo));
      const there = await history.turn(turn!.id);
      return there
        ? renderFrom(repo, place.root, await history.patchOf(await stepOfTurn(history, there)), style)
        : [];
    };
    await inPlace(place, home.env, (surroundings) => withRepo(surroundings, render)).then(
      (diffs) => parts.push(...diffs),
      (error: unknown) => home.warn(`its changes in ${place.root} cannot be shown: ${messageOf(error)}`),
    );
  }
  return Buffer.concat(parts);
}
