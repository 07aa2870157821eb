// Reads git's index format (gitformat-index(5), versions 2 to 4) and patches fixed-width fields of a copy
// in memory. No git command reports or edits the recorded file times.
import type { BigIntStats, Stats } from "node:fs";
import { fromByteText } from "../os/bytes.js";
import { indexCtimeMs, indexStats } from "../os/platform.js";
import { hashBytes, newHash, type HashName } from "./objects.js";

const Field = { ctime: 0, mtime: 8, dev: 16, ino: 20, mode: 24, uid: 28, gid: 32, size: 36, oid: 40 };
const Flag = { assumeUnchanged: 0x8000, extended: 0x4000 };
const ExtendedFlag = { skipWorktree: 0x4000, intentToAdd: 0x2000 };

/** A git index in memory. Entries are addressed by position, so that a large one needs no object per file. */
export class IndexFile {
  readonly count: number;
  readonly paths: string[] = [];
  private readonly offsets: Uint32Array;
  private readonly flagsAt: number;
  private readonly entriesEnd: number;
  private readonly extensions = new Map<string, Buffer>();

  constructor(
    private readonly hash: HashName,
    private readonly bytes: Buffer,
  ) {
    const version = bytes.length < 12 ? 0 : bytes.readUInt32BE(4);
    if (bytes.toString("latin1", 0, 4) !== "DIRC" || version < 2 || version > 4)
      throw new Error("unknown index format");
    this.count = bytes.readUInt32BE(8);
    this.offsets = new Uint32Array(this.count);
    this.flagsAt = Field.oid + hashBytes(hash);
    this.entriesEnd = this.readEntries(version);
    for (let at = this.entriesEnd; at + 8 <= bytes.length - hashBytes(hash);) {
      const end = at + 8 + bytes.readUInt32BE(at + 4);
      this.extensions.set(bytes.toString("latin1", at, at + 4), bytes.subarray(at, end));
      at = end;
    }
  }

  static empty(hash: HashName): IndexFile {
    return new IndexFile(hash, Buffer.from("DIRC\0\0\0\x02\0\0\0\0", "latin1"));
  }

  private readEntries(version: number): number {
    const text = this.bytes.toString("latin1");
    let at = 12;
    let name = "";
    for (let entry = 0; entry < this.count; entry++) {
      const start = (this.offsets[entry] = at);
      at += this.flagsAt + (this.flags(entry) & Flag.extended ? 4 : 2);
      let shared = "";
      if (version === 4) {
        // Each name drops some bytes from the end of the previous one, and adds its own.
        let dropped = -1;
        do dropped = ((dropped + 1) << 7) | (this.bytes[at]! & 0x7f);
        while (this.bytes[at++]! & 0x80);
        shared = name.slice(0, name.length - dropped);
      }
      const nul = text.indexOf("\0", at);
      if (nul === -1) throw new Error("the index is cut short");
      name = shared + text.slice(at, nul);
      this.paths.push(fromByteText(name));
      at = version === 4 ? nul + 1 : start + ((nul - start + 8) & ~7);
    }
    return at;
  }

  /** False for a split or sparse index, which keeps some of its entries elsewhere. */
  get isWhole(): boolean {
    return [...this.extensions.keys()].every((name) => /^[A-Z]/.test(name));
  }

  private word(entry: number, field: number): number {
    return this.bytes.readUInt32BE(this.offsets[entry]! + field);
  }

  private time(entry: number, field: number): number {
    return this.word(entry, field) * 1000 + this.word(entry, field + 4) / 1e6;
  }

  private flags(entry: number): number {
    return this.bytes.readUInt16BE(this.offsets[entry]! + this.flagsAt);
  }

  private extendedFlags(entry: number): number {
    return this.flags(entry) & Flag.extended
      ? this.bytes.readUInt16BE(this.offsets[entry]! + this.flagsAt + 2)
      : 0;
  }

  mode(entry: number): number {
    return this.word(entry, Field.mode);
  }

  oid(entry: number): string {
    return this.bytes.toString("hex", this.offsets[entry]! + Field.oid, this.offsets[entry]! + this.flagsAt);
  }

  stage(entry: number): number {
    return (this.flags(entry) >> 12) & 3;
  }

  size(entry: number): number {
    return this.word(entry, Field.size);
  }

  mtimeMs(entry: number): number {
    return this.time(entry, Field.mtime);
  }

  isIntentToAdd(entry: number): boolean {
    return (this.extendedFlags(entry) & ExtendedFlag.intentToAdd) !== 0;
  }

  isSkipWorktree(entry: number): boolean {
    return (this.extendedFlags(entry) & ExtendedFlag.skipWorktree) !== 0;
  }

  /**
   * Whether the file still looks as the entry recorded it. Times are compared to the microsecond, where git usually
   * compares whole seconds.
   */
  matches(entry: number, stats: Stats): boolean {
    return (
      Math.abs(this.time(entry, Field.ctime) - indexCtimeMs(stats)) < 0.001 &&
      Math.abs(this.mtimeMs(entry) - stats.mtimeMs) < 0.001 &&
      this.word(entry, Field.size) === stats.size % 2 ** 32
    );
  }

  /** Whether both record the same content and the same file times. */
  agreesWith(entry: number, other: IndexFile, otherEntry: number): boolean {
    for (let field = 0; field < this.flagsAt; field += 4) {
      if (this.word(entry, field) !== other.word(otherEntry, field)) return false;
    }
    return true;
  }

  clearSkipWorktree(entry: number): void {
    this.bytes[this.offsets[entry]! + this.flagsAt + 2]! &= ~(ExtendedFlag.skipWorktree >> 8);
  }

  setAssumeUnchanged(entry: number, on: boolean): void {
    const at = this.offsets[entry]! + this.flagsAt;
    this.bytes[at] = (this.bytes[at]! & ~(Flag.assumeUnchanged >> 8)) | (on ? Flag.assumeUnchanged >> 8 : 0);
  }

  /** Records times and a size that no real file has, so that git reports the entry without reading it. */
  markChanged(entry: number): void {
    const at = this.offsets[entry]!;
    this.bytes.fill(0, at, at + Field.mode).fill(0xff, at + Field.size, at + Field.oid);
  }

  markUnchanged(entry: number, found: BigIntStats): void {
    const stats = indexStats(found);
    const put = (field: number, value: bigint): number =>
      this.bytes.writeUInt32BE(Number(BigInt.asUintN(32, value)), this.offsets[entry]! + field);
    for (const [field, time] of [
      [Field.ctime, stats.ctimeNs],
      [Field.mtime, stats.mtimeNs],
    ] as const) {
      put(field, time / 1_000_000_000n);
      put(field + 4, time % 1_000_000_000n);
    }
    for (const name of ["dev", "ino", "uid", "gid", "size"] as const) put(Field[name], stats[name]);
  }

  /** The bytes of an index file with these entries, in pieces. Of the extensions, only the cached trees are kept. */
  serialize(): Buffer[] {
    const pieces = [this.bytes.subarray(0, this.entriesEnd), this.extensions.get("TREE") ?? Buffer.alloc(0)];
    return [...pieces, pieces.reduce((digest, piece) => digest.update(piece), newHash(this.hash)).digest()];
  }
}
