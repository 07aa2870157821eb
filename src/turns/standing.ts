// How much of a turn is still in the files, after all that operations have taken out and put in.
import { pathsOf } from "../os/paths.js";
import { isListed } from "../snapshots/files/summary.js";
import { filesElsewhere } from "../snapshots/format/activity.js";
import { describeHunks, groupsOf } from "../snapshots/patch/hunk-text.js";
import {
  patchBetween,
  splitPatch,
  type Hunk,
  type HunkTest,
  type SplitChange,
} from "../snapshots/patch/hunks.js";
import { laterIn, presenceIn, type Later } from "../snapshots/patch/presence.js";
import { elsewhereOf } from "./describe.js";
import type { History, Turn } from "./history.js";
import { Undone } from "./undo/undone.js";

/** What is left of a turn, as hunks. Files that were taken back whole are not among them. */
export interface TurnHunks {
  files: SplitChange[];
  /** False for a hunk that was taken back by itself. */
  isLeft: HunkTest;
}

export interface TakenBackParts {
  isWhole: boolean;
  /** The files of which no change is left. */
  paths: string[];
  /** A line for each hunk that is gone from the other files. */
  hunks: string[];
}

export class Standing {
  readonly undone: Undone;

  /** `history` is this worktree's. */
  constructor(readonly history: History) {
    this.undone = new Undone(history, true);
  }

  /** `source` is the history that has the turn. */
  async hunksOf(turn: Turn, source: History = this.history): Promise<TurnHunks> {
    const { history, undone } = this;
    const files = await splitPatch(history.repo, await source.patchOf(await undone.restOf(turn)));
    const gone = new Set<Hunk>();
    for (const { position, result } of undone.otherHunks) {
      const safety = await history.intervalAt(position);
      const touched = pathsOf((await history.viewAt(safety?.before ?? result)).state.details.touched);
      const later: Later[] = [];
      for (const file of files.filter(
        ({ path }) => touched.includes(path) && !undone.isBehindReturn(position, path),
      ))
        if ((history.positionOf(file.since) ?? -Infinity) < position)
          later.push(await laterIn(file, await history.viewAt(result)));
      for (const found of await presenceIn(history.repo, later))
        for (const [hunk, presence] of found) if (presence === "absent") gone.add(hunk);
    }
    const isNamed = undone.hasHunk({ turn: turn.id });
    return { files, isLeft: (hunk, file) => !gone.has(hunk) && isNamed(hunk, file) };
  }

  /** Nothing if all of the turn is left. */
  async takenBack(turn: Turn): Promise<TakenBackParts | undefined> {
    const { history, undone } = this;
    const rest = await undone.restOf(turn);
    const start = history.positionOf(turn.first.id)!;
    if (!undone.hasOperationAfter(start)) return undefined;
    const all = (await history.changesOf(turn)).filter(isListed);
    if (all.length === 0)
      return filesElsewhere(elsewhereOf(turn)).length > 0 && undone.names(turn)
        ? { isWhole: true, paths: [], hunks: [] }
        : undefined;
    const isSplit =
      undone.hasSplit({ turn: turn.id }) || undone.otherHunks.some(({ position }) => position > start);
    const { files = [], isLeft } = isSplit ? await this.hunksOf(turn) : { isLeft: () => true };
    const left = new Set(
      pathsOf(isSplit ? patchBetween(files, () => false, isLeft) : await history.patchOf(rest)),
    );
    const paths = [...new Set(pathsOf(all))].filter((path) => !left.has(path));
    const hunks = files
      .filter(({ path }) => left.has(path))
      .flatMap((file) =>
        groupsOf(file)
          .map((group) => group.filter((hunk) => !isLeft(hunk, file)))
          .flatMap((gone) => (gone.length > 0 ? describeHunks(file, gone) : [])),
      );
    if (paths.length + hunks.length === 0) return undefined;
    return { isWhole: !all.some(({ path }) => left.has(path)), paths, hunks };
  }
}
