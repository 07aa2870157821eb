// Recognises the lines that one commit added among those of another, as pure functions. It goes by hashes, since the
// first commit may be gone.
import { newHash } from "../../git/objects.js";
import { linesInRanges } from "../../text/ranges.js";

export interface HashedLine {
  /** From 1. */
  line: number;
  hash: string;
}

export interface AddedLine extends HashedLine {
  text: string;
}

const HASH_LENGTH = 4;
/** Beyond this many differences, two lists of lines count as unrelated. */
const MOST_DIFFERENCES = 4000;

export const hashOfLine = (text: string): string =>
  newHash("sha1")
    .update(text.replace(/\r?\n$/, ""))
    .digest("base64url")
    .slice(0, HASH_LENGTH);

export const hashedLines = (ranges: string, hashes: string): HashedLine[] =>
  linesInRanges(ranges).map((line, at) => ({
    line,
    hash: hashes.slice(at * HASH_LENGTH, (at + 1) * HASH_LENGTH),
  }));

/** A line such as `}` could be anybody's. */
export const saysSomething = (text: string): boolean => /[\p{L}\p{N}]/u.test(text);

/**
 * Maps each line of `later` that is one of `earlier` to its number there. Lines that say nothing count only next to one
 * that does, or if the two lists are the same.
 */
export async function matchLines(
  earlier: readonly HashedLine[],
  later: readonly AddedLine[],
): Promise<Map<AddedLine, number>> {
  const { diffArrays } = await import("diff");
  const shared = <T extends HashedLine>(own: readonly T[], other: readonly HashedLine[]): T[] => {
    const hashes = new Set(other.map(({ hash }) => hash));
    return own.filter(({ hash }) => hashes.has(hash));
  };
  const [old, now] = [shared(earlier, later), shared(later, earlier)];
  const parts =
    diffArrays(
      old.map(({ hash }) => hash),
      now.map(({ hash }) => hash),
      { maxEditLength: MOST_DIFFERENCES },
    ) ?? [];
  const runs: [AddedLine, number][][] = [];
  let [from, to] = [0, 0];
  for (const { added, removed, value } of parts) {
    for (let at = 0; !added && !removed && at < value.length; at++) {
      const [line, { line: origin }, last] = [now[to + at]!, old[from + at]!, runs.at(-1)?.at(-1)];
      if (last?.[0].line === line.line - 1 && last[1] === origin - 1) runs.at(-1)!.push([line, origin]);
      else runs.push([[line, origin]]);
    }
    [from, to] = [from + (added ? 0 : value.length), to + (removed ? 0 : value.length)];
  }
  const isSame = earlier.length === later.length && runs.flat().length === later.length;
  return new Map(runs.filter((run) => isSame || run.some(([{ text }]) => saysSomething(text))).flat());
}

export interface Likeness {
  /** How many lines the earlier commit added, and those of the later one that match. */
  earlier: number;
  matched: readonly AddedLine[];
  /** The two have one author and date, as after an amend, a rebase or a cherry-pick. */
  hasSameStamp: boolean;
  /** The two have one author, the later quotes the earlier's subject, or a file ends up the same in both. */
  isRelated: boolean;
}

/** Two people can write the same few words by chance. */
const CONVINCING_CHARACTERS = 60;

/** Whether the later commit is a rewrite of the earlier, or a squash that holds it. */
export function isRewrite({ earlier, matched, hasSameStamp, isRelated }: Likeness): boolean {
  const characters = matched.reduce((sum, { text }) => sum + text.trim().length, 0);
  return (
    hasSameStamp || (matched.length * 2 >= earlier && (isRelated || characters >= CONVINCING_CHARACTERS))
  );
}
