// Turns changed files into blobs.
import { createReadStream } from "node:fs";
import { blobId, newHash, type Entry } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { GitError } from "../../git/run.js";
import type { ObjectWriter } from "../../git/writer.js";
import { osPath, quoteForGit } from "../../os/bytes.js";
import { isAbsence, isLink, type BriefStats } from "../../os/files.js";
import { pathsOf } from "../../os/paths.js";
import type { StatCache } from "../../os/stat-cache.js";
import { some } from "../../text/words.js";
import { survivesCheckout, type Conversion } from "./conversion.js";
import { hasChangedType, isDenied, type Disk } from "./disk.js";
import { failsFsck } from "./fsck.js";

/** Git reads anything larger itself, to keep our memory small. */
export const IN_MEMORY_LIMIT = 2 * 2 ** 20;
const LFS_POINTER_LIMIT = 1024;

export interface FileToHash {
  path: string;
  stats: BriefStats;
  tracked: Entry | undefined;
  conversion: Conversion | undefined;
  /** The blob in HEAD, for a file with a conversion. It decides which of the file's blobs a snapshot holds. */
  committed: string | undefined;
  oversized: boolean;
}

export interface Hashed {
  /** The bytes on disk. */
  raw: string;
  /** What `git add` would store. */
  blob: string;
  /** A checkout of `blob` might not give `raw`. */
  lossy?: true;
  failsFsck?: true;
  /** The clean filter failed, so `blob` is not its output. It gets another try next time. */
  filterFailed?: true;
}

export type Outcome = Hashed | "gone" | "unreadable" | "too-large";

/** Has git store these files. One that fails would stop them all, so after a failure each is tried by itself. */
async function addEach(
  writer: ObjectWriter,
  paths: string[],
  form: "as-is" | "converted",
): Promise<(string | undefined)[]> {
  try {
    return await writer.addFiles(paths, form);
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    if (paths.length === 1) return [undefined];
    const half = paths.length >> 1;
    return [
      ...(await addEach(writer, paths.slice(0, half), form)),
      ...(await addEach(writer, paths.slice(half), form)),
    ];
  }
}

/** The id that a file would get, without storing it. */
export async function idOfLargeFile(repo: Repo, path: string): Promise<string> {
  const [oid] = await repo.git.lines(["hash-object --no-filters --stdin-paths"], {
    input: `${quoteForGit(path)}\n`,
  });
  return oid!;
}

/**
 * Whether a file is the content that an LFS pointer names. Git is not asked, because the LFS filter would store a
 * copy of the file.
 */
async function matchesLfsPointer(repo: Repo, { path, stats }: FileToHash, pointer: string): Promise<boolean> {
  const text = (await repo.objects.read(pointer))?.content.toString() ?? "";
  const [, digest, size] = /^version .*\noid sha256:(\w+)\nsize (\d+)\n$/.exec(text) ?? [];
  if (Number(size) !== stats.size) return false;
  const hash = newHash("sha256");
  for await (const chunk of createReadStream(osPath(`${repo.root}/${path}`))) hash.update(chunk as Buffer);
  return hash.digest("hex") === digest;
}

/** Decides about a file over the size limit. It is skipped, unless it is tracked and only its times have changed. */
async function hashOversized(repo: Repo, file: FileToHash): Promise<Outcome> {
  const { path, stats, tracked, conversion, committed } = file;
  if (!tracked) return "too-large";
  const [size] = await repo.git.lines(["cat-file -s", tracked.oid], { accept: [128] });
  // A pointer that is only staged will not do: a rollback would take its text for the file's exact bytes.
  const mayBePointer =
    conversion?.filter === "lfs" && committed === tracked.oid && Number(size) < LFS_POINTER_LIMIT;
  const same =
    Number(size) === stats.size
      ? (await idOfLargeFile(repo, path).catch(() => undefined)) === tracked.oid
      : mayBePointer && (await matchesLfsPointer(repo, file, tracked.oid).catch(() => false));
  return same ? { raw: tracked.oid, blob: tracked.oid } : "too-large";
}

async function needsGitToConvert(
  repo: Repo,
  { conversion, tracked }: FileToHash,
  raw: string,
  content: Buffer | undefined,
): Promise<boolean> {
  if (!conversion || raw === tracked?.oid) return false;
  if (conversion.opaque || !content) return true;
  if (!content.includes("\r\n")) return false;
  const committed =
    conversion.endings === "auto" && tracked ? await repo.objects.read(tracked.oid) : undefined;
  return !committed?.content.includes("\r\n");
}

async function hashAfresh(
  writer: ObjectWriter,
  disk: Disk,
  files: readonly FileToHash[],
): Promise<Map<string, Outcome>> {
  const { repo } = writer;
  const outcomes = new Map<string, Outcome>();
  const toConvert: [string, Hashed][] = [];
  const record = async (file: FileToHash, raw: string, content?: Buffer): Promise<void> => {
    const hashed: Hashed = { raw, blob: raw };
    outcomes.set(file.path, hashed);
    if (file.conversion && !(content && survivesCheckout(content, file.conversion))) hashed.lossy = true;
    if (raw !== file.tracked?.oid && (await failsFsck(repo, file.path, isLink(file.stats), content)))
      hashed.failsFsck = true;
    else if (await needsGitToConvert(repo, file, raw, content)) toConvert.push([file.path, hashed]);
  };

  const large: FileToHash[] = [];
  for (const [done, file] of files.entries()) {
    repo.progress(`Reading changed files (${done} of ${files.length})`);
    if (file.oversized) outcomes.set(file.path, await hashOversized(repo, file));
    else if (file.stats.size > IN_MEMORY_LIMIT) large.push(file);
    else {
      let content: Buffer;
      try {
        content = disk.read(file.path, file.stats);
      } catch (error) {
        if (!isDenied(error) && !isAbsence(error) && !hasChangedType(error)) throw error;
        outcomes.set(file.path, disk.peek(file.path) ? "unreadable" : "gone");
        continue;
      }
      const raw = blobId(repo.hash, content);
      if (raw !== file.tracked?.oid) writer.add("blob", content, raw);
      await record(file, raw, content);
      await writer.flushIfLarge();
    }
  }

  const largeIds = await addEach(writer, pathsOf(large), "as-is");
  for (const [at, file] of large.entries()) {
    const raw = largeIds[at];
    if (raw) await record(file, raw);
    else outcomes.set(file.path, disk.peek(file.path) ? "unreadable" : "gone");
  }

  const names = toConvert.map(([path]) => path);
  const converted = await addEach(writer, names, "converted");
  toConvert.forEach(([, hashed], at) => {
    hashed.blob = converted[at] ?? hashed.raw;
    if (!converted[at]) hashed.filterFailed = true;
  });
  const failed = toConvert.filter((_, at) => !converted[at]).map(([path]) => path);
  if (failed.length > 0) repo.warn(`a filter failed on ${some(failed)}; the bytes were saved as they are`);
  return outcomes;
}

/** All that a file's outcome depends on, besides its bytes. */
export const basisOf = (file: Partial<FileToHash>): string =>
  ["", file.tracked?.oid, file.conversion?.key, file.committed, file.oversized].join();

/** Hashes the files that the cache does not know as they are. */
export async function hashFiles(
  writer: ObjectWriter,
  disk: Disk,
  files: readonly FileToHash[],
  cache: StatCache<Outcome>,
): Promise<Map<string, Outcome>> {
  const cached = (file: FileToHash): Outcome | undefined => cache.get(file.path, file.stats, basisOf(file));
  const uncached = files.filter((file) => !cached(file));
  const outcomes = await hashAfresh(writer, disk, uncached);
  for (const file of files) {
    const outcome = outcomes.get(file.path);
    if (!outcome) outcomes.set(file.path, cached(file)!);
    else if (typeof outcome === "string" ? outcome !== "unreadable" : !outcome.filterFailed)
      cache.set(file.path, file.stats, outcome, basisOf(file));
  }
  return outcomes;
}
