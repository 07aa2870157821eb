// Reads a text file as people save it, and writes it back in the same form.
import { attempt, CheckpointError } from "../errors.js";

export const MAX_TEXT_BYTES = 10_000_000;

export interface TextForm {
  encoding: "utf-8" | "utf-16le" | "utf-16be";
  byteOrderMark: boolean;
}

export const PLAIN: TextForm = { encoding: "utf-8", byteOrderMark: false };

export function checkTextSize(name: string, size: number): void {
  if (size <= MAX_TEXT_BYTES) return;
  throw new CheckpointError(
    "too-large",
    `${name} is over 10 MB`,
    "move the bulk of it to another file, and refer to that",
  );
}

/** UTF-8, unless a byte-order mark says UTF-16. */
export function decode(name: string, bytes: Uint8Array): { text: string; form: TextForm } {
  checkTextSize(name, bytes.length);
  const encoding =
    ({ "255,254": "utf-16le", "254,255": "utf-16be" } as const)[bytes.subarray(0, 2).join()] ?? "utf-8";
  const text = attempt(() => new TextDecoder(encoding, { fatal: true, ignoreBOM: true }).decode(bytes));
  if (text !== undefined && !text.includes("\0"))
    return {
      text: text.replace(/^\ufeff+/, ""),
      form: { encoding, byteOrderMark: text.startsWith("\ufeff") },
    };
  const hint = "save it as UTF-8, for example with `iconv -f <encoding> -t UTF-8`";
  throw new CheckpointError("bad-encoding", `${name} is not UTF-8 or UTF-16 with a byte-order mark`, hint);
}

export function encode(text: string, { encoding, byteOrderMark }: TextForm): Buffer {
  const bytes = Buffer.from(
    byteOrderMark ? `\ufeff${text}` : text,
    encoding === "utf-8" ? "utf8" : "utf16le",
  );
  return encoding === "utf-16be" ? bytes.swap16() : bytes;
}
