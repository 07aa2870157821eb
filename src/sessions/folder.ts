// A session folder as a map of files, from the disk or from a commit.
import { readFileSync } from "node:fs";
import { CheckpointError } from "../errors.js";
import { blobId, Mode, sameEntry, type Entry } from "../git/objects.js";
import type { Repo } from "../git/repo.js";
import type { ObjectWriter } from "../git/writer.js";
import { osPath } from "../os/bytes.js";
import { filesBelow, statIfPresent } from "../os/files.js";
import { looksLikeDotGit, nameOf } from "../os/paths.js";
import { HAS_EXECUTABLE_BIT } from "../os/platform.js";
import { checkTextSize } from "../text/decode.js";
import { kindOfFile } from "./session.js";

/** By path within the folder. */
export type Folder = Map<string, Entry>;

export const MAX_ARTIFACT_BYTES = 50 * 2 ** 20;

/** The bytes of files, whether git has them yet or not. */
export class Contents {
  private readonly fresh = new Map<string, Buffer>();

  constructor(readonly repo: Repo) {}

  add(bytes: Buffer, mode: number = Mode.file): Entry {
    const oid = blobId(this.repo.hash, bytes);
    this.fresh.set(oid, bytes);
    return { mode, oid };
  }

  async read({ oid }: Entry): Promise<Buffer> {
    return this.fresh.get(oid) ?? this.repo.objects.content(oid);
  }

  /** Queues the folder's tree, and each blob that `stored` does not have. */
  async store(writer: ObjectWriter, folder: Folder, stored: Folder): Promise<string> {
    writer.assumeStored([...stored.values()].map(({ oid }) => oid));
    for (const { oid } of folder.values()) {
      const bytes = this.fresh.get(oid);
      if (bytes) writer.add("blob", bytes, oid);
      await writer.flushIfLarge();
    }
    return writer.editTree(undefined, folder);
  }
}

/** Names that git itself gives a meaning, or would reject. A session's history has no place for them. */
export function isReserved(path: string): boolean {
  return (
    looksLikeDotGit(path) ||
    path.split("/").some((name) => /^\.git(modules|attributes)$|^gi\w+~\d$/i.test(name))
  );
}

/** Reads a note file from disk, never through a link. */
export function readNoteFile(repo: Repo, path: string): Buffer | undefined {
  const file = `${repo.root}/${path}`;
  const stats = statIfPresent(file);
  if (!stats) return undefined;
  if (!stats.isFile())
    throw new CheckpointError("not-a-file", `${path} is a link or a folder`, "put the file itself there");
  checkTextSize(path, stats.size);
  return readFileSync(osPath(file));
}

/** Reads a session folder from disk, without links, nested repositories and oversized artifacts. */
export function readFolder(contents: Contents, folder: string, root: string = contents.repo.root): Folder {
  const repo = { ...contents.repo, root };
  const top = `${repo.root}/${folder}`;
  const files: Folder = new Map();
  for (const path of filesBelow(
    top,
    (inner) => nameOf(inner) !== ".git" && !statIfPresent(`${top}/${inner}/.git`),
  )) {
    const stats = statIfPresent(`${top}/${path}`);
    const isArtifact = stats?.isFile() && stats.size <= MAX_ARTIFACT_BYTES && !isReserved(path);
    const bytes = kindOfFile(path)
      ? readNoteFile(repo, `${folder}/${path}`)
      : isArtifact
        ? readFileSync(osPath(`${top}/${path}`))
        : undefined;
    if (bytes && stats)
      files.set(path, contents.add(bytes, stats.mode & 0o100 ? Mode.executable : Mode.file));
  }
  return files;
}

export function sameFolder(a: Folder, b: Folder): boolean {
  return a.size === b.size && [...a].every(([path, entry]) => sameEntry(entry, b.get(path)));
}

/** Where the disk cannot say which files are executable, `known` does. */
export function withModesOf(known: Folder, onDisk: Folder): Folder {
  if (HAS_EXECUTABLE_BIT) return onDisk;
  return new Map(
    [...onDisk].map(([path, { oid, mode }]) => [path, { oid, mode: known.get(path)?.mode ?? mode }]),
  );
}
