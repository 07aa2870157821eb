// What counts as a secret in a text. Masking hides these, and a push or a gate stops at them.
import { commandMatches } from "./commands.js";
import { patternMatches } from "./patterns.js";
import { isRandom, type Match } from "./values.js";

/** Every key that only the libraries know has a long word in it that is no word of a language, and no commit's hash. */
const mayHoldKey = (text: string): boolean =>
  (text.match(/[a-zA-Z\d]{16,}/g) ?? []).some(
    (word) => (isRandom(word) || /\d/.test(word)) && !/^([\da-f]{40}|[\da-f]{64})$/.test(word),
  );

/**
 * In the order of the text, and none overlaps another. `file` is the text's name, if it is a file. Any other text is
 * read in a hook, which loads the libraries only where they may find more.
 */
export async function secretsInText(text: string, file?: string): Promise<Match[]> {
  const own = [...patternMatches(text), ...(await commandMatches(text))];
  const known =
    file !== undefined || mayHoldKey(text)
      ? await (await import("./libraries.js")).libraryMatches(text, file ?? "text")
      : [];
  const joined: Match[] = [];
  for (const match of [...known, ...own].sort((a, b) => a.start - b.start)) {
    const last = joined.at(-1);
    if (last && match.start < last.end) last.end = Math.max(last.end, match.end);
    else joined.push(match);
  }
  return joined;
}
