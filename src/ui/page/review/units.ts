// What one key keeps or drops: the hunks of a file that lie close together, and are in the same state.
import type { ReviewFile } from "../../../actions/review/unreviewed.js";
import { nearbyEdits } from "../../../text/edits.js";
import { runsOf } from "../../../text/runs.js";
import type { HunkSource, ReviewHunk } from "../../../turns/review/one-diff.js";
import type { HunkState } from "../../../turns/review/reviewing.js";

export interface Unit {
  key: string;
  /** The index of its file. */
  file: number;
  hunks: ReviewHunk[];
  sources: HunkSource[];
  state: HunkState;
}

export const keyOfSource = ({ turn, key }: HunkSource): string => `${turn} ${key}`;

const STATES: HunkState[] = ["open", "kept", "committed", "dropped", "gone"];

/** `decided` has the states that the server has not confirmed yet. `split` has the hunks that stand alone. */
export function unitsOf(
  files: readonly ReviewFile[],
  decided: ReadonlyMap<string, HunkState>,
  split: ReadonlySet<string>,
): Unit[] {
  return files.flatMap(({ hunks: given }, file) => {
    const hunks = given.map((hunk) => {
      const sources = hunk.sources.map((source) => ({
        ...source,
        state: decided.get(keyOfSource(source)) ?? source.state,
      }));
      return {
        ...hunk,
        sources,
        key: keyOfSource(sources[0]!),
        state: STATES.find((state) => sources.some((source) => source.state === state))!,
      };
    });
    const groups = [
      ...hunks.filter(({ kind }) => kind !== "lines").map((hunk) => [hunk]),
      ...nearbyEdits(hunks.filter(({ kind }) => kind === "lines")).flatMap((group) =>
        runsOf(group, ({ key, state }) => (split.has(key) ? key : state)),
      ),
    ];
    return groups.map((group) => ({
      key: group[0]!.key,
      file,
      hunks: group,
      sources: group.flatMap(({ sources }) => sources),
      state: group[0]!.state,
    }));
  });
}

export const isOpen = ({ state }: Unit): boolean => state === "open";

/** The next one that is open, going round. */
export const nextOpen = (units: readonly Unit[], after: number): Unit | undefined =>
  [...units.slice(after + 1), ...units.slice(0, Math.max(0, after))].find(isOpen);
