// Writes an operation's new files aside and stores the old ones. No project file has changed yet, so a failure here does
// no harm.
import { chmodSync, copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CheckpointError } from "../../errors.js";
import { Mode } from "../../git/objects.js";
import { missingObject } from "../../git/reader.js";
import type { Repo } from "../../git/repo.js";
import { workFolder } from "../../git/side-paths.js";
import { ObjectWriter } from "../../git/writer.js";
import { osPath } from "../../os/bytes.js";
import { statIfPresent } from "../../os/files.js";
import { makeLink } from "../../os/links.js";
import { byPath } from "../../os/paths.js";
import { Disk, modeOnDisk } from "../capture/disk.js";
import { IN_MEMORY_LIMIT } from "../capture/hashing.js";
import { blobOf, checkOutVersions, needsCheckout } from "../files/bytes.js";
import { writeBlob } from "../files/checkout.js";
import { differingKeys } from "../files/diff.js";
import type { Details, Touched } from "../format/details.js";
import { storeIgnored, type IgnoredFile } from "../ignored/store.js";
import { idOfFile, type Existing, type FilePlan, type Write } from "./file-plan.js";

export interface Prepared extends Write {
  /** Where the new file waits, and the id of its bytes. */
  draft: string;
  oid: string;
}

async function writeDraft(repo: Repo, { path, wanted, existing }: Write, draft: string): Promise<void> {
  const file = `${repo.root}/${path}`;
  if (wanted.mode === Mode.link && repo.config.flag("core.symlinks", true))
    makeLink(await blobOf(path, wanted), draft, file);
  else if (wanted.keepsBytes && existing?.stats.isFile()) copyFileSync(osPath(file), draft);
  else if (wanted.bytes) writeFileSync(draft, wanted.bytes, { mode: 0o600 });
  else await writeBlob(wanted.store, wanted.oid, path, draft, 0o600);
}

export async function prepareWrites(repo: Repo, plan: FilePlan): Promise<Prepared[]> {
  const folder = workFolder(repo);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  repo.progress("Preparing files");
  const clean = plan.writes.filter(({ wanted }) => needsCheckout(wanted) && !wanted.keepsBytes);
  const checkedOut = await checkOutVersions(
    new Map(clean.map(({ path, wanted }) => [path, wanted])),
    join(folder, "checkout"),
    plan.now,
  );
  const prepared: Prepared[] = [];
  for (const [done, write] of plan.writes.entries()) {
    repo.progress(`Preparing files (${done} of ${plan.writes.length})`);
    const draft = checkedOut.get(write.path) ?? join(folder, String(done));
    if (!checkedOut.has(write.path)) await writeDraft(repo, write, draft);
    const oid = await idOfFile(repo, draft);
    if (
      write.wanted.isExact &&
      (write.wanted.store.hash === repo.hash ? oid : await idOfFile(write.wanted.store, draft)) !==
        write.wanted.oid
    )
      throw missingObject(`an undamaged copy of ${write.path}`);
    if (statIfPresent(draft)!.isFile()) chmodSync(osPath(draft), write.permissions);
    prepared.push({ ...write, draft, oid });
  }
  return prepared;
}

async function store(
  writer: ObjectWriter,
  disk: Disk,
  path: string,
  { stats, oid }: Existing,
): Promise<IgnoredFile> {
  // The object may be there already. Reading it through proves that it is whole.
  const held = await writer.repo.objects.stream(oid, () => {}).catch(() => undefined);
  if (!held) {
    const [stored] =
      stats.size > IN_MEMORY_LIMIT
        ? await writer.addFiles([disk.file(path)], "as-is")
        : [writer.add("blob", disk.read(path, stats))];
    if (stored !== oid)
      throw new CheckpointError(
        "files-changing",
        `${path} is being written to, so no file was changed`,
        "stop what is writing to it and try again",
      );
    await writer.flushIfLarge();
  }
  return { mode: modeOnDisk(stats), oid, permissions: stats.mode & 0o777 };
}

/**
 * Stores each file that the plan will overwrite or remove, whether or not a snapshot would hold it. An ignored file
 * goes to the backup, if there is one.
 */
export async function storeTouched(
  writer: ObjectWriter,
  { writes, removals, now }: FilePlan,
): Promise<Pick<Details, "touched" | "touchedIgnored" | "ignored">> {
  const { repo } = writer;
  const disk = new Disk(repo.root);
  const set = await now.ignoredSet();
  const backup = set && { writer: new ObjectWriter(set.backup), files: new Map(set.files) };
  const [touched, touchedIgnored] = [[], []] as [Touched[], string[]];
  const all: (Partial<Write> & { path: string })[] = [...writes, ...removals];
  for (const [done, { path, existing, wanted }] of all.entries()) {
    repo.progress(`Saving the present files (${done} of ${all.length})`);
    if (backup && (existing ? (await now.at(path)).isIgnored : wanted?.isIgnored)) {
      if (existing) backup.files.set(path, await store(backup.writer, disk, path, existing));
      touchedIgnored.push(path);
    } else {
      const copy = existing && (await store(writer, disk, path, existing));
      touched.push({ path, ...copy, permissions: copy?.mode === Mode.link ? undefined : copy?.permissions });
    }
  }
  await backup?.writer.flush();
  const hasMore = backup && differingKeys(set.files, backup.files).length > 0;
  const ignored = hasMore
    ? await storeIgnored(repo, backup.writer, { ...set, files: backup.files })
    : now.state.details.ignored;
  return { touched: touched.sort(byPath), touchedIgnored, ignored };
}
