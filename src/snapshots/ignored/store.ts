// The copies of ignored files. They are in the backup alone: each set is a commit there, under a ref that is named
// by a random id, and a snapshot records only that id.
import * as v from "valibot";
import { attempt } from "../../errors.js";
import type { CommitId, Entry } from "../../git/objects.js";
import { moveRefs } from "../../git/refs.js";
import { openBareRepo, type Repo } from "../../git/repo.js";
import { CHECKSUMMED, sideFile } from "../../git/side-file.js";
import { formatMessage, parseMessage } from "../../git/trailers.js";
import type { ObjectWriter } from "../../git/writer.js";
import { readIfPresent } from "../../os/files.js";
import { withLock } from "../../os/lock.js";
import { coveredBy } from "../../os/paths.js";
import { remembered } from "../../text/maps.js";
import { isObject, isPair, longList, objectIdSchema, pathMap, textList } from "../../text/schemas.js";
import { jsonTrailer } from "../format/activity.js";
import type { Details } from "../format/details.js";
import { newId } from "../format/ids.js";
import { BACKUP_PATIENCE_MS, backupFolderOf, backupLock } from "./backup-folder.js";
import { isBuilt } from "./names.js";

export const IGNORED_REFS = "refs/backup/ignored/";

/** The id of a set that has no file and passed over none. It needs no ref. */
export const EMPTY_SET = "none";

export interface IgnoredFile extends Entry {
  permissions: number;
}

export interface IgnoredSet {
  backup: Repo;
  files: ReadonlyMap<string, IgnoredFile>;
  /** The ignored files and folders that were not copied, each with the reason. Missing if the set does not say. */
  passedOver: ReadonlyMap<string, string> | undefined;
  /** The files that are covered because an edit named them, the latest first. */
  named: readonly string[] | undefined;
  /** Paths that are covered until the next prompt, wherever they are. One that `files` lacks is known to be absent. */
  held: ReadonlySet<string>;
}

/** The reason for a file of the previous set that is still there, and was covered only for a while. */
export const NO_LONGER_COPIED = "no-longer-copied";

/** Whether the set would list an ignored file at this path, if there had been one. */
export function looksAt({ passedOver, named, held }: IgnoredSet, path: string): boolean {
  if (held.has(path)) return true;
  if (passedOver?.get("") === "not-named") return named?.includes(path) === true;
  return (
    passedOver !== undefined && !isBuilt(path, false) && !passedOver.has("") && !coveredBy(path, passedOver)
  );
}

const PERMISSIONS = jsonTrailer("Permissions", () => pathMap(v.string()));
const PASSED_OVER = jsonTrailer<ReadonlyMap<string, string>>("Passed-Over", () => pathMap(v.string()));
const NAMED = jsonTrailer<readonly string[]>("Named", () => textList());
const HELD = jsonTrailer<readonly string[]>("Held", () => textList());

/** The latest set, which spares each hook a git process in the backup. */
export const ignoredCache = sideFile({
  name: "cache/ignored-set",
  home: "worktree",
  holds: "a cache of the latest set of ignored files",
  ifDamaged: "rebuild",
  schema: () =>
    v.object({
      commit: objectIdSchema(),
      message: v.string(),
      files: longList((item): item is [string, Entry] => isPair(item) && isObject(item[1])),
    }),
  encoding: CHECKSUMMED,
});

function setFrom(backup: Repo, message: string, entries: Iterable<[string, Entry]>): IgnoredSet {
  const { trailers } = parseMessage(message);
  const permissions = PERMISSIONS.read(trailers);
  const files = new Map<string, IgnoredFile>();
  for (const [path, { mode, oid }] of entries)
    files.set(path, { mode, oid, permissions: parseInt(permissions?.get(path) ?? "600", 8) });
  return {
    backup,
    files,
    passedOver: PASSED_OVER.read(trailers),
    named: NAMED.read(trailers),
    held: new Set(HELD.read(trailers)),
  };
}

const messageOfSet = ({ files, passedOver, named, held }: IgnoredSet): string =>
  formatMessage("Ignored files", {
    ...PERMISSIONS.write(
      new Map([...files].map(([path, { permissions }]) => [path, permissions.toString(8)])),
    ),
    ...PASSED_OVER.write(passedOver),
    ...NAMED.write(named),
    ...HELD.write(held.size > 0 ? [...held] : undefined),
  });

/** Queues the commit for a set whose blobs the backup has, or `writer` holds. */
export async function commitIgnored(
  writer: ObjectWriter,
  set: IgnoredSet,
  time = Math.floor(Date.now() / 1000),
): Promise<CommitId> {
  const tree = await writer.editTree(undefined, new Map(set.files));
  return writer.addCommit({ tree, time, message: messageOfSet(set) });
}

/** Stores a set under a new id. `writer` is the backup's. */
export async function storeIgnored(repo: Repo, writer: ObjectWriter, set: IgnoredSet): Promise<string> {
  if (set.files.size === 0 && set.passedOver?.size === 0 && set.held.size === 0) return EMPTY_SET;
  const id = newId();
  if (repo.scratch) return id;
  const commit = await commitIgnored(writer, set);
  // Without the lock, a compaction could remove these objects before the ref holds them.
  await withLock(backupLock(set.backup.commonDir), { patienceMs: BACKUP_PATIENCE_MS }, () =>
    moveRefs(writer, [{ ref: IGNORED_REFS + id, from: undefined, to: commit }]),
  );
  attempt(() => ignoredCache.write(repo, { commit, message: messageOfSet(set), files: [...set.files] }));
  return id;
}

/** Nothing if the backup has no such set. */
export async function readIgnored(backup: Repo, id: string | undefined): Promise<IgnoredSet | undefined> {
  if (id === EMPTY_SET)
    return { backup, files: new Map(), passedOver: new Map(), named: [], held: new Set() };
  const commit = id === undefined ? undefined : await backup.objects.commit(IGNORED_REFS + id);
  return commit && setFrom(backup, commit.message, await backup.objects.files(commit.tree));
}

/** Nothing where there is no backup. */
export async function openBackup(repo: Repo): Promise<Repo | undefined> {
  const folder = backupFolderOf(repo);
  return folder === undefined
    ? undefined
    : remembered(repo.related, folder, () => Promise.resolve(openBareRepo(repo, folder)));
}

/** A damaged backup must not keep anyone from reading the timeline, so it counts as having no set. */
export async function ignoredSetOf(
  repo: Repo,
  { details: { ignored }, ignoredSet }: { details: Details; ignoredSet?: IgnoredSet | undefined },
): Promise<IgnoredSet | undefined> {
  const backup = ignoredSet || ignored === undefined ? undefined : await openBackup(repo);
  if (!backup) return ignoredSet;
  const cached = ignoredCache.read(repo);
  const held = attempt(() => readIfPresent(`${backup.commonDir}/${IGNORED_REFS}${ignored}`));
  return cached && held?.includes(cached.commit)
    ? setFrom(backup, cached.message, cached.files)
    : readIgnored(backup, ignored).catch(() => undefined);
}
