export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

export function firstLine(text: string): string {
  return /^.*/.exec(text.trim())![0].trim();
}

export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

/** The first few items, and how many more there are. */
export function some(items: readonly string[], limit = 5): string {
  return items.slice(0, limit).join(", ") + (items.length > limit ? ` and ${items.length - limit} more` : "");
}

const CONTROLS = /[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069]/gu;

function spell(char: string): string {
  const code = char.charCodeAt(0);
  const isByte = code <= 0xff || (code >= 0xdc80 && code <= 0xdcff);
  return (
    { "\n": "\\n", "\t": "\\t", "\r": "\\r" }[char] ??
    (isByte ? `\\x${(code & 0xff).toString(16).padStart(2, "0")}` : `\\u${code.toString(16)}`)
  );
}

/** Makes text safe to print: spells out whatever could steer a terminal, but keeps lines and tabs. */
export function inert(text: string): string {
  return text.replace(CONTROLS, (char) => (char === "\n" || char === "\t" ? char : spell(char)));
}

/** Like `inert`, for text that has to stay on one line, such as a file name. */
export function inertLine(text: string): string {
  return text.replace(CONTROLS, spell);
}

/** Quotes one word of a command that the user is meant to paste into a shell. */
export function shellWord(word: string): string {
  return /^[\p{L}\p{N}_@%+=:,./-]+$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** The known word that `text` is, whatever its case and punctuation; or else `text`. */
export function spelled(known: readonly string[], text: string): string {
  const letters = (word: string): string => word.normalize("NFKC").toLowerCase().replace(/\W/g, "");
  return known.find((word) => letters(word) === letters(text)) ?? text;
}

export function describeSize(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${(bytes / 1024 ** power).toFixed(power > 0 ? 1 : 0)} ${["bytes", "KiB", "MiB", "GiB"][power]}`;
}

/** Anybody's text, set off as a block. */
export const indented = (text: string): string => inert(text).replace(/^(?=.)/gm, "    ");
