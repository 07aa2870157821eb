// File names are bytes. In memory they are strings in which each byte that is not valid UTF-8 stands as
// a lone surrogate (U+DC80 to U+DCFF), so that every name survives comparison, JSON and the way back.

const ESCAPE_BASE = 0xdc00;
const ESCAPED_BYTE = /([\udc80-\udcff])/u;

const isUtf8 = (bytes: Buffer): boolean => Buffer.from(bytes.toString()).equals(bytes);

export function fromBytes(bytes: Buffer): string {
  const decoded = bytes.toString();
  if (!decoded.includes("\ufffd")) return decoded;
  let text = "";
  for (let at = 0; at < bytes.length;) {
    const width = bytes[at]! < 0x80 ? 1 : [2, 3, 4].find((length) => isUtf8(bytes.subarray(at, at + length)));
    text += width ? bytes.toString("utf8", at, at + width) : String.fromCharCode(ESCAPE_BASE + bytes[at]!);
    at += width ?? 1;
  }
  return text;
}

export function toBytes(text: string): Buffer {
  if (!ESCAPED_BYTE.test(text)) return Buffer.from(text);
  const parts = text.split(ESCAPED_BYTE);
  return Buffer.concat(
    parts.map((part, at) => (at % 2 ? Buffer.of(part.charCodeAt(0) - ESCAPE_BASE) : Buffer.from(part))),
  );
}

const NOT_ASCII = /[^\0-\x7f]/;

/** A string with one character per byte, which compares and matches as git does. */
export function toByteText(text: string): string {
  return NOT_ASCII.test(text) ? toBytes(text).toString("latin1") : text;
}

export function fromByteText(text: string): string {
  return NOT_ASCII.test(text) ? fromBytes(Buffer.from(text, "latin1")) : text;
}

/** The form in which `node:fs` finds the file. */
export function osPath(path: string): string | Buffer {
  return ESCAPED_BYTE.test(path) ? toBytes(path) : path;
}

/** Splits the output of a `-z` command. */
export function splitNul(output: Buffer): string[] {
  return fromBytes(output).split("\0").slice(0, -1);
}

/** Builds the input of a `-z --stdin` command. */
export function joinNul(records: readonly string[]): Buffer {
  return toBytes(records.map((record) => `${record}\0`).join(""));
}

/** Quotes a path for the few git commands that read lines and have no `-z`. */
export function quoteForGit(path: string): string {
  const octal = (char: string): string => `\\${char.charCodeAt(0).toString(8).padStart(3, "0")}`;
  return `"${toByteText(path).replace(/[^ -~]|["\\]/g, octal)}"`;
}

/** The lines that hold anything, trimmed, with one character for each byte. */
export const linesOf = (bytes: Buffer): string[] =>
  bytes
    .toString("latin1")
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);

/** Unlike a hash, it spares loading Node's crypto. */
export const crc32 = (data: string | Buffer, before?: number): number =>
  process.getBuiltinModule("node:zlib").crc32(data, before);
