// Git's pack format, without deltas.
import { newHash, type HashName, type NewObject, type ObjectType } from "../objects.js";

const TYPE_CODES: Record<ObjectType, number> = { commit: 1, tree: 2, blob: 3 };

export function packEntry({ type, content }: NewObject): Buffer {
  const header = [(TYPE_CODES[type] << 4) | (content.length & 15)];
  for (let rest = content.length >>> 4; rest > 0; rest >>>= 7) {
    header[header.length - 1]! |= 0x80;
    header.push(rest & 0x7f);
  }
  const { deflateSync } = process.getBuiltinModule("node:zlib");
  return Buffer.concat([Buffer.from(header), deflateSync(content, { level: 1 })]);
}

export function buildPack(hash: HashName, entries: readonly Buffer[]): Buffer {
  const header = Buffer.from("PACK\0\0\0\x02\0\0\0\0", "latin1");
  header.writeUInt32BE(entries.length, 8);
  const checksum = newHash(hash).update(header);
  for (const entry of entries) checksum.update(entry);
  return Buffer.concat([header, ...entries, checksum.digest()]);
}
