// Copies the covered ignored files to the backup whenever one has changed. Most of the time that is a `stat` of each.
import { messageOf } from "../../errors.js";
import { worktreeTime } from "../../git/file-clock.js";
import { objectId } from "../../git/hash.js";
import { Mode, sameEntry } from "../../git/objects.js";
import { moveRefs } from "../../git/refs.js";
import { withBareRepo, type Repo } from "../../git/repo.js";
import type { ContentOf } from "../../git/side-file.js";
import { entryAt } from "../../git/trees.js";
import { ObjectWriter } from "../../git/writer.js";
import { isSettled, signatureOf, statIfPresent } from "../../os/files.js";
import { withLock } from "../../os/lock.js";
import { attempt } from "../../os/owner.js";
import { coveredBy } from "../../os/paths.js";
import type { WorkingTree } from "../capture/capture.js";
import { Disk } from "../capture/disk.js";
import { matcherFor, readSettings } from "../capture/settings.js";
import { newId } from "../format/ids.js";
import { NOT_SAVED } from "../nested.js";
import {
  BACKUP_PATIENCE_MS,
  backupFile,
  backupFolderOf,
  backupLock,
  noteBackupFailure,
} from "./backup-folder.js";
import { companionsOf, isDatabase, listCoverage, MAX_FILE_BYTES } from "./coverage.js";
import {
  commitIgnored,
  IGNORED_FAILURE,
  IGNORED_REFS,
  ignoredCache,
  isIgnoredFailure,
  type IgnoredFiles,
} from "./store.js";

/** This many of the ignored files that edit calls have named stay covered, the latest first. */
const MOST_NAMED = 200;

export interface IgnoredRequest {
  /** Asks git anew which ignored files there are. */
  relist?: boolean | undefined;
  /** Paths to cover if they are ignored, wherever they are and up to `checkpoint.maxFileSize`. */
  named?: readonly string[] | undefined;
}

type Cache = ContentOf<typeof ignoredCache>;

async function update(
  backup: Repo,
  repo: Repo,
  working: WorkingTree,
  cache: Cache,
  named: readonly string[],
): Promise<Cache> {
  const disk = new Disk(repo.root);
  const writer = new ObjectWriter(backup);
  const skipped = new Set(working.details.skipped.map(({ path }) => path));
  const inSnapshot = async (path: string): Promise<boolean> =>
    coveredBy(path, skipped) !== undefined || (await entryAt(repo.objects, working.tree, path)) !== undefined;
  const added: string[] = [];
  for (const path of named) if (disk.peek(path) && !(await inSnapshot(path))) added.push(path);
  const { maxFileSize, excludePatterns } = readSettings(repo);
  const exclude = await matcherFor(added.length > 0 ? excludePatterns : []);
  const allNamed = [...new Set([...added.filter((path) => !exclude(path)), ...cache.named])].slice(
    0,
    Math.max(MOST_NAMED, added.length),
  );
  const known = new Map(cache.files.map((file) => [file.path, file]));
  const files: Cache["files"] = [];
  const lookedAt = worktreeTime(repo);
  for (const path of new Set([
    ...allNamed,
    ...cache.listed.flatMap((listed) => (isDatabase(listed) ? [listed, ...companionsOf(listed)] : listed)),
  ])) {
    const old = known.get(path);
    const stats = working.partial?.includes(path) === false ? "unseen" : disk.peek(path);
    if (old && (stats === "unseen" || (typeof stats === "object" && signatureOf(stats) === old.signature)))
      files.push(old);
    else if (typeof stats === "object" && (stats.isFile() || stats.isSymbolicLink())) {
      const fits = stats.size <= (allNamed.includes(path) ? maxFileSize : MAX_FILE_BYTES);
      const bytes = fits && !(await inSnapshot(path)) ? attempt(() => disk.read(path, stats)) : undefined;
      if (!bytes) continue;
      const oid = objectId(repo.hash, "blob", bytes);
      if (oid !== old?.oid && !repo.scratch) writer.add("blob", bytes, oid);
      await writer.flushIfLarge();
      const mode = stats.isSymbolicLink() ? Mode.link : stats.mode & 0o100 ? Mode.executable : Mode.file;
      files.push({
        path,
        mode,
        oid,
        permissions: stats.mode & 0o777,
        signature: isSettled(stats, lookedAt) ? signatureOf(stats) : "",
      });
    }
  }
  const isSame =
    files.length === known.size &&
    files.every(
      (file) =>
        sameEntry(file, known.get(file.path)) && file.permissions === known.get(file.path)!.permissions,
    );
  const id = isSame ? cache.id : repo.scratch ? NOT_SAVED : newId();
  // Without the lock, a compaction could remove these objects before the ref holds them.
  if (!isSame && !repo.scratch)
    await withLock(backupLock(backup.commonDir), { patienceMs: BACKUP_PATIENCE_MS }, async () =>
      moveRefs(writer, [{ ref: IGNORED_REFS + id, from: undefined, to: await commitIgnored(writer, files) }]),
    );
  return { ...cache, id, named: allNamed, files };
}

/**
 * Call before the scan, so that git lists the ignored files beside it. The function that this returns then records
 * them in the working tree's state. Where that fails, the state says nothing of ignored files.
 */
export function startIgnored(
  repo: Repo,
  { relist, named = [] }: IgnoredRequest,
): (working: WorkingTree) => Promise<void> {
  const folder = backupFolderOf(repo);
  if (folder === undefined) return () => Promise.resolve();
  const stored = ignoredCache.read(repo);
  // A prune may have dropped the set, and with it the copies that the cache counts on.
  const isHeld = stored?.id === undefined || statIfPresent(`${folder}/${IGNORED_REFS}${stored.id}`);
  const old =
    stored?.backup !== folder ? undefined : isHeld ? stored : { ...stored, id: undefined, files: [] };
  const coverage = relist || !old ? listCoverage(repo) : undefined;
  coverage?.catch(() => {}); // It is awaited below, unless the scan fails first.
  return async (working) => {
    try {
      const known: Cache = {
        backup: folder,
        listed: [],
        uncovered: [],
        named: [],
        files: [],
        ...old,
        ...(await coverage),
      };
      const cache = await withBareRepo(repo, folder, (backup) => update(backup, repo, working, known, named));
      if (!repo.scratch && JSON.stringify(cache) !== JSON.stringify(old)) ignoredCache.write(repo, cache);
      working.details.ignored = cache.id;
      working.ignoredFiles = new Map(cache.files.map((file) => [file.path, file]));
      const noted = repo.scratch || working.partial ? undefined : backupFile.read(repo);
      if (noted?.failure && isIgnoredFailure(noted.failure)) backupFile.write(repo, { name: noted.name });
    } catch (error) {
      noteBackupFailure(repo, new Error(`${IGNORED_FAILURE}: ${messageOf(error)}`));
    }
  };
}

/** After a recovery, goes on from the set `id`. Those of its files that no rule picks were named by edits, and stay covered. */
export async function resumeIgnored(
  repo: Repo,
  backup: Repo,
  id: string,
  files: IgnoredFiles,
): Promise<void> {
  const folder = backupFolderOf(repo);
  if (folder !== backup.commonDir) return;
  const coverage = await listCoverage(repo);
  const listed = new Set(coverage.listed);
  ignoredCache.write(repo, {
    backup: folder,
    id,
    ...coverage,
    named: [...files.keys()].filter((path) => !listed.has(path)),
    files: [...files.values()].map((file) => ({ ...file, signature: "" })),
  });
}
