// cac matches the command line against a command's syntax, but it would alter values: `007` becomes 7, and one
// that starts with a dash is refused. So each value is swapped for a token before cac sees it, and back after.
import { cac } from "cac";
import { messageOf, usageError, type CheckpointError } from "../errors.js";
import { likelyMeant } from "../text/nearest.js";
import type { Options } from "../turns/conversation.js";
import type { Command, CommandList } from "./command.js";
import { argumentsOf, fieldsAt, flagsOf, GLOBAL_FLAGS, usageOf, usageOfFlag, type Flag } from "./syntax.js";

export const DEFAULT_COMMAND = "save";

export interface Parsed {
  /** Missing when no command was named. */
  name: string | undefined;
  command: Command;
  /** By the names of the command's fields. */
  values: Record<string, unknown>;
  global: { C?: string[]; json?: true; quiet?: true; help?: true; version?: true; all?: true };
}

interface Words {
  name: string | undefined;
  positionals: string[];
  given: [spelling: string, value: string | undefined][];
  /** What follows `--`. Missing without it. */
  rest: string[] | undefined;
}

function commandName(commands: CommandList, words: readonly string[]): string {
  const names = Object.keys(commands);
  const found = names.find((name) => name === words[0] || name === words.slice(0, 2).join(" "));
  if (found) return found;
  const family = names.filter((name) => name.startsWith(`${words[0]} `));
  if (family.length > 0) {
    const typed = words[1] ?? "";
    const meant = names.includes(typed) ? typed : typed && likelyMeant(`${words[0]} ${typed}`, family);
    throw usageError(
      `"${words[0]}" needs one of its subcommands`,
      meant ? `did you mean \`git checkpoint ${meant}\`?` : `use one of: ${family.join(", ")}`,
    );
  }
  const meant = likelyMeant(words[0]!, names);
  const hint = meant
    ? `did you mean \`git checkpoint ${meant}\`?`
    : "see the commands with `git checkpoint -h --all`; a message goes after -m";
  throw usageError(`"${words[0]}" is not a command`, hint);
}

const spelt = (spelling: string, flags: readonly Flag[]): Flag | undefined =>
  flags.find(({ spellings }) => spellings.includes(spelling));

function unknownFlag(spelling: string, name: string, flags: readonly Flag[]): CheckpointError {
  const meant =
    spelling.length > 2
      ? likelyMeant(
          spelling,
          flags.flatMap(({ spellings }) => spellings),
        )
      : undefined;
  return usageError(
    `${name} has no option ${spelling}`,
    meant ? `did you mean ${meant}?` : `see \`git checkpoint ${name} -h\``,
  );
}

function flagSpelt(spelling: string, name: string, { fields }: Command): Flag {
  const flags = [...flagsOf(fields), ...GLOBAL_FLAGS];
  const flag = spelt(spelling, flags);
  if (flag) return flag;
  throw unknownFlag(spelling, name, flags);
}

/** Splits `--name=value` and `-n5`; `-5` is short for `-n5`, as in git. */
function splitFlag(word: string): [spelling: string, attached: string | undefined] {
  if (/^-\d+$/.test(word)) return ["-n", word.slice(1)];
  const end = word.startsWith("--") ? word.indexOf("=") : 2;
  return end === -1 || (end === word.length && !word.startsWith("--"))
    ? [word, undefined]
    : [word.slice(0, end), word.slice(word.startsWith("--") ? end + 1 : end)];
}

async function readWords(commands: CommandList, argv: readonly string[]): Promise<Words> {
  const words: Words = { name: undefined, positionals: [], given: [], rest: undefined };
  const load = async (): Promise<Command> => (await commands[words.name ?? DEFAULT_COMMAND]!()).default;
  const queue = [...argv];
  for (let word = queue.shift(); word !== undefined; word = queue.shift()) {
    if (word === "--") words.rest = queue.splice(0);
    else if (word.startsWith("-") && word !== "-") {
      const [spelling, attached] = splitFlag(word);
      const flag =
        spelt(spelling, GLOBAL_FLAGS) ?? flagSpelt(spelling, words.name ?? DEFAULT_COMMAND, await load());
      const value = flag.value ? (attached ?? queue.shift()) : attached;
      if (Boolean(flag.value) !== (value !== undefined))
        throw usageError(
          `${spelling} ${flag.value ? "needs a value" : "takes no value"}`,
          `write it as ${usageOfFlag(flag)}`,
        );
      words.given.push([flag.spellings.at(-1)!, value]);
    } else if (words.name) words.positionals.push(word, ...((await load()).verbatim ? queue.splice(0) : []));
    else if (word === "help") words.given.push(["--help", undefined]);
    else {
      words.name = commandName(commands, [word, ...queue]);
      if (words.name.includes(" ")) queue.shift();
    }
  }
  return words;
}

const camelCase = (flag: string): string =>
  flag.replace(/^-+/, "").replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());

/** `optionsOf` says where a command looks for what could be its missing argument. */
export async function parse(
  commands: CommandList,
  argv: readonly string[],
  optionsOf: (global: Parsed["global"]) => Options,
): Promise<Parsed> {
  // `--all` belongs to the main help, and to no command.
  if (argv.length === 2 && argv.includes("--all") && argv.some((word) => /^(-h|--help|help)$/.test(word))) {
    const parsed = await parse(commands, ["-h"], optionsOf);
    return { ...parsed, global: { ...parsed.global, all: true } };
  }
  const words = await readWords(commands, argv);
  const { name = DEFAULT_COMMAND, positionals, given, rest } = words;
  const { default: command } = await commands[name]!();
  const { fields } = command;
  const typed: string[] = [];
  const hide = (value: string): string => `@${typed.push(value) - 1}@`;
  const reveal = (text: string): string => text.replace(/@(\d+)@/g, (_, at: string) => typed[Number(at)]!);

  const cli = cac("git checkpoint");
  const entry = cli.command(argumentsOf(fields), command.summary).action(() => {});
  const used = [...new Set(given.map(([spelling]) => spelling))].map((spelling) =>
    flagSpelt(spelling, name, command),
  );
  for (const flag of used) entry.option(usageOfFlag(flag), flag.summary);
  // Positionals go first, where no flag can swallow them.
  const flagWords = given.flatMap(([spelling, value]) =>
    value === undefined ? spelling : [spelling, hide(value)],
  );
  const { args, options } = cli.parse(["", "", ...positionals.map(hide), ...flagWords], { run: false });

  const [values, global]: [Parsed["values"], Parsed["values"]] = [{}, {}];
  for (const flag of used) {
    const spelling = flag.spellings.at(-1)!;
    const rival = used.find((other) => other !== flag && other.key === flag.key);
    if (rival)
      throw usageError(
        `${spelling} and ${rival.spellings.at(-1)} exclude each other`,
        "give one of them, or neither",
      );
    const texts = flag.value ? [options[camelCase(spelling)] as string].flat().map(reveal) : [];
    if (texts.length > 1 && !flag.isRepeatable)
      throw usageError(`${spelling} was given more than once`, "give it once");
    (GLOBAL_FLAGS.includes(flag) ? global : values)[flag.key] = flag.read(texts);
  }
  const usage = `usage: ${usageOf(name, fields)}`;
  try {
    if (!global.help && !global.version) cli.runMatchedCommand();
  } catch (error) {
    if (/^missing/.test(messageOf(error))) {
      // Outside a repository there is nothing to offer, and the usage has to do.
      const offer = await command.ifMissing?.(name, optionsOf(global)).catch(() => undefined);
      throw usageError(`${name} needs ${argumentsOf(fields)}`, offer ? `${offer}\n${usage}` : usage);
    }
    const problem = reveal(messageOf(error)).replace("Unused args", "too many arguments");
    const advice = fields.paths
      ? "paths go after --; "
      : fields.message
        ? "a message goes after -m; "
        : fields.words?.value === "command"
          ? "the command goes after --; "
          : "";
    throw usageError(problem, problem.startsWith("too many") ? advice + usage : usage);
  }
  for (const [at, [key, { type }]] of fieldsAt(fields, "argument").entries())
    values[key] = type === "texts" ? args.slice(at).map(reveal) : args[at] && reveal(args[at]);
  const [restKey] = fieldsAt(fields, "rest")[0] ?? [];
  if (restKey) values[restKey] = rest;
  else if (rest?.length) throw usageError(`${name} takes nothing after --`, usage);
  return { name: words.name, command, values, global };
}
