import type { Options } from "../actions/context.js";
import type { Terminal } from "./terminal.js";

export interface Flag {
  /** As cac takes it, such as `-m, --message <text>`. */
  usage: string;
  summary: string;
  repeatable?: boolean;
}

export interface CommandSpec {
  /** One word, or two for a subcommand. */
  name: string;
  /** Such as `<point> [path]`. */
  args?: string;
  /** What may follow `--`, such as `<path>...`. */
  rest?: string;
  /** Whatever follows its first argument is an argument too, even if it starts with a dash. */
  verbatim?: boolean;
  summary: string;
  description?: string;
  flags?: Flag[];
  examples?: string[];
  /** The fields of the `--json` object. */
  json?: string;
  load(): Promise<Handler>;
}

/** A parsed command line. Every value is exactly as it was typed. */
export interface Input {
  args: string[];
  rest: string[];
  /** What every action takes. */
  options: Options;
  terminal: Terminal;
  /** Flags go by their long name, without the dashes. */
  has(flag: string): boolean;
  value(flag: string): string | undefined;
  values(flag: string): string[];
  /** A whole number. */
  number(flag: string): number | undefined;
}

export interface Output {
  json: object;
  /** Lines of text, or bytes to pass through as they are. */
  text: readonly (string | Buffer)[];
  /** A next step, for stderr. */
  hint?: string | undefined;
  /** The text is what was asked for, so `--quiet` keeps it and a terminal pages it. */
  isAnswer?: boolean;
  exitCode?: number | undefined;
}

/** A command that has written its own output resolves to its exit code. */
export type Handler = (input: Input) => Promise<Output | number>;
