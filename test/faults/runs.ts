// How much the fault tests do, and their source of chance.
import { createHash } from "node:crypto";

export const LONG = process.env.FAULT_RUNS === "long";
export const SEED = process.env.TEST_SEED ?? "20261225";
export const LIMIT = { timeout: LONG ? 3_600_000 : 120_000 };

/** A number from 0 up to 1 that depends only on the seed and on what it is for. */
export const chance = (...purpose) =>
  createHash("sha256")
    .update([SEED, ...purpose].join())
    .digest()
    .readUInt32BE() /
  2 ** 32;

export const pick = (choices, ...purpose) => choices[Math.floor(chance(...purpose) * choices.length)];

/** Prints a figure for docs/reliability.md. */
export function report(line) {
  if (LONG) process.stdout.write(`${line}\n`);
}
