// What can come next on a command line. The scripts in completions/ ask here, so they never go out of date.
import { resolve } from "node:path";
import type { Options } from "../actions/context.js";
import { namesOf } from "../actions/names.js";
import type { CommandSpec } from "./command.js";
import { DEFAULT_COMMAND, spellingsOf, takesValue } from "./parse.js";
import { COMMANDS, GLOBAL_FLAGS } from "./table/index.js";

const KINDS: Record<string, Parameters<typeof namesOf>[0] | string[] | undefined> = {
  point: "points",
  from: "points",
  to: "points",
  session: "sessions",
  source: "sessions",
  target: "sessions",
  gate: "gates",
  remote: "remotes",
  shell: ["bash", "zsh", "fish"],
  agent: ["claude", "codex", "gemini", "cursor"],
};

const ATTACHED = /^(--[\w-]+)=(.*)$/s;

/** Makes two words of `--flag=value`, which bash has already split into three. */
function detached(words: readonly string[]): string[] {
  return words.flatMap((word, at) => {
    if (word === "=" && words[at - 1]?.startsWith("--")) return at === words.length - 1 ? [""] : [];
    return ATTACHED.exec(word)?.slice(1) ?? [word];
  });
}

/** `line` follows the program's name. Its last word is the one being typed, and may be empty. */
export async function complete(line: readonly string[], options: Options): Promise<string[]> {
  const words = detached(line);
  const prefix = ATTACHED.exec(line.at(-1) ?? "")?.[1]?.concat("=") ?? "";
  let { cwd = "." } = options;
  const typed = words.at(-1) ?? "";
  const plain: string[] = [];
  let command: CommandSpec | undefined;
  let placeholder: string | undefined;
  for (const [at, word] of words.slice(0, -1).entries()) {
    if (word === "--") return [];
    if (words[at - 1] === "-C")
      cwd = resolve(
        cwd,
        word.replace(/^~(?=\/|$)/, () => options.env?.HOME ?? "~"),
      );
    const flag = [...((command ?? DEFAULT_COMMAND).flags ?? []), ...GLOBAL_FLAGS].find((known) =>
      spellingsOf(known).includes(word),
    );
    if (placeholder === undefined && !word.startsWith("-")) plain.push(word);
    placeholder =
      placeholder === undefined && flag && takesValue(flag)
        ? word === "--agent"
          ? "agent"
          : /<(.*)>/.exec(flag.usage)![1]
        : undefined;
    command ??= COMMANDS.find(({ name }) => name === plain.join(" "));
  }

  const candidates = async (): Promise<string[]> => {
    if (placeholder === undefined && typed.startsWith("-"))
      return [...((command ?? DEFAULT_COMMAND).flags ?? []), ...GLOBAL_FLAGS].flatMap(spellingsOf);
    if (placeholder === undefined && !command)
      return COMMANDS.flatMap(({ name }) =>
        name.startsWith(plain.map((word) => `${word} `).join("")) ? name.split(" ")[plain.length]! : [],
      );
    const kind =
      KINDS[
        placeholder ?? command!.args?.match(/\w+/g)?.[plain.length - command!.name.split(" ").length] ?? ""
      ];
    return typeof kind === "string" ? namesOf(kind, { ...options, cwd }).catch(() => []) : (kind ?? []);
  };
  // A name that a shell would have to quote is left out, because others may have chosen it.
  return [...new Set(await candidates())]
    .filter((word) => word.startsWith(typed) && /^[\p{L}\p{N}_./-]+$/u.test(word))
    .map((word) => prefix + word);
}
