// Reading timelines a page at a time, with the size of each snapshot's change.
import type { Repo } from "../../git/repo.js";
import { withScratch } from "../../git/scratch.js";
import { ObjectWriter } from "../../git/writer.js";
import type { Change } from "../files/diff.js";
import { countLines, type LineCount, type TreePair } from "../files/line-counts.js";
import { treesOf } from "../files/render.js";
import { namesOf, shownChanges, unshownChanges } from "../files/summary.js";
import type { Snapshot } from "../format/snapshot.js";

/** The commit at which each timeline goes on, by its ref. */
export type Cursor = Record<string, string>;

export interface Size extends LineCount {
  files: number;
}

export interface TimelineEntry extends Snapshot, Size {
  ref: string;
  /** The id of the prompt that began the agent's turn, if it was taken in one. */
  turn: string | null;
  agent: string | null;
  /** Set where the entry stands for a whole turn, for the edits that no turn made, or for a move of git's. */
  folded: "turn" | "outside" | "move" | null;
  takenBack: "whole" | "part" | null;
}

export interface TimelinePage {
  entries: TimelineEntry[];
  next: Cursor | null;
}

export const PAGE_SIZE = 60;

/** A larger change is measured in files alone, so that it does not hold up the page. */
const COUNTED_FILES = 500;

/** Measures many lists of changes at once. */
export function sizesOf(repo: Repo, lists: readonly Change[][]): Promise<Size[]> {
  return withScratch(repo, async (scratch) => {
    const writer = new ObjectWriter(scratch);
    const pairs: TreePair[] = [];
    for (const changes of lists) {
      const counted = changes.length <= COUNTED_FILES ? shownChanges(changes) : [];
      const [before, after] = await treesOf(writer, counted);
      pairs.push({ before, after });
    }
    await writer.flush();
    const differing = pairs.filter(({ before, after }) => before !== after);
    const linesOf = await countLines(scratch, differing);
    return lists.map((changes, at) => {
      const { renames, ...lines } = linesOf(pairs[at]!);
      return {
        ...lines,
        files: shownChanges(changes).length + namesOf(unshownChanges(changes)).length - renames,
      };
    });
  });
}
