// The man page and docs/commands.md, both made from what the commands declare.
import { EXIT_CODES, loadGroups, TAGLINE, TERMS, type NamedCommand } from "../src/cli/manual.js";
import { flagsOf, GLOBAL_FLAGS, usageOf, usageOfFlag, type Flag } from "../src/cli/syntax.js";

const GROUPS = await loadGroups();

const STREAMS =
  'Results go to stdout; progress, warnings and hints go to stderr. Colour, pagers and prompts appear only on a terminal, and `NO_COLOR` is honoured. With `--json`, stdout is one object; on failure it is `{"error": {"code", "message", "hint"}}`. Later versions may add fields.';

const prose = ({ summary, description }: NamedCommand): string => `${summary}. ${description ?? ""}`.trim();
const exampleLines = ({ name, examples = [] }: NamedCommand): string[] =>
  examples.map((example) => `git checkpoint ${name} ${example}`);

function roff(text: string): string {
  return text
    .replaceAll("\\", "\\e")
    .replaceAll("-", "\\-")
    .replace(/`([^`]+)`/g, "\\fB$1\\fR")
    .replace(
      /[^\0-~]/gu,
      (char) => `\\[u${char.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0")}]`,
    )
    .replace(/^[.']/, "\\&$&");
}

export function manPage(version: string): string {
  const item = (term: string, text: string): string[] => [".TP", `\\fB${roff(term)}\\fR`, roff(text)];
  const flags = (list: readonly Flag[]): string[] =>
    list.flatMap((flag) => item(usageOfFlag(flag), flag.summary));
  const command = (spec: NamedCommand): string[] => [
    `.SS "${roff(usageOf(spec.name, spec.fields))}"`,
    roff(prose(spec)),
    ...flags(flagsOf(spec.fields)),
    ...(spec.examples ? [".PP", ".nf", ...exampleLines(spec).map(roff), ".fi"] : []),
  ];
  return [
    `.TH GIT\\-CHECKPOINT 1 "" "git\\-checkpoint ${version}" "Git Manual"`,
    ".nh\n.ad l\n.SH NAME",
    roff(`git-checkpoint - ${TAGLINE}`),
    ".SH SYNOPSIS",
    roff("`git checkpoint` [<command>] [options]"),
    ".SH DESCRIPTION",
    roff(`Without a command, it saves a snapshot. ${STREAMS}`),
    ...TERMS.flatMap(([term, meaning]) => item(term, meaning)),
    ".SH OPTIONS",
    ...flags(GLOBAL_FLAGS),
    ...GROUPS.flatMap(([title, commands]) => [
      `.SH "${roff(title.toUpperCase())}"`,
      ...commands.flatMap(command),
    ]),
    '.SH "EXIT STATUS"',
    ...EXIT_CODES.flatMap(([code, meaning]) => item(String(code), meaning)),
    "",
  ].join("\n");
}

export function markdownTable(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  return [headings, headings.map(() => "---"), ...rows].map(line).join("\n");
}

/** A flag that this many commands have, with the same meaning, is explained once. */
const SHARED_FROM = 4;

const flagItem = (flag: Flag): string => `- \`${usageOfFlag(flag)}\`: ${flag.summary}`;

export function commandReference(): string {
  const items = GROUPS.flatMap(([, commands]) =>
    commands.flatMap(({ fields }) => flagsOf(fields).map(flagItem)),
  );
  const shared = new Set(
    items.filter((item) => items.filter((other) => other === item).length >= SHARED_FROM),
  );
  const command = (spec: NamedCommand): string[] => {
    const flags = flagsOf(spec.fields);
    const own = flags.map(flagItem).filter((item) => !shared.has(item));
    const options = [
      ...flags
        .filter((flag) => shared.has(flagItem(flag)))
        .map((flag) => ` [${usageOfFlag({ ...flag, spellings: flag.spellings.slice(0, 1) })}]`),
      own.length > 0 ? " [options]" : "",
    ];
    const usage = usageOf(spec.name, spec.fields)
      .replace("git checkpoint ", "")
      .replace(" [options]", options.join(""));
    const text = spec.json ? `${prose(spec)}\\\n**JSON:** ${spec.json}` : prose(spec);
    return [`### \`${usage}\``, text, ...(own.length > 0 ? [own.join("\n")] : [])];
  };
  const blocks = [
    "# Commands",
    "<!-- Made from src/cli/commands and src/actions by `npm run docs`. -->",
    "Each follows `git checkpoint`, and works from any folder of a worktree. `git checkpoint <command> -h` adds examples.",
    STREAMS,
    "Every command takes:",
    GLOBAL_FLAGS.map(flagItem).join("\n"),
    "These mean the same wherever a heading below has them:",
    [...shared].join("\n"),
    markdownTable(["Argument", "Meaning"], TERMS),
    markdownTable(
      ["Exit code", "Meaning"],
      EXIT_CODES.map(([code, meaning]) => [String(code), meaning]),
    ),
    ...GROUPS.flatMap(([title, commands]) => [`## ${title}`, ...commands.flatMap(command)]),
  ];
  return `${blocks.join("\n\n")}\n`;
}
