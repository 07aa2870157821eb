// The versions of one file in several states, and how they merge.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { isRegular, type Entry } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { fileAt } from "../../git/trees.js";
import { withTemporaryFolder } from "../../os/temporary.js";
import type { WorkingTree } from "../capture/capture.js";
import { Disk } from "../capture/disk.js";
import { exactFiles, type State } from "../files/state.js";
import { checkOutAside } from "./checkout.js";

/** One version of a file. With `isExact`, the blob holds its bytes; otherwise a checkout of the blob gives them. */
export type Version = Entry & { isExact: boolean };

const exactFilesOf = new WeakMap<State, Promise<Map<string, Entry>>>();

export async function versionIn(repo: Repo, state: State, path: string): Promise<Version | undefined> {
  if (!exactFilesOf.has(state)) exactFilesOf.set(state, exactFiles(repo, state));
  const exact = await exactFilesOf.get(state)!;
  const entry = exact.get(path) ?? (await fileAt(repo.objects, state.tree, path));
  return entry && { ...entry, isExact: exact.has(path) };
}

export function bytesOf(
  repo: Repo,
  working: WorkingTree,
  state: State,
  path: string,
  version: Version,
): Promise<Buffer> {
  if (version.isExact || !isRegular(version.mode)) return repo.objects.content(version.oid);
  return withTemporaryFolder(async (folder) => {
    const into = join(folder, "files");
    await checkOutAside(repo, {
      files: new Map([[path, version]]),
      tree: state.tree,
      workingTree: working.tree,
      into,
    });
    const aside = new Disk(into);
    return aside.read(path, aside.stat(path)!);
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
  const [now, after, before] = sides;
  if (now.equals(after)) return before;
  if (before.equals(after) || before.equals(now)) return now;
  if (!areFiles || sides.some((bytes) => bytes.subarray(0, 8000).includes(0))) return undefined;
  return withTemporaryFolder(async (folder) => {
    const files = sides.map((_, at) => join(folder, String(at)));
    files.forEach((file, at) => writeFileSync(file, sides[at]!, { mode: 0o600 }));
    // The exit code counts the conflicts, up to 127.
    const accept = Array.from({ length: 127 }, (_, at) => at + 1);
    const { status, stdout } = await repo.git.run(["merge-file", "--stdout", ...files], { accept });
    return status === 0 ? stdout : undefined;
  });
}
