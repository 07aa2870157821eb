// What can come next on a command line. The scripts in completions/ ask here, so they never go out of date.
import { resolve } from "node:path";
import type { Fields } from "../actions/fields.js";
import { completionsOf } from "../actions/names.js";
import { HOST_NAMES } from "../hosts/index.js";
import { homeFolder } from "../os/platform.js";
import type { Options } from "../turns/conversation.js";
import type { CommandList } from "./command.js";
import { DEFAULT_COMMAND } from "./parse.js";
import { fieldsAt, flagsOf, GLOBAL_FLAGS, type Flag } from "./syntax.js";

const KINDS: Record<string, Parameters<typeof completionsOf>[0] | string[] | undefined> = {
  point: "points",
  from: "points",
  to: "points",
  session: "sessions",
  source: "sessions",
  target: "sessions",
  gate: "gates",
  remote: "remotes",
  shell: ["bash", "zsh", "fish"],
  agent: [...HOST_NAMES],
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
export async function complete(
  commands: CommandList,
  line: readonly string[],
  options: Options,
): Promise<string[]> {
  const words = detached(line);
  const prefix = ATTACHED.exec(line.at(-1) ?? "")?.[1]?.concat("=") ?? "";
  let { cwd = "." } = options;
  const typed = words.at(-1) ?? "";
  const plain: string[] = [];
  let name: string | undefined;
  const fieldsNow = async (): Promise<Fields> => (await commands[name ?? DEFAULT_COMMAND]!()).default.fields;
  const flagsNow = async (): Promise<Flag[]> => [...flagsOf(await fieldsNow()), ...GLOBAL_FLAGS];
  let placeholder: string | undefined;
  for (const [at, word] of words.slice(0, -1).entries()) {
    if (word === "--") return [];
    if (words[at - 1] === "-C")
      cwd = resolve(
        cwd,
        word.replace(/^~(?=\/|$)/, () => homeFolder(options.env ?? {}) ?? "~"),
      );
    const flag = word.startsWith("-")
      ? (await flagsNow()).find(({ spellings }) => spellings.includes(word))
      : undefined;
    if (placeholder === undefined && !word.startsWith("-")) plain.push(word);
    placeholder = placeholder === undefined ? flag?.value : undefined;
    name ??= Object.keys(commands).find((known) => known === plain.join(" "));
  }

  const candidates = async (): Promise<string[]> => {
    if (placeholder === undefined && typed.startsWith("-"))
      return (await flagsNow()).flatMap(({ spellings }) => spellings);
    if (placeholder === undefined && !name)
      return Object.keys(commands).flatMap((known) =>
        known.startsWith(plain.map((word) => `${word} `).join("")) ? known.split(" ")[plain.length]! : [],
      );
    const position = plain.length - (name?.split(" ").length ?? 0);
    const kind = KINDS[placeholder ?? fieldsAt(await fieldsNow(), "argument")[position]?.[1].value ?? ""];
    return typeof kind === "string" ? completionsOf(kind, { ...options, cwd }).catch(() => []) : (kind ?? []);
  };
  // A name that a shell would have to quote is left out, because others may have chosen it.
  return [...new Set(await candidates())]
    .filter((word) => word.startsWith(typed) && /^[\p{L}\p{N}_./-]+$/u.test(word))
    .map((word) => prefix + word);
}
