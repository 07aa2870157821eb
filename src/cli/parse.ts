// cac matches the command line against the table, but it would alter values: `007` becomes 7, and one that
// starts with a dash is refused. So each value is swapped for a token before cac sees it, and back after.
import { cac } from "cac";
import { messageOf, usageError, type CheckpointError } from "../errors.js";
import { likelyMeant } from "../text/nearest.js";
import type { CommandSpec, Flag } from "./command.js";
import { COMMANDS, GLOBAL_FLAGS } from "./table/index.js";

export interface Parsed {
  /** Missing when no command was named. */
  command: CommandSpec | undefined;
  args: string[];
  rest: string[];
  /** By long name. A flag without a value has an empty list. */
  flags: Map<string, string[]>;
}

export const spellingsOf = (flag: Flag): string[] => flag.usage.replace(/ <.*/, "").split(", ");
export const takesValue = (flag: Flag): boolean => flag.usage.includes("<");
export const camelCase = (name: string): string =>
  name.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
export const longName = (flag: Flag): string => spellingsOf(flag).at(-1)!.replace(/^-+/, "");

export const DEFAULT_COMMAND = COMMANDS.find((command) => command.name === "save")!;

export function usageOf({ name, args, flags, rest }: CommandSpec): string {
  return ["git checkpoint", name, args, flags?.length && "[options]", rest && `[-- ${rest}]`]
    .filter(Boolean)
    .join(" ");
}

export function commandNamed(words: readonly string[]): CommandSpec {
  const command = COMMANDS.find(({ name }) => name === words[0] || name === words.slice(0, 2).join(" "));
  if (command) return command;
  const family = COMMANDS.map(({ name }) => name).filter((name) => name.startsWith(`${words[0]} `));
  if (family.length > 0)
    throw usageError(`"${words[0]}" needs one of its subcommands`, `use one of: ${family.join(", ")}`);
  const meant = likelyMeant(
    words[0]!,
    COMMANDS.map(({ name }) => name),
  );
  const hint = meant
    ? `did you mean \`git checkpoint ${meant}\`?`
    : "see the commands with `git checkpoint -h`; a message goes after -m";
  throw usageError(`"${words[0]}" is not a command`, hint);
}

function unknownFlag(spelling: string, command: CommandSpec, flags: readonly Flag[]): CheckpointError {
  const meant = spelling.length > 2 ? likelyMeant(spelling, flags.flatMap(spellingsOf)) : undefined;
  return usageError(
    `${command.name} has no option ${spelling}`,
    meant ? `did you mean ${meant}?` : `see \`git checkpoint ${command.name} -h\``,
  );
}

/** Splits `--name=value` and `-n5`; `-5` is short for `-n5`, as in git. */
function splitFlag(word: string): [spelling: string, attached: string | undefined] {
  if (/^-\d+$/.test(word)) return ["-n", word.slice(1)];
  const end = word.startsWith("--") ? word.indexOf("=") : 2;
  return end === -1 || (end === word.length && !word.startsWith("--"))
    ? [word, undefined]
    : [word.slice(0, end), word.slice(word.startsWith("--") ? end + 1 : end)];
}

interface Words {
  command: CommandSpec | undefined;
  positionals: string[];
  given: [flag: Flag, value: string | undefined][];
  rest: string[];
}

function readWords(argv: readonly string[]): Words {
  const words: Words = { command: undefined, positionals: [], given: [], rest: [] };
  const queue = [...argv];
  for (let word = queue.shift(); word !== undefined; word = queue.shift()) {
    if (word === "--") words.rest = queue.splice(0);
    else if (word.startsWith("-") && word !== "-") {
      const command = words.command ?? DEFAULT_COMMAND;
      const flags = [...(command.flags ?? []), ...GLOBAL_FLAGS];
      const [spelling, attached] = splitFlag(word);
      const flag = flags.find((candidate) => spellingsOf(candidate).includes(spelling));
      if (!flag) throw unknownFlag(spelling, command, flags);
      const value = takesValue(flag) ? (attached ?? queue.shift()) : attached;
      if (takesValue(flag) !== (value !== undefined)) {
        throw usageError(
          `${spelling} ${takesValue(flag) ? "needs a value" : "takes no value"}`,
          `write it as ${flag.usage}`,
        );
      }
      words.given.push([flag, value]);
    } else if (words.command)
      words.positionals.push(word, ...(words.command.verbatim ? queue.splice(0) : []));
    else {
      const asksHelp = word === "help";
      if (asksHelp) words.given.push([GLOBAL_FLAGS.find((flag) => longName(flag) === "help")!, undefined]);
      else words.command = commandNamed([word, ...queue]);
      if (words.command?.name.includes(" ")) queue.shift();
    }
  }
  return words;
}

export function parse(argv: readonly string[]): Parsed {
  const { command: named, positionals, given, rest } = readWords(argv);
  const command = named ?? DEFAULT_COMMAND;
  const typed: string[] = [];
  const hide = (value: string): string => `@${typed.push(value) - 1}@`;
  const reveal = (text: string): string => text.replace(/@(\d+)@/g, (_, at: string) => typed[Number(at)]!);

  const cli = cac("git checkpoint");
  const known = [...(command.flags ?? []), ...GLOBAL_FLAGS];
  const entry = cli.command(command.args ?? "", command.summary).action(() => {});
  for (const flag of known) entry.option(flag.usage, flag.summary);
  // Positionals go first, where no flag can swallow them.
  const flagWords = given.flatMap(([flag, value]) => [
    spellingsOf(flag).at(-1)!,
    ...(value === undefined ? [] : [hide(value)]),
  ]);
  const { args, options } = cli.parse(["", "", ...positionals.map(hide), ...flagWords], { run: false });

  const flags = new Map<string, string[]>();
  for (const [flag] of given) {
    const name = longName(flag);
    const values = takesValue(flag) ? [options[camelCase(name)] as string].flat().map(reveal) : [];
    if (values.length > 1 && !flag.repeatable)
      throw usageError(`--${name} was given more than once`, "give it once");
    flags.set(name, values);
  }
  const usage = `usage: ${usageOf(command)}`;
  try {
    if (!flags.has("help") && !flags.has("version")) cli.runMatchedCommand();
  } catch (error) {
    const problem = /^missing/.test(messageOf(error))
      ? `${command.name} needs ${command.args}`
      : reveal(messageOf(error)).replace("Unused args", "too many arguments");
    throw usageError(problem, usage);
  }
  if (rest.length > 0 && !command.rest) throw usageError(`${command.name} takes nothing after --`, usage);
  return { command: named, args: args.map(reveal), rest, flags };
}
