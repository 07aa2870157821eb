// Takes back some hunks of a step, or lists them for the user to choose from.
import { CheckpointError } from "../../errors.js";
import type { Repo } from "../../git/repo.js";
import { pathsOf } from "../../os/paths.js";
import type { WorkingTree } from "../../snapshots/capture/capture.js";
import { unknownHunk, type HunkIds, type ShownHunk } from "../../snapshots/patch/hunk-ids.js";
import { patchBetween, type HunkTest, type SplitChange } from "../../snapshots/patch/hunks.js";
import type { TurnHunks } from "../standing.js";
import { planWithout, type TakeBack, type TakeBackOptions, type UndoPlan } from "./plan.js";

export interface HunkRequest {
  /** By their ids. */
  hunks?: readonly string[] | undefined;
  /** Only lists the hunks that could be chosen. */
  listsHunks?: boolean | undefined;
}

export const isByHunk = ({ hunks, listsHunks }: HunkRequest): boolean => Boolean(hunks ?? listsHunks);

export interface HunkChoice {
  /** As they were given. */
  ids: readonly string[];
  /** The keys of the chosen hunks. */
  keys: string[];
  isChosen: HunkTest;
  /** Set for a listing. */
  offered: ShownHunk[] | undefined;
}

/** `isOpen` picks the hunks that can be chosen. `what` names their source in an error. */
export async function chooseHunks(
  ids: HunkIds,
  files: readonly SplitChange[],
  isOpen: HunkTest,
  { hunks = [], listsHunks }: HunkRequest,
  what: string,
  elsewhere?: HunkIds,
): Promise<HunkChoice> {
  const named = await ids.find(files, hunks, elsewhere);
  const open = new Set(files.flatMap((file) => file.hunks.filter((hunk) => isOpen(hunk, file))));
  const missing = hunks.find((id) => !named.has(id));
  if (missing !== undefined) throw unknownHunk(missing, what);
  const gone = hunks.find((id) => !named.get(id)!.some((hunk) => open.has(hunk)));
  if (gone !== undefined)
    throw new CheckpointError(
      "already-gone",
      `nothing was changed, because hunk ${gone} has been taken back already`,
      "leave it out, or put it in again with `git checkpoint pick <point> --hunk <id>`",
    );
  const chosen = new Set([...named.values()].flat().filter((hunk) => open.has(hunk)));
  return {
    ids: hunks,
    keys: [...chosen].map(({ key }) => key),
    isChosen: (hunk) => chosen.has(hunk),
    offered: listsHunks ? await ids.show(files, isOpen) : undefined,
  };
}

export interface HunkPlan extends UndoPlan {
  choice?: HunkChoice;
}

/** Whoever names a hunk means it, so it goes even if its author is uncertain. */
export async function planWithoutHunks(
  repo: Repo,
  working: WorkingTree,
  { files, isLeft }: TurnHunks,
  choice: HunkChoice,
  options: TakeBackOptions,
): Promise<TakeBack & { plan: HunkPlan }> {
  const patch = patchBetween(
    files,
    (hunk, file) => isLeft(hunk, file) && !choice.isChosen(hunk, file),
    isLeft,
  );
  const plan = await planWithout(repo, working, patch, {
    ...options,
    uncertain: true,
    paths: pathsOf(patch),
  });
  return { patch, plan: { ...plan, scope: ["code", "paths", "hunks"], choice } };
}
