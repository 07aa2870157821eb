// The only code that overwrites or removes project files. The safety snapshot is published before it runs.
import { chmodSync, constants, copyFileSync, lstatSync, mkdirSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import { attempt, reasonOf, systemCode } from "../../errors.js";
import type { Repo } from "../../git/repo.js";
import { osPath } from "../../os/bytes.js";
import { namesIn, removeAll, signatureOf } from "../../os/files.js";
import { removeFile, renamePath } from "../../os/held-files.js";
import { makeLink, readLink } from "../../os/links.js";
import { ancestorsOf, foldersAbove, isWithin, joinPath, nameOf, parentOf, pathsOf } from "../../os/paths.js";
import { count, some } from "../../text/words.js";
import { Disk } from "../capture/disk.js";
import { Spellings } from "../capture/spellings.js";
import type { Details } from "../format/details.js";
import { idOnDisk, type Existing, type FilePlan } from "./file-plan.js";
import type { Prepared } from "./prepare.js";

const CROSSING = ".git-checkpoint-incoming";

/**
 * Checks, just before a file is changed, that it is still as planned: not edited since, and with no new link in the
 * way.
 */
async function checkUnchanged(repo: Repo, path: string, existing: Existing | undefined): Promise<void> {
  const disk = new Disk(repo.root);
  const stats = disk.stat(path);
  if (!stats || stats.isDirectory() || signatureOf(stats) === signatureOf(existing?.stats)) return;
  // Replacing another hard link to the same file also changes its times.
  const sameBytes =
    stats.mode === existing?.stats.mode && (await idOnDisk(repo, disk, path, stats)) === existing.oid;
  if (!sameBytes) throw new Error("it changed after it was saved");
}

function removeEmptyFolders(repo: Repo, removed: readonly string[], written: readonly string[]): void {
  const disk = new Disk(repo.root);
  const needed = new Set(foldersAbove(written));
  const folders = foldersAbove(removed).filter((folder) => !needed.has(folder));
  // One that still holds something stays.
  for (const folder of folders.sort((a, b) => b.length - a.length))
    attempt(
      () =>
        disk.folder(folder) && !isWithin(repo.cwd, disk.file(folder)) && rmdirSync(osPath(disk.file(folder))),
    );
}

/** Removes a folder that holds nothing but other empty folders, and fails on any other. */
function removeEmptyTree(folder: string): void {
  for (const name of namesIn(folder)) if (new Disk(folder).folder(name)) removeEmptyTree(join(folder, name));
  rmdirSync(osPath(folder));
}

function makeFolders(repo: Repo, path: string, details: Details): void {
  const disk = new Disk(repo.root);
  const missing = ancestorsOf(path).filter((folder) => !disk.folder(folder));
  for (const folder of missing) {
    const recorded = details.private.find((entry) => entry.path === folder)?.permissions;
    // Not recursive, so that a file or a link in the way is an error and is never followed.
    mkdirSync(osPath(disk.file(folder)), { mode: ((recorded ?? 0o777) | 0o700) & ~(details.umask ?? 0) });
  }
}

/** Gives the folders above `paths` that spelling. They can have another where they hold files that no snapshot does. */
function respellFolders(repo: Repo, paths: readonly string[]): void {
  const [disk, spellings] = [new Disk(repo.root), new Spellings(repo)];
  for (const folder of foldersAbove(paths)) {
    const onDisk = joinPath(parentOf(folder), nameOf(spellings.of(folder)));
    if (onDisk !== folder && disk.folder(onDisk))
      attempt(() => renamePath(disk.file(onDisk), disk.file(folder)));
  }
}

function putInPlace(repo: Repo, { path, draft, permissions }: Prepared): void {
  const disk = new Disk(repo.root);
  if (disk.folder(path)) removeEmptyTree(disk.file(path));
  try {
    renamePath(draft, disk.file(path));
  } catch (error) {
    if (systemCode(error) !== "EXDEV") throw error;
    // .git is on another file system. Copy next to the file, so that the last step is still a rename.
    const beside = disk.file(joinPath(parentOf(path), `${CROSSING}-${process.pid}`));
    const [from, to] = [osPath(draft), osPath(beside)];
    try {
      if (lstatSync(from).isSymbolicLink()) makeLink(readLink(draft), beside, disk.file(path));
      else {
        copyFileSync(from, to, constants.COPYFILE_EXCL);
        chmodSync(to, permissions);
      }
      renamePath(beside, disk.file(path));
    } finally {
      removeAll(beside);
    }
  }
}

/** Does all that it can, and reads the result back. Resolves to the paths that are not as planned, in words. */
export async function applyFiles(
  repo: Repo,
  plan: FilePlan,
  prepared: readonly Prepared[],
): Promise<string | undefined> {
  const failures = new Map<string, string>();
  const each = async <T extends { path: string }>(
    activity: string,
    items: readonly T[],
    act: (item: T) => Promise<void>,
  ): Promise<void> => {
    for (const [done, item] of items.entries()) {
      repo.progress(`${activity} (${done} of ${items.length})`);
      if (!failures.has(item.path))
        await act(item).catch((error: unknown) => failures.set(item.path, reasonOf(error)));
    }
  };

  await each("Removing files", plan.removals, async ({ path, existing }) => {
    await checkUnchanged(repo, path, existing);
    if (new Disk(repo.root).stat(path)) removeFile(`${repo.root}/${path}`);
  });
  removeEmptyFolders(repo, pathsOf(plan.removals), pathsOf(prepared));
  respellFolders(repo, pathsOf(prepared));
  await each("Restoring files", prepared, async (write) => {
    makeFolders(repo, write.path, plan.target.details);
    await checkUnchanged(repo, write.path, write.existing);
    putInPlace(repo, write);
  });

  const [disk, spellings] = [new Disk(repo.root), new Spellings(repo)];
  await each("Checking the result", prepared, async ({ path, oid }) => {
    const stats = disk.stat(path);
    if (!stats || (await idOnDisk(repo, disk, path, stats)) !== oid)
      throw new Error("something else changed it again");
    if (!spellings.agrees(path)) throw new Error(`the disk spells it ${spellings.of(path)}`);
  });
  for (const { path } of plan.removals)
    if (!failures.has(path) && spellings.stat(path)?.isDirectory() === false)
      failures.set(path, "something else created it again");
  const named = [...failures].map(([path, reason]) => `${path} (${reason})`);
  return named.length > 0 ? `${count(named.length, "file")} could not be changed: ${some(named)}` : undefined;
}
