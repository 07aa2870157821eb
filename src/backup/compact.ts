// Drops from a backup what no ref needs, and the packs that the repository has replaced. What is still needed of
// those goes into one pack of the backup's own.
import { utimesSync } from "node:fs";
import { basename, join } from "node:path";
import { lfsStore } from "../git/storage/lfs.js";
import { isRepository } from "../git/places.js";
import { listRefs, moveRefs, type RefMove } from "../git/refs.js";
import { withBareRepo, type Repo } from "../git/repo.js";
import { placeAt } from "../git/side-file.js";
import { ObjectWriter } from "../git/writer.js";
import { filesBelow, removeAll, statIfPresent } from "../os/files.js";
import { withLock } from "../os/lock.js";
import { isWithin, nameOf, pathInside } from "../os/paths.js";
import { relativePath } from "../os/platform.js";
import { readDetails } from "../snapshots/files/state.js";
import { isTimelineRef } from "../snapshots/format/snapshot.js";
import { backupFolderOf, backupLock } from "../snapshots/ignored/backup-folder.js";
import { commitIgnored, IGNORED_REFS, readIgnored } from "../snapshots/ignored/store.js";
import { openNested } from "../snapshots/nested.js";
import { retentionOf } from "../snapshots/prune/retention.js";
import { once } from "../text/schemas.js";
import { packUnpushed, replaceLinks, unpushedLfs } from "./links.js";
import { Copier, copyObjects, lfsStoreOfBackup, objectFiles, objectStores } from "./objects.js";
import { packFolder, packInto, unlessIn } from "./packs.js";
import { allBackups, copiedFile, longJobLock } from "./record.js";
import { parseReplaced } from "./refs.js";
import { copyRepo } from "./sync.js";

/** A set of ignored files is stored just before the snapshot that names it. */
const UNNAMED_SET_MS = 60_000;
const STALE_DRAFT_MS = 3_600_000;

export interface Pruning {
  /** When the prune began. The tips that it replaced on our own refs are not kept. */
  since: number;
  /** Content was taken out of the snapshots, so no earlier version of them may stay. */
  erases: boolean;
  /** A file or folder to take out of the ignored files too. */
  path?: string | undefined;
}

async function namedSets(backup: Repo, tips: readonly string[]): Promise<Set<string | undefined>> {
  const format = "--format=%(trailers:key=Checkpoint-Details,valueonly)";
  const details = await backup.git.lines(["rev-list --first-parent --no-commit-header", format, "--stdin"], {
    input: tips,
  });
  const sets = await Promise.all(
    [...new Set(details)].filter(Boolean).map((oid) => readDetails(backup, oid).catch(() => undefined)),
  );
  return new Set(sets.map((found) => found?.ignored));
}

/** Resolves to how many sets of ignored files lost the path, and whether any ref changed. */
async function dropRefs(
  backup: Repo,
  retentionMs: number,
  pruning: Pruning | undefined,
): Promise<{ stripped: number; hasDropped: boolean }> {
  const refs = await listRefs(backup);
  const writer = new ObjectWriter(backup);
  const moves: RefMove[] = [];
  // A prune that was cut short has left the path in the tips that it replaced, and only there.
  const holdsPath = async (ref: string): Promise<boolean> => {
    const timeline = ref.replace(/-keep$/, "");
    const tip = isTimelineRef(parseReplaced(timeline)!.ref) ? refs.get(timeline) : undefined;
    if (pruning?.path === undefined || tip === undefined) return false;
    return (await backup.git.lines(["rev-list -1", tip, "--", pruning.path || "."])).length > 0;
  };
  for (const [ref, from] of refs) {
    const replaced = parseReplaced(ref);
    const isPruned =
      replaced &&
      pruning &&
      replaced.ref.startsWith("refs/checkpoint") &&
      (pruning.erases || replaced.time >= pruning.since || (await holdsPath(ref)));
    if (replaced && (isPruned || Date.now() - replaced.time > retentionMs))
      moves.push({ ref, from, to: undefined });
  }
  const timelines = [...refs].filter(
    ([ref]) => isTimelineRef(parseReplaced(ref)?.ref ?? ref) && !moves.some((move) => move.ref === ref),
  );
  const named = await namedSets(
    backup,
    timelines.map(([, oid]) => oid),
  );
  let stripped = 0;
  for (const [ref, from] of [...refs].filter(([name]) => name.startsWith(IGNORED_REFS))) {
    const [id, { time }] = [ref.slice(IGNORED_REFS.length), (await backup.objects.commit(from))!];
    const set = pruning?.path === undefined ? undefined : await readIgnored(backup, id);
    const files = new Map([...(set?.files ?? [])].filter(([path]) => !isWithin(path, pruning!.path!)));
    if (!named.has(id) && Date.now() - time * 1000 > UNNAMED_SET_MS) moves.push({ ref, from, to: undefined });
    else if (set && files.size < set.files.size) {
      const pruned = [...set.files.keys()].flatMap((path) =>
        files.has(path) ? [] : [[path, "pruned"] as const],
      );
      const passedOver = set.passedOver && new Map([...set.passedOver, ...pruned]);
      moves.push({ ref, from, to: await commitIgnored(writer, { ...set, files, passedOver }, time) });
      stripped++;
    }
  }

  if (moves.length > 0) await moveRefs(writer, moves);
  return { stripped, hasDropped: moves.length > 0 };
}

/** Git's own upkeep never runs here, so nothing else clears what a killed copy or compaction has left. */
function removeDrafts(store: string): void {
  for (const file of filesBelow(store).filter((path) => /^\.?tmp[_-]/.test(nameOf(path)))) {
    const stats = statIfPresent(join(store, file));
    if (stats && Date.now() - stats.mtimeMs > STALE_DRAFT_MS) removeAll(join(store, file));
  }
}

/** Drops the LFS files that the repository has not had for the retention period, unless unpushed work needs them. */
async function dropLfs(repo: Repo, backup: Repo, retentionMs: number): Promise<void> {
  const [own, theirs] = [lfsStoreOfBackup(backup.commonDir), await lfsStore(repo)];
  const now = new Date(Date.now());
  const unpushed = once(() => unpushedLfs(backup));
  for (const file of filesBelow(own)) {
    if (statIfPresent(join(theirs, file))) utimesSync(join(own, file), now, now);
    else if (
      Date.now() - statIfPresent(join(own, file))!.mtimeMs > retentionMs &&
      !(await unpushed()).has(file)
    )
      removeAll(join(own, file));
  }
}

async function compact(
  repo: Repo,
  backup: Repo,
  pruning: Pruning | undefined,
  outer?: string,
): Promise<number> {
  const path = backup.commonDir;
  const store = join(path, "objects");
  const retentionMs = retentionOf(repo)?.age ?? Infinity;
  // Where the backup is the place's own git folder, `git gc` frees what the refs let go of.
  if (!isRepository(repo))
    return (await withLock(backupLock(path), {}, () => dropRefs(backup, retentionMs, pruning))).stripped;
  const stores = objectStores(join(repo.commonDir, "objects"));
  const isShared = (file: string): boolean => stores.some((other) => statIfPresent(join(other, file)));
  const locked = <T>(job: () => Promise<T>): Promise<T> =>
    withLock(backupLock(path), {}, () => copyRepo(repo, path, new Copier(Infinity), outer).then(job));
  const tipsNow = async (): Promise<string[]> => [...new Set((await listRefs(backup)).values())];

  // A power cut can leave a copy empty. Once it is gone, it is made again.
  const empty = objectFiles(store).filter(
    (file) => !file.endsWith(".promisor") && statIfPresent(join(store, file))?.size === 0,
  );
  for (const file of empty) removeAll(join(store, file));
  if (empty.length > 0) copyObjects(repo, path, new Copier(Infinity), {});
  const { stripped, hasDropped, files, tips } = await locked(async () => ({
    ...(await dropRefs(backup, retentionMs, pruning)),
    files: objectFiles(store),
    tips: await tipsNow(),
  }));
  const own = files.filter((file) => !isShared(file));
  removeDrafts(store);
  await replaceLinks(backup);
  await dropLfs(repo, backup, retentionMs);
  // What an earlier run dropped before it was killed is still in the packs.
  const isErasing = pruning?.erases === true || pruning?.path !== undefined;
  const isIn = (packs: readonly string[], file: string): boolean =>
    packs.includes(nameOf(file).replace(/\w+$/, "pack"));
  const written = copiedFile.read(placeAt(path))?.packs ?? [];
  if (!hasDropped && !isErasing && own.every((file) => isIn(written, file))) return stripped;
  // Every ref is walked, and none is taken on trust from the repository: a damaged one may lack what only the backup has.
  const shared = files.filter((file) => file.endsWith(".pack") && !own.includes(file)).map(nameOf);
  const packs = await packInto(backup, packFolder(path), tips, ["--revs", ...unlessIn(shared)]);
  packs.push(...(await packUnpushed(backup, [...shared, ...packs])));
  await locked(async () => {
    const added = (await tipsNow()).filter((tip) => !tips.includes(tip));
    if (added.length > 0)
      packs.push(
        ...(await packInto(
          backup,
          packFolder(path),
          [...added, ...tips.map((tip) => `^${tip}`)],
          ["--revs"],
        )),
      );
    // The index goes first, so that git never sees a pack that is half gone.
    for (const file of own.toReversed())
      if (!isShared(file) && !isIn(packs, file))
        for (const part of [file, file.replace(/\.pack$/, ".rev")]) removeAll(join(store, part));
    copiedFile.write(placeAt(path), { ...copiedFile.read(placeAt(path))!, packs });
  });
  return stripped;
}

/** The backup in `path`, and those of the repositories nested in its project. */
async function compactWithNested(
  repo: Repo,
  path: string,
  pruning: Pruning | undefined,
  outer?: string,
): Promise<number> {
  let stripped = 0;
  for (const { path: folder, project } of allBackups(repo.env).filter(
    (other) => other.project.outer === basename(path, ".git"),
  )) {
    const place = relativePath(repo.root, project.folder);
    const inner = await openNested(repo, place);
    const inside = pruning && { ...pruning, path: pruning.path && pathInside(place, pruning.path) };
    if (inner)
      stripped +=
        (await compactWithNested(inner, folder, inside, project.outer)) +
        (await compactBackup(inner, inside));
  }
  const job = (): Promise<number> =>
    withBareRepo(repo, path, (backup) => compact(repo, backup, pruning, outer));
  return stripped + (await withLock(longJobLock(path), {}, job));
}

/** Resolves to how many sets of ignored files lost the pruned path. */
export async function compactBackup(repo: Repo, pruning?: Pruning): Promise<number> {
  const path = backupFolderOf(repo);
  return path === undefined ? 0 : compactWithNested(repo, path, pruning);
}
