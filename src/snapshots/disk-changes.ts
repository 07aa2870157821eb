// Changes that no tree shows, because git's line-ending rules or a filter give both versions the same blob.
import { join } from "node:path";
import { isRegular, sameEntry, type Entry } from "../git/objects.js";
import type { Repo } from "../git/repo.js";
import { fileAt, type TreeChange } from "../git/trees.js";
import { ObjectWriter } from "../git/writer.js";
import { withTemporaryFolder } from "../os/temporary.js";
import { Disk } from "./capture/disk.js";
import { checkOutAside } from "./rollback/checkout.js";
import { exactFiles, type State } from "./files/state.js";

/** A blob of each file's bytes on disk. Those of a clean file are not recorded, so a checkout makes them. */
async function onDisk(
  repo: Repo,
  state: State,
  files: ReadonlyMap<string, Entry>,
): Promise<Map<string, Entry>> {
  const entries = await exactFiles(repo, state);
  const clean = new Map([...files].filter(([path]) => !entries.has(path)));
  await withTemporaryFolder(async (folder) => {
    const into = join(folder, "files");
    await checkOutAside(repo, { files: clean, tree: state.tree, workingTree: state.tree, into });
    const [disk, writer] = [new Disk(into), new ObjectWriter(repo)];
    for (const [path, { mode }] of clean) {
      entries.set(path, { mode, oid: writer.add("blob", disk.read(path, disk.stat(path)!)) });
      await writer.flushIfLarge();
    }
    await writer.flush();
  });
  return entries;
}

/** The files that are the same in both trees and differed on disk. It writes blobs, so give it a scratch view. */
export async function changesOnDiskOnly(view: Repo, from: State, to: State): Promise<TreeChange[]> {
  const [was, is] = [from, to].map(({ details }) => new Map(details.raw.map(({ path, oid }) => [path, oid])));
  const files = new Map<string, Entry>();
  for (const path of new Set([...was!.keys(), ...is!.keys()])) {
    if (was!.get(path) === is!.get(path)) continue;
    const entry = await fileAt(view.objects, to.tree, path);
    if (entry && isRegular(entry.mode) && sameEntry(entry, await fileAt(view.objects, from.tree, path)))
      files.set(path, entry);
  }
  if (files.size === 0) return [];
  const [before, after] = [await onDisk(view, from, files), await onDisk(view, to, files)];
  return [...files.keys()]
    .map((path) => ({ path, before: before.get(path), after: after.get(path) }))
    .filter((change) => !sameEntry(change.before, change.after));
}
