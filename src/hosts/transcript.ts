// Reads an agent's own record of a conversation, which holds one JSON object to a line.
import { closeSync, existsSync, fstatSync, openSync, readFileSync, readSync } from "node:fs";
import { attempt } from "../errors.js";
import type { Payload } from "./host.js";
import { fieldsOf } from "./payload.js";

export const turnNotFound = (): Error => new Error("that turn cannot be found in its transcript");

export function requireTranscript(file: string | undefined): string {
  if (file === undefined || !existsSync(file)) throw new Error("its transcript cannot be found");
  return file;
}

/** No agent promises its format, so a line that is not understood is a row without fields. */
const rowsIn = (text: string): Payload[] =>
  text
    .split("\n")
    .filter((line) => line.trim())
    .map((line) => fieldsOf(line.trim()));

export const readTranscript = (file: string | undefined): Payload[] =>
  rowsIn(readFileSync(requireTranscript(file), "utf8"));

const [FIRST_BYTES, LAST_BYTES] = [2 ** 14, 2 ** 19];

/** The first row and the latest ones, at a cost that does not grow with the conversation. A missing file has none. */
export function endsOfTranscript(file: string | undefined): { first: Payload; last: Payload[] } {
  const descriptor = attempt(() => openSync(file!, "r"));
  if (descriptor === undefined) return { first: {}, last: [] };
  const rowsAt = (position: number, length: number): Payload[] => {
    const buffer = Buffer.allocUnsafe(length);
    return rowsIn(
      buffer.toString("utf8", 0, attempt(() => readSync(descriptor, buffer, 0, length, position)) ?? 0),
    );
  };
  const start = Math.max(0, fstatSync(descriptor).size - LAST_BYTES);
  const ends = { first: rowsAt(0, FIRST_BYTES)[0] ?? {}, last: rowsAt(start, LAST_BYTES) };
  closeSync(descriptor);
  return ends;
}
