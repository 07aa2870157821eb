// Reads a text file as people save it, and writes it back in the same form.
import { CheckpointError } from "../errors.js";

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

function encodingOf(bytes: Uint8Array): TextForm["encoding"] | "utf-32" {
  const [a, b, c, d] = bytes;
  if ((c === 0 && d === 0 && (b === 0 || b === 0xfe)) || (a === 0 && b === 0)) return "utf-32";
  if ((a === 0xff && b === 0xfe) || (a !== 0 && b === 0)) return "utf-16le";
  return (a === 0xfe && b === 0xff) || a === 0 ? "utf-16be" : "utf-8";
}

function wrongEncoding(name: string, bytes: Uint8Array, encoding: string): CheckpointError {
  const line = new TextDecoder().decode(bytes).split("\ufffd")[0]!.split("\n").length;
  const cause =
    encoding === "utf-8"
      ? `is not UTF-8 or UTF-16: line ${line} is in another encoding, such as GBK or Latin-1`
      : `has an unsupported encoding: ${encoding === "utf-32" ? "UTF-32" : "damaged UTF-16"}`;
  return new CheckpointError(
    "bad-encoding",
    `${name} ${cause}`,
    "save it as UTF-8, for example with `iconv -f <encoding> -t UTF-8`",
  );
}

export function decode(name: string, bytes: Uint8Array): { text: string; form: TextForm } {
  checkTextSize(name, bytes.length);
  const encoding = encodingOf(bytes);
  if (encoding === "utf-32") throw wrongEncoding(name, bytes, encoding);
  try {
    const text = new TextDecoder(encoding, { fatal: true, ignoreBOM: true }).decode(bytes);
    return {
      text: text.replace(/^\ufeff+/, ""),
      form: { encoding, byteOrderMark: text.startsWith("\ufeff") },
    };
  } catch {
    throw wrongEncoding(name, bytes, encoding);
  }
}

export function encode(text: string, { encoding, byteOrderMark }: TextForm): Buffer {
  const bytes = Buffer.from(
    byteOrderMark ? `\ufeff${text}` : text,
    encoding === "utf-8" ? "utf8" : "utf16le",
  );
  return encoding === "utf-16be" ? bytes.swap16() : bytes;
}
