// Fits text into a number of characters, the most important parts first.
import { shorten } from "../../text/words.js";

export interface Part {
  text: string;
  /** Parts of a lower rank get their room first. Those of one rank share it. */
  rank: number;
  /** A shorter version, for a part that can do better than to lose its end. */
  within?(length: number): string;
}

const SEPARATOR = "\n\n";
/** A part that would be cut shorter than this says nothing, and is left out. */
const SMALLEST = 48;

function cut(text: string, length: number): string {
  if (text.length <= length) return text;
  const lineEnd = text.lastIndexOf("\n", length - 2);
  return lineEnd > length / 2 ? `${text.slice(0, lineEnd)}\n…` : shorten(text, length);
}

/**
 * Joins the parts, cut so that they and a final line break stay within `budget`. `pointer` is added if anything was
 * cut.
 */
export function fit(parts: readonly Part[], budget: number, pointer: string): string {
  const whole = parts.map(({ text }) => text).join(SEPARATOR);
  if (whole.length < budget) return whole;
  const ending = budget > pointer.length * 2.5 ? [pointer] : [];
  let room =
    budget - 1 + SEPARATOR.length - ending.reduce((sum, text) => sum + text.length + SEPARATOR.length, 0);
  const kept = new Map<Part, string>();
  for (const rank of [...new Set(parts.map((part) => part.rank))].sort((a, b) => a - b)) {
    const shortestFirst = parts
      .filter((part) => part.rank === rank)
      .sort((a, b) => a.text.length - b.text.length);
    shortestFirst.forEach((part, at) => {
      const share = Math.floor(room / (shortestFirst.length - at)) - SEPARATOR.length;
      if (share < Math.min(part.text.length, rank === 0 ? 2 : SMALLEST)) return;
      const text = (part.text.length > share ? part.within?.(share) : undefined) ?? cut(part.text, share);
      if (!text) return;
      kept.set(part, text);
      room -= text.length + SEPARATOR.length;
    });
  }
  return [...parts.flatMap((part) => kept.get(part) ?? []), ...ending].join(SEPARATOR);
}
