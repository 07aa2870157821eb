// What a shell command line can do to files, from its text alone. docs/turns.md states the rules.
import { isAbsolute, resolve } from "node:path";
import { forEachChild, parse, type Command, type Redirect, type SyntaxNode, type Word } from "unbash";
import type { Name } from "../../snapshots/format/activity.js";
import { programOf } from "../../text/shell.js";
import { commandAfter, isOption, operandsOf, textsOf, type Argument } from "./arguments.js";
import { isHarmlessSetting, onlyReads } from "./readers.js";
import { writingOf, type Operand, type Writing } from "./writers.js";

/** A longer line is not parsed. */
const MAX_LENGTH = 2 ** 20;
const MAX_DEPTH = 8;

export interface Effects extends Omit<Writing, "targets" | "folder"> {
  /** False only if every part of the line is known to read. */
  canWrite: boolean;
  /** Their paths are absolute. */
  names: Name[];
  /** The folders that it runs in, and all that looks like a path in it. */
  places: string[];
  /** Some part of it may delete ignored files without naming them, as `make clean` does. */
  removesUnnamed?: boolean;
  /** It leaves a command running. */
  isBackground?: boolean;
}

/** For a call of which nothing is known. */
export const anyEffects = (cwd: string): Effects => ({
  canWrite: true,
  names: [],
  places: [cwd],
  removes: true,
});

/** A shell's state. Its folder is missing after a `cd` to an unknown place. */
interface Shell {
  cwd: string | undefined;
}

/** Programs that run the command in their later words, each with the options of its own that take a value. */
const PLAIN_WRAPPERS = new Map<string, RegExp | undefined>([
  ["timeout", /^-[sk]$/],
  ["nice", /^-n$/],
  ["xargs", /^-[nILPsdE]$/],
]);
const OTHER_WRAPPERS =
  /^(sudo|env|command|exec|time|nohup|setsid|npx|bunx|uvx|(npm|pnpm|yarn|bundle) (exec|dlx)|(uv|poetry|pipenv|pdm) run|python3? -m)(?= )/;

const KNOWN_PARTS = new Set(["Literal", "SingleQuoted", "AnsiCQuoted", "Glob"]);
const NOT_FILES = /^\/dev\/(null|stdout|stderr|tty)$/;
/** Forms that can run a command which their text does not show. */
const OPAQUE = /^(Function|Coproc|Select|Arithmetic.*|ExtendedGlob|Transform)$/;

class LineReader {
  readonly effects: Effects = { canWrite: false, names: [], places: [] };
  private depth = 0;
  /** The arguments of the latest `find` that only read, which `xargs` may pass on. */
  private found: readonly Argument[] = [];

  constructor(private readonly home: string | undefined) {}

  read(line: string, shell: Shell): void {
    if (++this.depth > MAX_DEPTH) this.effects.canWrite = true;
    else this.visit(parse(line), shell);
    this.depth--;
  }

  private argumentsOf(word: Word): Argument[] {
    const parts = (word.parts ?? []).flatMap((part) => (part.type === "DoubleQuoted" ? part.parts : part));
    const hasHomeVariable = this.home !== undefined && /^"?\$(HOME\b|\{HOME\})/.test(word.text);
    const others = parts.filter(({ type }) => !KNOWN_PARTS.has(type)).slice(hasHomeVariable ? 1 : 0);
    const isGlob = parts.some(({ type }) => type === "Glob");
    const isInHome = word.text.startsWith("~");
    const text =
      isInHome || hasHomeVariable
        ? word.value.replace(/^(~(?=\/|$)|\$HOME|\$\{HOME\})/, () => this.home ?? "~")
        : word.value;
    const isList = others.length === 1 && others[0]!.type === "BraceExpansion" && !/["'\\$`]/.test(word.text);
    const [, start, list, end] = (isList && /^([^{}]*)\{([^{}]*,[^{}]*)\}([^{}]*)$/.exec(text)) || [];
    if (list !== undefined)
      return list.split(",").map((item) => ({ text: start + item + end, isGlob: /[*?[]/.test(text) }));
    return [{ text, isGlob, isUnknown: others.length > 0 || (isInHome && text.startsWith("~")) }];
  }

  private pathOf({ text, isUnknown }: Argument, { cwd }: Shell): string | undefined {
    return isUnknown || (cwd === undefined && !isAbsolute(text)) ? undefined : resolve(cwd ?? "/", text);
  }

  private writes(targets: readonly Operand[], shell: Shell): void {
    this.effects.canWrite = true;
    if (shell.cwd !== undefined) this.effects.places.push(shell.cwd);
    for (const target of targets) {
      const path = this.pathOf(target, shell);
      if (path !== undefined)
        this.effects.names.push({
          path,
          isGlob: target.isGlob,
          changesAll: target.changesAll,
          isRemoved: target.isRemoved,
        });
    }
  }

  private reaches(args: readonly Argument[], shell: Shell): void {
    for (const argument of args) {
      const path =
        /\/|^\.\.$/.test(argument.text) && !isOption(argument.text) && this.pathOf(argument, shell);
      if (path) this.effects.places.push(path);
    }
  }

  private visit(node: SyntaxNode, shell: Shell): void {
    const { effects } = this;
    if (OPAQUE.test(node.type) || (node.type === "Script" && node.errors?.length)) this.writes([], shell);
    if (
      node.type === "Assignment" &&
      !isHarmlessSetting(node.name, "value" in node.value ? node.value.value : "")
    )
      this.writes([], shell);
    if (node.type === "For" && !isHarmlessSetting(node.name.value)) this.writes([], shell);
    if (node.type === "Redirect") this.redirect(node, shell);
    const isBackground = node.type === "Statement" && node.background;
    if (isBackground) effects.isBackground = true;
    // A `cd` in a subshell ends with it.
    const inner = isBackground || node.type === "Subshell" || node.type === "Script" ? { ...shell } : shell;
    const isPipe = node.type === "Pipeline" && node.commands.length > 1;
    forEachChild(node, (child) => this.visit(child, isPipe ? { ...inner } : inner));
    if (node.type === "Command") this.run(this.wordsOf(node), shell);
  }

  private wordsOf({ name, args }: Command): Argument[] {
    return (name ? [name, ...args] : []).flatMap((word) =>
      word.type === "Word" ? this.argumentsOf(word) : { text: word.text, isUnknown: true },
    );
  }

  private redirect({ operator, target }: Redirect, shell: Shell): void {
    const files = operator.includes(">") && target ? this.argumentsOf(target) : [];
    const isDescriptor = ({ text }: Argument): boolean => operator === ">&" && /^(\d+|-)$/.test(text);
    if (files.some((file) => file.isUnknown || !(NOT_FILES.test(file.text) || isDescriptor(file)))) {
      this.writes(files, shell);
      this.reaches(files, shell);
    }
  }

  private run(words: readonly Argument[], shell: Shell): void {
    const [first, ...args] = words;
    if (!first) return;
    const { text: typed } = first;
    const program = programOf(typed);
    if (typed === "find") this.found = args;
    if (typed === "xargs") this.reaches(this.found, shell);
    if (typed === "wait") this.effects.isBackground = false;
    if (/^(cd|pushd|popd)$/.test(typed)) {
      const [folder = { text: this.home ?? "", isUnknown: typed !== "cd" }] = operandsOf(args);
      shell.cwd = folder.text === "-" || folder.isGlob ? undefined : this.pathOf(folder, shell);
    } else if (first.isUnknown || first.isGlob) this.writes([], shell);
    else if (
      /^(ba|z)?sh$/.test(typed) &&
      /^-l?c$/.test(args[0]?.text ?? "") &&
      args.length === 2 &&
      !args[1]!.isUnknown
    )
      this.read(args[1]!.text, shell);
    else if (PLAIN_WRAPPERS.has(typed)) {
      const command = commandAfter(args, PLAIN_WRAPPERS.get(typed), typed === "timeout" ? 1 : 0);
      const own = args.slice(0, args.length - command.length);
      if (own.some(({ text, isGlob, isUnknown }) => isGlob || isUnknown || text.startsWith("--")))
        this.writes([], shell);
      this.run(typed === "xargs" && command[0] ? [...command, { text: "", isUnknown: true }] : command, {
        ...shell,
      });
    } else if (!onlyReads(typed, args)) this.runWriter(program, args, shell);
  }

  private runWriter(program: string, args: readonly Argument[], shell: Shell): void {
    const wrapper = OTHER_WRAPPERS.exec([program, ...textsOf(args.slice(0, 2))].join(" "))?.[0];
    const { folder, targets = [], ...traits } = wrapper ? {} : writingOf(program, args);
    const there = folder ? { cwd: this.pathOf(folder, shell) } : shell;
    this.writes(targets, there);
    Object.assign(this.effects, Object.fromEntries(Object.entries(traits).filter(([, isSet]) => isSet)));
    const namesAll = targets.length > 0 && !targets.some(({ isUnknown }) => isUnknown);
    if (traits.removes && !namesAll && (traits.cleans || !traits.runsGit)) this.effects.removesUnnamed = true;
    this.reaches(args, there);
    if (!wrapper) return;
    const command = commandAfter(args.slice(wrapper.split(" ").length - 1));
    const start = command.findIndex(({ text }) => !/^\w+=/.test(text));
    if (start !== -1) this.run(command.slice(start), { ...shell });
  }
}

/** `line` is for a POSIX shell that starts in `cwd`. */
export function effectsOf(line: string, cwd: string, home: string | undefined): Effects {
  if (line.length > MAX_LENGTH || line.includes("\0")) return anyEffects(cwd);
  const reader = new LineReader(home);
  reader.read(line, { cwd });
  return reader.effects;
}
