import type { Hash } from "node:crypto";
import type { HashName, ObjectType } from "./objects.js";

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
