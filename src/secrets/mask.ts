// Hides the secrets in a prompt, a reply or a command before it is stored or shown to an agent.
import { shorten } from "../text/words.js";
import { secretsInText } from "./find.js";

export async function mask(text: string): Promise<string> {
  const matches = await secretsInText(text);
  const starts = [0, ...matches.map(({ end }) => end)];
  return starts.map((start, at) => text.slice(start, matches[at]?.start)).join("[masked]");
}

/** Masks the text, and then cuts it to this many bytes. */
export async function maskAndCut(text: string, bytes: number): Promise<string> {
  // The margin keeps a secret at the cut whole, so that it is still recognised.
  const masked = await mask(text.slice(0, bytes * 2 + 10_000));
  const { read } = new TextEncoder().encodeInto(masked, new Uint8Array(bytes - 3));
  return read === masked.length ? masked : shorten(masked, read);
}
