// Git's object formats, as pure functions of bytes.
import type { Hash } from "node:crypto";
import { fromByteText, toByteText } from "../os/bytes.js";

/** Text that names one kind of thing. Plain text converts to it, and the id of another kind does not. */
export type Id<Kind extends string> = string & { readonly idOf?: Kind };
export type CommitId = Id<"commit">;

export type HashName = "sha1" | "sha256";
export type ObjectType = "blob" | "tree" | "commit";

export const Mode = {
  file: 0o100644,
  executable: 0o100755,
  link: 0o120000,
  tree: 0o40000,
  submodule: 0o160000,
};

export interface Entry {
  mode: number;
  oid: string;
}

export interface NewObject {
  type: ObjectType;
  content: Buffer;
}

export interface Commit {
  oid: CommitId;
  tree: string;
  parents: CommitId[];
  /** `Name <email>` */
  author: string;
  /** Seconds since 1970. */
  time: number;
  message: string;
}

export function hashBytes(hash: HashName): number {
  return hash === "sha1" ? 20 : 32;
}

export function sameEntry(a: Entry | undefined, b: Entry | undefined): boolean {
  return a?.oid === b?.oid && a?.mode === b?.mode;
}

export function isRegular(mode: number): boolean {
  return mode >> 12 === 0o10;
}

/** A tree object. Entries are decoded only when asked for, because most are just carried over. */
export class Tree {
  /** Maps a name, with one character per byte, to its whole entry in the same form. */
  private readonly rows = new Map<string, string>();

  constructor(
    private readonly hash: HashName,
    content: Buffer = Buffer.alloc(0),
  ) {
    const text = content.toString("latin1");
    const width = hashBytes(hash);
    for (let start = 0; start < text.length;) {
      const nul = text.indexOf("\0", start);
      if (nul === -1) throw new Error("a tree object is damaged");
      this.rows.set(text.slice(text.indexOf(" ", start) + 1, nul), text.slice(start, nul + 1 + width));
      start = nul + 1 + width;
    }
  }

  get(name: string): Entry | undefined {
    const row = this.rows.get(toByteText(name));
    if (row === undefined) return undefined;
    return {
      mode: parseInt(row, 8),
      oid: Buffer.from(row.slice(-hashBytes(this.hash)), "latin1").toString("hex"),
    };
  }

  names(): string[] {
    return [...this.rows.keys()].map(fromByteText);
  }

  /** The names that the two trees do not store alike. */
  differences(other: Tree): string[] {
    const names: string[] = [];
    this.rows.forEach((row, name) => other.rows.get(name) !== row && names.push(name));
    other.rows.forEach((_, name) => !this.rows.has(name) && names.push(name));
    return names.map(fromByteText);
  }

  /** This tree's bytes, with some entries set and those mapped to `undefined` removed. */
  serialize(edits: ReadonlyMap<string, Entry | undefined> = new Map()): Buffer {
    const rows = new Map(this.rows);
    for (const [path, entry] of edits) {
      const name = toByteText(path);
      if (entry)
        rows.set(
          name,
          `${entry.mode.toString(8)} ${name}\0${Buffer.from(entry.oid, "hex").toString("latin1")}`,
        );
      else rows.delete(name);
    }
    // Git sorts names by their bytes, and a folder as if its name ended in a slash.
    const keys: string[] = [];
    rows.forEach((row, name) => keys.push(/^0?4/.test(row) ? `${name}/` : name));
    return Buffer.from(
      keys
        .sort()
        .map((key) => rows.get(key) ?? rows.get(key.slice(0, -1)))
        .join(""),
      "latin1",
    );
  }
}

export function parseCommit(oid: string, content: Buffer): Commit {
  const text = content.toString();
  const split = text.indexOf("\n\n");
  const header = split === -1 ? text : text.slice(0, split);
  return {
    oid,
    tree: /^tree (\w+)$/m.exec(header)?.[1] ?? "",
    parents: [...header.matchAll(/^parent (\w+)$/gm)].map((match) => match[1]!),
    author: /^author (.*>)/m.exec(header)?.[1] ?? "",
    time: Number(/^committer .*> (\d+)/m.exec(header)?.[1] ?? 0),
    message: split === -1 ? "" : text.slice(split + 2),
  };
}

export function formatCommit(commit: Omit<Commit, "oid">): Buffer {
  const stamp = `${commit.author} ${commit.time} +0000`;
  const parents = commit.parents.map((parent) => `parent ${parent}\n`).join("");
  return Buffer.from(
    `tree ${commit.tree}\n${parents}author ${stamp}\ncommitter ${stamp}\n\n${commit.message}`,
  );
}

/** Node's crypto takes milliseconds to load. A scan calls this early, while it waits for git. */
export const loadCrypto = (): typeof import("node:crypto") => process.getBuiltinModule("node:crypto");

export const newHash = (name: HashName): Hash => loadCrypto().createHash(name);

/** What precedes an object's content, in its hash and in a loose file. */
export const objectHeader = (type: ObjectType, content: Uint8Array): Buffer =>
  Buffer.from(`${type} ${content.length}\0`);

export function objectId(hash: HashName, type: ObjectType, content: Uint8Array): string {
  return newHash(hash).update(objectHeader(type, content)).update(content).digest("hex");
}

export function emptyTree(hash: HashName): string {
  return hash === "sha1"
    ? "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
    : objectId(hash, "tree", Buffer.alloc(0));
}

export const blobId = (hash: HashName, content: Uint8Array = Buffer.alloc(0)): string =>
  objectId(hash, "blob", content);
