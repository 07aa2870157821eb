import { missingObject } from "../reader.js";
import type { Repo } from "../repo.js";

/** The size of each blob, found without reading its content. */
export async function blobSizes(repo: Repo, blobs: Iterable<string>): Promise<Map<string, number>> {
  const input = [...new Set(blobs)];
  const lines = input.length === 0 ? [] : await repo.git.lines(["cat-file --batch-check"], { input });
  return new Map(
    lines.map((line) => {
      const [oid, type, size] = line.split(" ");
      if (type !== "blob") throw missingObject(`blob ${oid}`);
      return [oid!, Number(size)];
    }),
  );
}
