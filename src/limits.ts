// The largest inputs that a command accepts. Each is checked before the work starts. docs/limits.md lists them.
import { CheckpointError } from "./errors.js";

const MIB = 2 ** 20;

interface Limit {
  most: number;
  /** What is counted, as it reads after a number. */
  of: string;
  isSize?: true;
  hint: string;
}

export const LIMITS = {
  gateFiles: {
    most: 20_000,
    of: "files in one gate",
    hint: "split the change into several gates or commits",
  },
  gateBytes: {
    most: 512 * MIB,
    of: "in one gate",
    isSize: true,
    hint: "split the change into several gates or commits",
  },
  pushFiles: {
    most: 200_000,
    of: "new file versions in one push",
    hint: "push the branch with `git push` first, or push one session at a time",
  },
  noteItems: {
    most: 10_000,
    of: "items in one list of a save",
    hint: "put the list in a file, and refer to that",
  },
} as const satisfies Record<string, Limit>;

/** Refuses an input that is over its limit. `subject` names the input for the user. */
export function requireWithin(name: keyof typeof LIMITS, amount: number, subject: string): void {
  const { most, of, isSize, hint }: Limit = LIMITS[name];
  if (amount <= most) return;
  const figure = (value: number): string =>
    isSize ? `${Math.ceil(value / MIB)} MiB` : value.toLocaleString("en-US");
  throw new CheckpointError(
    "too-large",
    `the limit is ${figure(most)} ${of}, and ${subject} has ${figure(amount)}`,
    hint,
  );
}
