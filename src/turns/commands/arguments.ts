// The words of a command, as far as they are known without running it.

export interface Argument {
  /** Without quotes. */
  text: string;
  /** The shell replaces it with the names of the files that it matches. */
  isGlob?: boolean;
  /** It has a variable or a substitution in it, and so could become any words. */
  isUnknown?: boolean;
}

export const textsOf = (args: readonly Argument[]): string[] => args.map(({ text }) => text);

export const isOption = (text: string): boolean => /^-./s.test(text);

export const hasOption = (args: readonly Argument[], option: RegExp): boolean =>
  args.some(({ text }) => isOption(text) && option.test(text));

/** The arguments that are neither options nor their values. `valued` matches the options that take the next word. */
export function operandsOf(args: readonly Argument[], valued?: RegExp): Argument[] {
  const operands: Argument[] = [];
  for (let at = 0; at < args.length; at++) {
    const { text } = args[at]!;
    if (text === "--") return [...operands, ...args.slice(at + 1)];
    if (!isOption(text)) operands.push(args[at]!);
    else if (valued?.test(text)) at++;
  }
  return operands;
}

/** The values of an option, written as `-o value` or `--option=value`. */
export function valuesOf(args: readonly Argument[], option: RegExp): Argument[] {
  return args.flatMap((argument, at) => {
    const [name = "", ...value] = argument.text.split("=");
    if (!option.test(name)) return [];
    return value.length > 0 ? { ...argument, text: value.join("=") } : (args[at + 1] ?? []);
  });
}

/** What follows a program's own options and its first `skipped` operands: the command that it runs. */
export function commandAfter(args: readonly Argument[], valued?: RegExp, skipped = 0): Argument[] {
  let at = 0;
  while (args[at] && isOption(args[at]!.text)) at += valued?.test(args[at]!.text) ? 2 : 1;
  return args.slice(at + skipped);
}
