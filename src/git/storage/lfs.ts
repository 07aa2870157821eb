// Where Git LFS keeps the content of its files, and how a blob points to it.
import { join, resolve } from "node:path";
import { readIfPresent, statIfPresent } from "../../os/files.js";
import type { Repo } from "../repo.js";

const POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\n/;

export const MAX_POINTER_BYTES = 1024;

export const pointedAt = (blob: Buffer): string | undefined =>
  blob.length > MAX_POINTER_BYTES ? undefined : POINTER.exec(blob.toString())?.[1];

export async function lfsStore(repo: Repo): Promise<string> {
  const [folder] = await repo.git.lines(["config", "--get", "lfs.storage"], { accept: [1] });
  return resolve(repo.commonDir, folder || "lfs", "objects");
}

/** Its path below the store. */
export const lfsPath = (id: string): string => `${id.slice(0, 2)}/${id.slice(2, 4)}/${id}`;

/** The content that a blob points to, if it is a pointer and the content is here and within `limit` bytes. */
export function lfsContent(store: string, blob: Buffer, limit: number): Buffer | undefined {
  const id = pointedAt(blob);
  const file = id && join(store, lfsPath(id));
  return file && (statIfPresent(file)?.size ?? 0) <= limit ? readIfPresent(file) : undefined;
}
