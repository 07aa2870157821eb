// Writes a step's new files aside and stores the old ones. No project file has changed yet, so a failure here does
// no harm.
import { chmodSync, copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { CheckpointError } from "../../errors.js";
import { Mode } from "../../git/objects.js";
import { missingObject } from "../../git/reader.js";
import type { Repo } from "../../git/repo.js";
import { workFolder } from "../../git/side-paths.js";
import type { ObjectWriter } from "../../git/writer.js";
import { osPath } from "../../os/bytes.js";
import { makeLink } from "../../os/links.js";
import { byPath } from "../../os/paths.js";
import type { WorkingTree } from "../capture/capture.js";
import { Disk } from "../capture/disk.js";
import { IN_MEMORY_LIMIT } from "../capture/hashing.js";
import type { Touched } from "../format/details.js";
import { checkOutAside, writeBlob } from "./checkout.js";
import { idOnDisk, type Existing, type FilePlan, type Write } from "./file-plan.js";

export interface Prepared extends Write {
  /** Where the new file waits, and the id of its bytes. */
  draft: string;
  oid: string;
}

async function writeExact(repo: Repo, { path, wanted }: Write, draft: string): Promise<void> {
  if (wanted.mode === Mode.link && repo.config.flag("core.symlinks", true)) {
    return makeLink(await repo.objects.content(wanted.oid), draft, `${repo.root}/${path}`);
  }
  await writeBlob(repo, wanted.oid, path, draft, 0o600);
}

export async function prepareWrites(repo: Repo, working: WorkingTree, plan: FilePlan): Promise<Prepared[]> {
  const folder = workFolder(repo);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const viaGit = ({ wanted }: Write): boolean => wanted.form === "checkout" && wanted.mode !== Mode.link;
  const files = new Map(plan.writes.filter(viaGit).map(({ path, wanted }) => [path, wanted]));
  repo.progress("Preparing files");
  await checkOutAside(repo, {
    files,
    tree: plan.target.tree,
    workingTree: working.tree,
    into: join(folder, "checkout"),
  });

  const drafts = new Disk(folder);
  const prepared: Prepared[] = [];
  for (const [done, write] of plan.writes.entries()) {
    repo.progress(`Preparing files (${done} of ${plan.writes.length})`);
    const name = viaGit(write) ? `checkout/${write.path}` : String(done);
    const draft = drafts.file(name);
    const copied =
      write.wanted.form === "present" && write.existing?.stats.isFile() && write.wanted.mode !== Mode.link;
    if (copied) copyFileSync(osPath(`${repo.root}/${write.path}`), draft);
    else if (!viaGit(write)) await writeExact(repo, write, draft);
    const stats = drafts.stat(name)!;
    const oid = await idOnDisk(repo, drafts, name, stats);
    if (write.wanted.form === "exact" && oid !== write.wanted.oid)
      throw missingObject(`an undamaged copy of ${write.path}`);
    if (stats.isFile()) chmodSync(osPath(draft), write.permissions);
    prepared.push({ ...write, draft, oid });
  }
  return prepared;
}

async function store(
  writer: ObjectWriter,
  disk: Disk,
  path: string,
  { stats, oid }: Existing,
): Promise<Touched> {
  // The object may be there already. Reading it through proves that it is whole.
  const held = await writer.repo.objects.stream(oid, () => {}).catch(() => undefined);
  if (!held) {
    const [stored] =
      stats.size > IN_MEMORY_LIMIT
        ? await writer.addFiles([path], "as-is")
        : [writer.add("blob", disk.read(path, stats))];
    if (stored !== oid) {
      throw new CheckpointError(
        "files-changing",
        `${path} is being written to, so no file was changed`,
        "stop what is writing to it and try again",
      );
    }
    await writer.flushIfLarge();
  }
  if (stats.isSymbolicLink()) return { path, mode: Mode.link, oid };
  return {
    path,
    mode: stats.mode & 0o100 ? Mode.executable : Mode.file,
    oid,
    permissions: stats.mode & 0o777,
  };
}

/** Stores each file that the plan will overwrite or remove, whether or not a snapshot would hold it. */
export async function storeTouched(writer: ObjectWriter, plan: FilePlan): Promise<Touched[]> {
  const disk = new Disk(writer.repo.root);
  const touched: Touched[] = [];
  for (const { path, existing } of [...plan.writes, ...plan.removals]) {
    writer.repo.progress(
      `Saving the present files (${touched.length} of ${plan.writes.length + plan.removals.length})`,
    );
    touched.push(existing ? await store(writer, disk, path, existing) : { path });
  }
  return touched.sort(byPath);
}
