// Git's object formats, as pure functions of bytes.
import { createHash } from "node:crypto";
import { fromBytes, toBytes } from "./bytes.js";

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

export interface Commit {
  oid: string;
  tree: string;
  parents: string[];
  /** `Name <email>` */
  author: string;
  /** Seconds since 1970. */
  time: number;
  message: string;
}

export function hashBytes(hash: HashName): number {
  return hash === "sha1" ? 20 : 32;
}

export function objectId(hash: HashName, type: ObjectType, content: Uint8Array): string {
  return createHash(hash).update(`${type} ${content.length}\0`).update(content).digest("hex");
}

export function emptyTree(hash: HashName): string {
  return objectId(hash, "tree", Buffer.alloc(0));
}

export function sameEntry(a: Entry | undefined, b: Entry | undefined): boolean {
  return a?.oid === b?.oid && a?.mode === b?.mode;
}

export function isRegular(mode: number): boolean {
  return mode >> 12 === 0o10;
}

/** One entry of a tree, and where its bytes lie in the tree object. */
export interface TreeRecord extends Entry {
  name: string;
  start: number;
  end: number;
}

export function parseTree(hash: HashName, content: Buffer): TreeRecord[] {
  const records: TreeRecord[] = [];
  const text = content.toString("latin1");
  const width = hashBytes(hash);
  for (let start = 0; start < text.length;) {
    const space = text.indexOf(" ", start);
    const nul = text.indexOf("\0", space);
    if (space === -1 || nul === -1) throw new Error("a tree object is damaged");
    const raw = text.slice(space + 1, nul);
    const name = /[\x80-\xff]/.test(raw) ? fromBytes(content.subarray(space + 1, nul)) : raw;
    const end = nul + 1 + width;
    records.push({
      name,
      mode: parseInt(text.slice(start, space), 8),
      oid: content.toString("hex", nul + 1, end),
      start,
      end,
    });
    start = end;
  }
  return records;
}

/** Git sorts names by their bytes, and a folder as if its name ended in `/`. */
function sortKey(name: string, mode: number): string {
  const bytes = /[^ -~]/.test(name) ? toBytes(name).toString("latin1") : name;
  return mode === Mode.tree ? `${bytes}/` : bytes;
}

/** The tree `content` with some entries set, and those mapped to `undefined` removed. */
export function spliceTree(
  hash: HashName,
  content: Buffer,
  edits: ReadonlyMap<string, Entry | undefined>,
): Buffer {
  const text = content.toString("latin1");
  const rows = parseTree(hash, content)
    .filter((record) => !edits.has(record.name))
    .map((record) => ({
      key: sortKey(record.name, record.mode),
      bytes: text.slice(record.start, record.end),
    }));
  for (const [name, entry] of edits) {
    if (!entry) continue;
    const oid = Buffer.from(entry.oid, "hex").toString("latin1");
    rows.push({
      key: sortKey(name, entry.mode),
      bytes: `${entry.mode.toString(8)} ${sortKey(name, 0)}\0${oid}`,
    });
  }
  rows.sort((a, b) => (a.key < b.key ? -1 : 1));
  return Buffer.from(rows.map((row) => row.bytes).join(""), "latin1");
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
