// Cache files carry a checksum, so that a damaged one is rebuilt instead of believed.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "../../git/files.js";
import type { Repo } from "../../git/repo.js";

/** Raise this when the meaning of any cached field changes. */
const CACHE_VERSION = 1;

export const cacheFolder = (repo: Repo): string => join(repo.stateDir, "cache");

/** FNV-1a, which spares loading Node's crypto before the scan can start. */
function checksum(body: string): string {
  let sum = 0x811c9dc5;
  for (let at = 0; at < body.length; at++) sum = Math.imul(sum ^ body.charCodeAt(at), 0x01000193);
  return `${CACHE_VERSION} ${body.length} ${sum >>> 0}`;
}

export function readCache<T>(repo: Repo, name: string): T | undefined {
  try {
    const [sum, body = ""] = readFileSync(join(cacheFolder(repo), name), "utf8").split("\n");
    return sum === checksum(body) ? (JSON.parse(body) as T) : undefined;
  } catch {
    return undefined;
  }
}

export function writeCache(repo: Repo, name: string, value: unknown): void {
  if (repo.scratch) return;
  const body = JSON.stringify(value);
  replaceFile(join(cacheFolder(repo), name), `${checksum(body)}\n${body}`);
}
