// Sees to it that whatever exists nowhere else is a real copy in the backup, and no hard link into the project.
import { join } from "node:path";
import { objectsOf } from "../git/storage/connectivity.js";
import { lfsPath, MAX_POINTER_BYTES, pointedAt } from "../git/storage/lfs.js";
import { listRefs } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { filesBelow, statIfPresent } from "../os/files.js";
import { isTimelineRef } from "../snapshots/format/snapshot.js";
import { copyInto, LARGE_BYTES, lfsStoreOfBackup, objectFiles } from "./objects.js";
import { packFolder, packInto, unlessIn } from "./packs.js";

const isLinked = (file: string): boolean => (statIfPresent(file)?.nlink ?? 0) > 1;
const isLarge = (file: string): boolean => (statIfPresent(file)?.size ?? 0) > LARGE_BYTES;

/** Revisions that lead to what no remote is known to have. */
function unpushedOf(refs: ReadonlyMap<string, string>): string[] {
  return [...refs].map(([ref, oid]) => (ref.startsWith("refs/remotes/") ? `^${oid}` : oid));
}

/** The LFS files of unpushed work, by their paths in the store. */
export async function unpushedLfs(backup: Repo): Promise<Set<string>> {
  const small = await objectsOf(
    backup,
    unpushedOf(await listRefs(backup)),
    `--filter=blob:limit=${MAX_POINTER_BYTES}`,
  );
  const paths = new Set<string>();
  for (const oid of small) {
    const id = pointedAt(await backup.objects.content(oid));
    if (id) paths.add(lfsPath(id));
  }
  return paths;
}

/** Replaces every hard link with a copy, but for those of large files that a remote has too. */
export async function replaceLinks(backup: Repo): Promise<void> {
  const [store, lfs] = [join(backup.commonDir, "objects"), lfsStoreOfBackup(backup.commonDir)];
  const objects = objectFiles(store).filter((file) => isLinked(join(store, file)));
  const content = filesBelow(lfs).filter((file) => isLinked(join(lfs, file)));
  const hasRemote = objects.length > 0 && (await listRefs(backup, "refs/remotes")).size > 0;
  const unpushed = content.length > 0 ? await unpushedLfs(backup) : new Set();
  const files = [
    ...objects
      .filter((file) => !(hasRemote && file.startsWith("pack/") && isLarge(join(store, file))))
      .map((file) => join(store, file)),
    ...content
      .filter((file) => unpushed.has(file) || !isLarge(join(lfs, file)))
      .map((file) => join(lfs, file)),
  ];
  for (const file of files) copyInto(file, file);
}

/**
 * Copies the unpushed objects out of the packs that are hard links, with the trees of each branch, by which `recover`
 * finds its way to them. `staying` are the names of the packs that the backup keeps. Resolves to those of new ones.
 */
export async function packUnpushed(backup: Repo, staying: readonly string[]): Promise<string[]> {
  const folder = packFolder(backup.commonDir);
  const copies = staying.filter(
    (pack) => ![pack, pack.replace(/pack$/, "idx")].some((name) => isLinked(join(folder, name))),
  );
  if (copies.length === staying.length) return [];
  const refs = await listRefs(backup);
  const tips = [...refs]
    .filter(([ref]) => ref.startsWith("refs/heads/") || isTimelineRef(ref))
    .map(([, oid]) => oid);
  const objects = [
    ...(await objectsOf(backup, unpushedOf(refs))),
    ...(await objectsOf(backup, tips, "--no-walk", "--filter=blob:none")),
  ];
  return packInto(backup, folder, objects, unlessIn(copies));
}
