import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Repo } from "../../git/repo.js";
import { withTemporaryFolder } from "../../os/temporary.js";
import { isBinary } from "../files/bytes.js";

/**
 * Merges one file three ways, or resolves to nothing on a conflict. Binary files and links merge only if two sides
 * are the same.
 */
export async function mergeBytes(
  repo: Repo,
  sides: [Buffer, Buffer, Buffer],
  areFiles: boolean,
): Promise<Buffer | undefined> {
  const [now, after, before] = sides;
  if (now.equals(after)) return before;
  if (before.equals(after) || before.equals(now)) return now;
  if (!areFiles || sides.some(isBinary)) return undefined;
  return withTemporaryFolder(async (folder) => {
    const files = sides.map((_, at) => join(folder, String(at)));
    files.forEach((file, at) => writeFileSync(file, sides[at]!, { mode: 0o600 }));
    // The exit code counts the conflicts, up to 127.
    const accept = Array.from({ length: 127 }, (_, at) => at + 1);
    const { status, stdout } = await repo.git.run(["merge-file --stdout", ...files], { accept });
    return status === 0 ? stdout : undefined;
  });
}
