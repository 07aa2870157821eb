import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Repo } from "../../git/repo.js";
import { withTemporaryFolder } from "../../os/temporary.js";
import { isBinary } from "../files/bytes.js";

/** Runs `git merge-file` on ours, the base and theirs. */
export function mergeFile(
  repo: Repo,
  sides: [Buffer, Buffer, Buffer],
  flags: readonly string[] = [],
): Promise<{ bytes: Buffer; isClean: boolean }> {
  return withTemporaryFolder(async (folder) => {
    const files = sides.map((_, at) => join(folder, String(at)));
    files.forEach((file, at) => writeFileSync(file, sides[at]!, { mode: 0o600 }));
    // The exit code counts the conflicts, up to 127.
    const accept = Array.from({ length: 127 }, (_, at) => at + 1);
    const { status, stdout } = await repo.git.run(["merge-file --stdout", ...flags, ...files], { accept });
    return { bytes: stdout, isClean: status === 0 };
  });
}

/**
 * Merges one file three ways, or resolves to nothing on a conflict. Binary files and links merge only if two sides
 * are the same.
 */
export async function mergeBytes(
  repo: Repo,
  sides: [Buffer, Buffer, Buffer],
  areFiles: boolean,
): Promise<Buffer | undefined> {
  const [now, base, goal] = sides;
  if (now.equals(base)) return goal;
  if (goal.equals(base) || goal.equals(now)) return now;
  if (!areFiles || sides.some(isBinary)) return undefined;
  const { bytes, isClean } = await mergeFile(repo, sides);
  return isClean ? bytes : undefined;
}
