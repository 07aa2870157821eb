import { createReadStream } from "node:fs";
import { resolve } from "node:path";
import { CheckpointError, reasonOf } from "../errors.js";
import { checkTextSize } from "../text/decode.js";
import type { Options } from "../turns/conversation.js";

/** Reads what `--from` names: a file, or with `-` the standard input. */
export async function readFrom(options: Options, typed: string): Promise<{ name: string; bytes: Buffer }> {
  const name = typed === "-" ? "the standard input" : typed;
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of typed === "-"
      ? process.stdin
      : createReadStream(resolve(options.cwd ?? ".", typed))) {
      checkTextSize(name, (size += (chunk as Buffer).length));
      chunks.push(chunk as Buffer);
    }
  } catch (error) {
    if (error instanceof CheckpointError) throw error;
    throw new CheckpointError(
      "unreadable-input",
      `cannot read ${name}: ${reasonOf(error)}`,
      "give a JSON or YAML file, or - for the standard input",
    );
  }
  return { name, bytes: Buffer.concat(chunks) };
}
