// Finds passwords in the command lines of a text, wherever they stand: in a call, inside `sh -c`, or in a prompt.
import { COMMON_OPTION, PASSWORD_OPTIONS, type PasswordOption } from "./programs.js";
import { isLiteral, isRandom, type Match } from "./values.js";

/** How much of a command is read. It ends earlier at a line's end, or at the end of Markdown's code. */
const MAX_LENGTH = 1000;
const PROGRAM = new RegExp(
  `(?<![\\w.-])(?:${PASSWORD_OPTIONS.map(({ programs }) => programs).join("|")})(?=(?:\\.exe)? )`,
  "g",
);

interface Place {
  value: string;
  /** The word as it is written, and where that begins in the whole text. */
  text: string;
  start: number;
}

/** The words of the command that begins here. */
async function wordsAt(text: string, start: number): Promise<Place[]> {
  const { wordsOfFirstCommand } = await import("../text/shell.js");
  const [line = "", first = ""] = /^(\S*)(?:\\\r?\n|[^\n`])*/.exec(text.slice(start, start + MAX_LENGTH))!;
  // A command inside quotes ends with them.
  const quote = /["']/.exec(text[start - 1] ?? "")?.[0];
  const own = quote ? line.split(new RegExp(`(?<!\\\\)${quote}`))[0]! : line;
  // Where its first word keeps recurring, the later commands are read in their own turn.
  return wordsOfFirstCommand(own.split(first, 3).join(first)).map(({ value, text, pos }) => ({
    value,
    text,
    start: start + pos,
  }));
}

/** The part of a word after its first `skipped` characters, if that is a password. Quotes around the word stay. */
function rest({ value, text, start }: Place, skipped: number): Match | [] {
  const password = value.slice(skipped);
  if (!isLiteral(password)) return [];
  const at = text.lastIndexOf(password);
  const range = at === -1 ? [0, text.length] : [at, at + password.length];
  return { rule: "command-password", start: start + range[0]!, end: start + range[1]! };
}

function passwordsIn(
  words: readonly Place[],
  { after, option, isAttached, prefix }: PasswordOption,
): Match[] {
  const marked = words.findIndex(({ value }) => after?.test(value));
  if (after && marked === -1) return [];
  if (!option) return words.slice(marked + 1, marked + 2).flatMap((word) => rest(word, 0));
  return words.flatMap((word, at) => {
    const name = /^--[\w-]+=|^-\w(?=.)/.exec(word.value)?.[0] ?? "";
    const isSeparate = option.test(word.value);
    const [holder, skipped] = isSeparate ? [words[at + 1], 0] : [word, name.length];
    if (
      !holder ||
      (isSeparate ? isAttached || holder.value.startsWith("-") : !option.test(name.replace(/=$/, "")))
    )
      return [];
    const lead = prefix ? prefix.exec(holder.value.slice(skipped))?.[1] : "";
    return lead === undefined ? [] : rest(holder, skipped + lead.length);
  });
}

/** In "the --token flag", what follows the option is prose. */
const PROSE =
  /^(flag|option|arg(ument)?|param(eter)?|switch|is|was|to|for|and|or|in|on|with|when|if|as|but|does|will|should|can|instead)s?\W*$|^[A-Z_]+\W*$/;

export async function commandMatches(text: string): Promise<Match[]> {
  const matches: Match[] = [];
  for (const { 0: program, index } of text.matchAll(PROGRAM)) {
    if (!/ -|_auth|aws_/.test(text.slice(index, index + MAX_LENGTH))) continue;
    const words = await wordsAt(text, index);
    for (const known of PASSWORD_OPTIONS)
      if (new RegExp(`^(${known.programs})$`).test(program)) matches.push(...passwordsIn(words, known));
  }
  for (const { 0: option, index } of text.matchAll(COMMON_OPTION)) {
    const [, word] = await wordsAt(text, index);
    if (!word || option.startsWith("--no-") || /^-|^id=/.test(word.value) || PROSE.test(word.value)) continue;
    if (/pass/.test(option) || isRandom(word.value) || /^(?=.*\d)(?=.*[a-z]).{6}/i.test(word.value))
      matches.push(...[rest(word, 0)].flat());
  }
  return matches;
}
