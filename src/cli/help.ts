import type { Command } from "./command.js";
import { DAILY } from "./list.js";
import { loadGroups, TAGLINE, TERMS, type NamedCommand } from "./manual.js";
import { flagsOf, GLOBAL_FLAGS, usageOf, usageOfFlag, type Flag } from "./syntax.js";

const WIDTH = 100;

function wrap(text: string, indent = 0): string {
  const lines = text.match(new RegExp(`\\S.{0,${WIDTH - indent - 1}}(?=\\s|$)|\\S+`, "g")) ?? [];
  return lines.join(`\n${" ".repeat(indent)}`);
}

function columns(title: string, rows: readonly (readonly [string, string])[]): string {
  const width = Math.max(...rows.map(([left]) => left.length));
  return rows.length === 0
    ? ""
    : [
        `${title}:`,
        ...rows.map(([left, right]) => `  ${left.padEnd(width)}  ${wrap(right, width + 4)}`),
      ].join("\n");
}

const flagRows = (flags: readonly Flag[]): [string, string][] =>
  flags.map((flag) => [usageOfFlag(flag), flag.summary]);

export async function overview(isWhole: boolean): Promise<string> {
  const groups = await loadGroups();
  const rows = (commands: readonly NamedCommand[]): [string, string][] =>
    commands.map(({ name, summary }) => [name, summary]);
  const daily = DAILY.map((wanted) =>
    groups.flatMap(([, commands]) => commands).find(({ name }) => name === wanted)!,
  );
  return [
    TAGLINE,
    "Usage: git checkpoint [<command>] [options]\nWithout a command, it saves a snapshot.",
    ...(isWhole
      ? groups.map(([title, commands]) => columns(title, rows(commands)))
      : [columns("Every day", rows(daily))]),
    columns("Options", flagRows(GLOBAL_FLAGS)),
    `For one command's options: git checkpoint <command> -h${isWhole ? "" : "\nFor all commands: git checkpoint -h --all"}`,
  ].join("\n\n");
}

export function helpFor(name: string, { summary, description = "", fields, examples = [] }: Command): string {
  const usage = usageOf(name, fields);
  const sections = [
    `Usage: ${usage}`,
    wrap(`${summary}. ${description}`),
    columns("Options", flagRows([...flagsOf(fields), ...GLOBAL_FLAGS])),
    columns(
      "Terms",
      TERMS.filter(([term]) => usage.replace("[from]", "point").replace("checkpoint ", "").includes(term)),
    ),
    examples.length > 0
      ? ["Examples:", ...examples.map((example) => `  git checkpoint ${name} ${example}`)].join("\n")
      : "",
  ];
  return sections.filter(Boolean).join("\n\n");
}
