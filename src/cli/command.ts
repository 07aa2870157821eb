import type { Input } from "../actions/action.js";
import type { Fields } from "../actions/fields.js";
import type { Options } from "../turns/conversation.js";
import type { Terminal } from "./terminal.js";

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

/** Each command by its name, which is one word, or two for a subcommand. It is loaded only when it is needed. */
export type CommandList = Readonly<Record<string, () => Promise<{ default: Command }>>>;

export interface Invocation {
  terminal: Terminal;
  isJson: boolean;
  /** Whether `-C` was given. */
  hasFolder: boolean;
  commands: CommandList;
}

export interface Command<F extends Fields = Fields> {
  summary: string;
  description?: string;
  /** Its action's fields, and any that only make sense on a command line. */
  fields: F;
  /** Whatever follows its first argument is an argument too, even if it starts with a dash. */
  verbatim?: boolean;
  examples?: string[];
  /** The fields of the `--json` object. */
  json?: string;
  /** The next step when an argument is missing. `name` is the command's. */
  ifMissing?: (name: string, options: Options) => Promise<string>;
  /** Every value arrives exactly as it was typed. A command that has written its own output gives its exit code. */
  run(input: Input<F>, invocation: Invocation): Promise<Output | number>;
}

export const command = <F extends Fields>(definition: Command<F>): Command =>
  definition as unknown as Command;
