// The only code that changes note files on disk. Their old bytes are in a published snapshot by then.
import { rmdirSync, rmSync } from "node:fs";
import { CheckpointError } from "../../errors.js";
import { blobId, Mode, sameEntry, type Entry } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { osPath } from "../../os/bytes.js";
import { readIfPresent, replaceFile, statIfPresent } from "../../os/files.js";
import { onceFree } from "../../os/held-files.js";
import { ancestorsOf, escapesWorktree, isImpossible, nameOf } from "../../os/paths.js";
import type { Contents, Folder } from "../folder.js";
import { kindOfFile } from "../session.js";

export interface FileEdit {
  path: string;
  /** What is expected on disk, and what is to replace it. */
  from: Entry | undefined;
  to: Entry | undefined;
}

export function editsBetween(folder: string, from: Folder, to: Folder): FileEdit[] {
  const paths = [...new Set([...from.keys(), ...to.keys()])].filter(
    (path) => !sameEntry(from.get(path), to.get(path)),
  );
  return paths.map((path) => ({ path: `${folder}/${path}`, from: from.get(path), to: to.get(path) }));
}

export function checkFileName(path: string): void {
  if (!isImpossible(path)) return;
  const hint = "use another name; if it came from someone else, ask them to rename it and push again";
  throw new CheckpointError("unsafe-path", `Windows cannot have a file called ${path}`, hint);
}

export function checkWritable(repo: Repo, path: string): void {
  checkFileName(path);
  const link = [...ancestorsOf(path), path].find((place) =>
    statIfPresent(`${repo.root}/${place}`)?.isSymbolicLink(),
  );
  if (link === undefined && !escapesWorktree(path)) return;
  throw new CheckpointError(
    "unsafe-path",
    `${link ?? path} is a link or leaves the worktree, and notes are never written through one`,
    "make it a real folder or file",
  );
}

function checkUnchanged(repo: Repo, { path, from }: FileEdit): void {
  const file = `${repo.root}/${path}`;
  const bytes = statIfPresent(file)?.isDirectory() ? undefined : readIfPresent(file);
  if ((bytes && blobId(repo.hash, bytes)) === from?.oid) return;
  throw new CheckpointError(
    "notes-changing",
    `${path} changed while it was being saved, or is too large to be saved`,
    "try again",
  );
}

/**
 * Orders the writes: removals, then the history, then the rest. So after a crash, what left CONTEXT.md is in at
 * least one of the two.
 */
const writeOrder = ({ path, to }: FileEdit): number =>
  !to ? 0 : ["history", "log"].includes(kindOfFile(nameOf(path)) ?? "") ? 1 : 2;

/**
 * Writes each file in `drafts`, a folder of ours, and moves it into place, so that a crash leaves no half-written
 * note.
 */
export async function writeFiles(
  contents: Contents,
  edits: readonly FileEdit[],
  drafts: string,
): Promise<void> {
  const { repo } = contents;
  for (const edit of edits) checkUnchanged(repo, edit);
  for (const { path, to } of [...edits].sort((a, b) => writeOrder(a) - writeOrder(b))) {
    const file = `${repo.root}/${path}`;
    if (!to) onceFree(() => rmSync(osPath(file), { force: true }));
    else {
      const stats = statIfPresent(file);
      if (stats?.isDirectory()) rmdirSync(osPath(file));
      const mode = stats?.isFile() ? stats.mode & 0o666 : 0o666 & ~process.umask();
      replaceFile(file, await contents.read(to), {
        mode: to.mode === Mode.executable ? mode | ((mode & 0o444) >> 2) : mode,
        drafts,
      });
    }
  }
}
