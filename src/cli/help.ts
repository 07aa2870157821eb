import type { CommandSpec, Flag } from "./command.js";
import { usageOf } from "./parse.js";
import { GLOBAL_FLAGS, GROUPS, TAGLINE, TERMS } from "./table/index.js";

const WIDTH = 100;

function wrap(text: string, indent = 0): string {
  const lines = text.match(new RegExp(`\\S.{0,${WIDTH - indent - 1}}(?=\\s|$)|\\S+`, "g")) ?? [];
  return lines.join(`\n${" ".repeat(indent)}`);
}

function columns(
  title: string,
  rows: readonly (readonly [string, string])[],
  width = Math.max(...rows.map(([left]) => left.length)),
): string {
  return rows.length === 0
    ? ""
    : [
        `${title}:`,
        ...rows.map(([left, right]) => `  ${left.padEnd(width)}  ${wrap(right, width + 4)}`),
      ].join("\n");
}

const flagRows = (flags: readonly Flag[] = []): [string, string][] =>
  flags.map(({ usage, summary }) => [usage, summary]);

export function overview(): string {
  const width = Math.max(...GROUPS.flatMap(([, commands]) => commands.map(({ name }) => name.length)));
  return [
    TAGLINE,
    "Usage: git checkpoint [<command>] [options]\nWithout a command, it saves a snapshot.",
    ...GROUPS.map(([title, commands]) =>
      columns(
        title,
        commands.map(({ name, summary }) => [name, summary]),
        width,
      ),
    ),
    columns("Options", flagRows(GLOBAL_FLAGS)),
    "For one command's options: git checkpoint <command> -h",
  ].join("\n\n");
}

export function helpFor(command: CommandSpec): string {
  const { name, summary, description = "", flags = [], examples = [] } = command;
  const usage = usageOf(command);
  const sections = [
    `Usage: ${usage}`,
    wrap(`${summary}. ${description}`),
    columns("Options", flagRows([...flags, ...GLOBAL_FLAGS])),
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
