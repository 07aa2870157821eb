// The files of one or several turns as the page shows them. Changes that follow one another become one.
import { byPath } from "../../os/paths.js";
import type { HunkIds } from "../../snapshots/patch/hunk-ids.js";
import { linesIn, type Hunk, type SplitChange } from "../../snapshots/patch/hunks.js";
import { composeEdits, type Composed, type Edit } from "../../text/edits.js";
import type { HunkState, TurnUnderReview } from "./reviewing.js";

/** A hunk of one turn. */
export interface HunkSource {
  turn: string;
  /** As `--hunk` takes it. */
  id: string;
  key: string;
  state: HunkState;
  isChanged: boolean;
}

export interface ReviewHunk extends Composed<HunkSource> {
  kind: Hunk["kind"];
}

export interface JoinedChange extends Pick<SplitChange, "path" | "oldPath" | "before" | "after" | "texts"> {
  isUncertain: boolean;
  hunks: ReviewHunk[];
  /** Those that later ones have reversed, so that nothing shows of them. */
  reversed: HunkSource[];
}

const hasRange = ({ kind }: ReviewHunk): boolean => kind === "lines" || kind === "whole";

async function byItself(
  ids: HunkIds,
  { turn, states, changed }: TurnUnderReview,
  file: SplitChange,
): Promise<JoinedChange> {
  const { path, oldPath, before, after, texts } = file;
  const [oldEnd = 0, newEnd = 0] = texts?.map((text) => linesIn(text).length) ?? [];
  const hunks: ReviewHunk[] = [];
  for (const hunk of file.hunks) {
    const { key, ...edit } = hunk;
    const source = {
      turn: turn.id,
      id: await ids.idOf(file, [hunk]),
      key,
      state: states.get(hunk)!,
      isChanged: changed.has(hunk),
    };
    hunks.push({ ...edit, ...(hunk.kind === "whole" && { oldEnd, newEnd }), sources: [source] });
  }
  return {
    path,
    oldPath,
    before,
    after,
    texts,
    isUncertain: Boolean(file.changes[0]!.isUncertain),
    hunks,
    reversed: [],
  };
}

function joinedTo(first: JoinedChange, second: JoinedChange): JoinedChange | undefined {
  if (
    !first.texts ||
    !second.texts ||
    !first.texts[1].equals(second.texts[0]) ||
    first.after.is !== second.before.is
  )
    return undefined;
  if (first.isUncertain || second.isUncertain) return undefined;
  const texts: [Buffer, Buffer] = [first.texts[0], second.texts[1]];
  const [old, now] = texts.map(linesIn) as [string[], string[]];
  const all = [...first.hunks, ...second.hunks];
  const isWhole = all.some(({ kind }) => kind === "whole");
  const edits = isWhole
    ? [
        {
          oldStart: 0,
          oldEnd: old.length,
          newStart: 0,
          newEnd: now.length,
          sources: all.filter(hasRange).flatMap(({ sources }) => sources),
        },
      ]
    : composeEdits(first.hunks.filter(hasRange), second.hunks.filter(hasRange));
  const shows = (edit: Edit): boolean =>
    first.before.is !== second.after.is ||
    old.slice(edit.oldStart, edit.oldEnd).join("") !== now.slice(edit.newStart, edit.newEnd).join("");
  return {
    ...second,
    oldPath: first.oldPath,
    before: first.before,
    texts,
    hunks: [
      ...all.filter((hunk) => !hasRange(hunk)),
      ...edits.filter(shows).map((edit): ReviewHunk => ({ ...edit, kind: isWhole ? "whole" : "lines" })),
    ],
    reversed: [...first.reversed, ...edits.flatMap((edit) => (shows(edit) ? [] : edit.sources))],
  };
}

/** `turns` are oldest first. The result is sorted by path. */
export async function asOneDiff(ids: HunkIds, turns: readonly TurnUnderReview[]): Promise<JoinedChange[]> {
  const changes: JoinedChange[] = [];
  const latest = new Map<string, number>();
  for (const turn of turns)
    for (const file of turn.files) {
      const change = await byItself(ids, turn, file);
      const at = latest.get(file.oldPath);
      const joined = at === undefined ? undefined : joinedTo(changes[at]!, change);
      if (joined) changes[at!] = joined;
      else changes.push(change);
      latest.delete(file.oldPath);
      latest.set(file.path, joined ? at! : changes.length - 1);
    }
  return changes.sort(byPath);
}
