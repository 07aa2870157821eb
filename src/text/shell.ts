// Splits a shell command line into the simple commands that it would run.
import { forEachChild, parse, type SyntaxNode, type Word } from "unbash";

export interface SimpleCommand {
  /** The program and its arguments, without quotes. Variables are not expanded. */
  words: string[];
  /** The files to which its output is redirected. */
  writes: string[];
  /** It is the rest of another command, or a piece of a line that does not parse, and may be no command at all. */
  isGuess?: boolean;
}

/** Programs that run the command in their later arguments. */
const WRAPPER =
  /^(sudo|doas|env|command|exec|builtin|time|timeout|nice|ionice|nohup|setsid|stdbuf|xargs|npx|bunx|uvx|watch|ssh|su|runuser|flock|chroot|unshare|strace|parallel|dotenv|cross-env|caffeinate|xvfb-run)$/;
/** In any other program, a command may follow one of these words, as in `aws-vault exec p -- …` or `find -execdir …`. */
const HANDS_OVER = /^(--|-(exec|ok)(dir)?|--exec|exec|run|dlx|foreach)$/;
/** Their arguments are only ever text or paths. */
const RUNS_NOTHING = /^(echo|printf|[ef]?grep|rg|ls|cat|man|rm|cp|mv|touch|mkdir)$/;
const SHELL = /^((ba|da|z|k)?sh|pwsh|powershell)$/;
const MAX_DEPTH = 8;
/** How far after a wrapper the wrapped command may start. */
const MAX_WRAPPER_WORDS = 24;

/** A program's name, without its folder or Windows extension. */
export const programOf = (word = ""): string => word.replace(/^.*[/\\]|\.(exe|cmd|bat)$/gi, "").toLowerCase();

/** The script that a command hands to another shell, as `sh -c` and `eval` do. */
function innerScript([program, ...args]: readonly string[]): string | undefined {
  if (program === "eval") return args.join(" ");
  const at = SHELL.test(programOf(program))
    ? args.findIndex((arg) => /^-([a-z]*c[a-z]?|command)$/i.test(arg))
    : -1;
  return at === -1 ? undefined : args.slice(at + 1).find((arg) => !arg.startsWith("-"));
}

/** The commands that this one may run. A wrapper's own options are not known, so they may start at any later word. */
function wrappedIn(words: readonly string[]): string[][] {
  const program = programOf(words[0]);
  const git = gitCommandOf(words);
  if (RUNS_NOTHING.test(program) || (git && !/^(submodule|bisect|rebase)$/.test(git.name))) return [];
  let [handedAt, handovers] = [WRAPPER.test(program) ? 0 : -Infinity, 0];
  return words.flatMap((word, at) => {
    const isStart = at > handedAt && at - handedAt < MAX_WRAPPER_WORDS && !word.startsWith("-");
    if (HANDS_OVER.test(word) && ++handovers < MAX_DEPTH) handedAt = at;
    const end =
      isStart && program === "find"
        ? words.findIndex((last, place) => place > at && /^[;+]$/.test(last))
        : -1;
    return isStart ? [words.slice(at, end === -1 ? undefined : end)] : [];
  });
}

/** In the order of the text, with those in substitutions, `sh -c` and wrappers such as `sudo`. */
export function simpleCommands(line: string, depth = 0): SimpleCommand[] {
  const found: SimpleCommand[] = [];
  let isMalformed = false;
  const add = (all: string[], isGuess = false): void => {
    for (const words of [all, ...wrappedIn(all)]) {
      found.push({ words, writes: [], isGuess: isGuess || words !== all });
      // `ssh host "make; npm publish"` has a whole script in one word.
      const isScript =
        words !== all &&
        /^(ssh|su|runuser|watch|flock|parallel|git)$/.test(programOf(all[0])) &&
        /\s/.test(words[0]!);
      const script = isScript ? words[0] : innerScript(words);
      if (script && depth < MAX_DEPTH)
        for (const inner of simpleCommands(script, depth + 1))
          found.push({ ...inner, isGuess: inner.isGuess || isGuess || words !== all });
    }
  };
  const visit = (node: SyntaxNode): void => {
    if (node.type === "Script" && node.errors?.length) isMalformed = true;
    if (node.type === "Command" && node.name)
      add([node.name.value, ...node.args.map((arg) => (arg.type === "Word" ? arg.value : arg.text))]);
    if (
      node.type === "Redirect" &&
      node.operator.includes(">") &&
      node.target &&
      !/^(\d+|-|\/dev\/.*)$/.test(node.target.value)
    )
      found.push({ words: [], writes: [node.target.value] });
    forEachChild(node, visit);
  };
  visit(parse(line));
  // It may be for another shell, such as PowerShell. Too many parts are safer than too few.
  if (isMalformed)
    for (const part of line.split(/[;&|(){}\n]+/)) add(part.replace(/["']/g, "").trim().split(/\s+/), true);
  return found;
}

export interface GitCommand {
  name: string;
  args: string[];
  /** The values of `-C`. */
  folders: string[];
}

/** Reads a git command past the options that come before its name. */
export function gitCommandOf(words: readonly string[]): GitCommand | undefined {
  if (programOf(words[0]) !== "git") return undefined;
  const folders: string[] = [];
  let at = 1;
  while (words[at]?.startsWith("-")) {
    if (words[at] === "-C") folders.push(words[at + 1] ?? ".");
    at += /^(-[cC]|--(git-dir|work-tree|namespace|config-env))$/.test(words[at]!) ? 2 : 1;
  }
  return { name: words[at] ?? "", args: words.slice(at + 1), folders };
}

/** The words of the first command in a line, which may be cut off or go on as prose. */
export function wordsOfFirstCommand(line: string): Word[] {
  let words: Word[] | undefined;
  const visit = (node: SyntaxNode): void => {
    if (node.type !== "Command") forEachChild(node, visit);
    else words ??= [node.name ?? [], ...node.args.filter((arg) => arg.type === "Word")].flat();
  };
  visit(parse(line));
  return words ?? [];
}
