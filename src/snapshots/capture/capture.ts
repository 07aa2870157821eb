// Builds the state of the working tree: the tree of HEAD, edited wherever the files differ from it.
import { worktreeTime } from "../../git/file-clock.js";
import { loadCrypto } from "../../git/hash.js";
import { isRegular, Mode } from "../../git/objects.js";
import type { Head } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { editTree, fileAt, type TreeEdits } from "../../git/trees.js";
import type { ObjectWriter } from "../../git/writer.js";
import { isLink, isSettled, signatureOf } from "../../os/files.js";
import { byPath, coveredBy, foldersAbove, parentOf } from "../../os/paths.js";
import type { State } from "../files/state.js";
import { noDetails, type Details } from "../format/details.js";
import { conversionsOf, type Conversion } from "./conversion.js";
import { Disk } from "./disk.js";
import { hashesCache, hashFiles, type Hashed, type HashMemo } from "./hashing.js";
import { refreshMirror } from "./mirror.js";
import { extraNoteFolders, noteFolders } from "./note-folders.js";
import { scan, type Scan, type Scanner } from "./scan.js";
import { isPrivate, outsideExcludes, readSettings, type Settings } from "./settings.js";
import { sortCandidates, type Present } from "./sorting.js";
import { GIT_TICK_MS } from "./survey.js";

/** Rewriting the mirror pays off once this many files are reported only for their times. */
const REFRESH_THRESHOLD = 200;

/** The files right now. Some of its objects may still be waiting in the writer. */
export interface WorkingTree extends State {
  scan: Scan;
  memo: HashMemo;
  trees: string[];
  /** Set if only these paths were looked at. */
  partial?: string[] | undefined;
}

/** What the capture starts from: HEAD, and the commit of the latest snapshot. */
export interface Basis {
  head: Head;
  tip: string | undefined;
}

/** Caches the files' hashes for the next capture. Call once `tip` holds all of `working`. */
export function rememberHashes(repo: Repo, working: WorkingTree, tip: string): void {
  if (!repo.scratch) hashesCache.write(repo, { tip, files: [...working.memo], trees: working.trees });
}

function modeOf({ stats, tracked }: Present, settings: Settings): number {
  if (isLink(stats) || (!settings.symlinks && tracked?.mode === Mode.link)) return Mode.link;
  const executable = settings.fileMode ? stats.mode & 0o100 : tracked?.mode === Mode.executable;
  return executable ? Mode.executable : Mode.file;
}

/** Whether a file's exact bytes have to be stored too, because a checkout of its tree entry would give others. */
function needsRaw(
  hashed: Hashed,
  conversion: Conversion | undefined,
  committed: string | undefined,
): boolean {
  if (!conversion) return false;
  if (committed !== hashed.blob) return hashed.raw !== hashed.blob;
  // An unchanged LFS pointer proves unchanged content, which would otherwise be stored a second time.
  return hashed.lossy === true && !(conversion.filter === "lfs" && hashed.raw !== hashed.blob);
}

export function privateFolders(disk: Disk, paths: readonly string[], umask: number): Details["private"] {
  return foldersAbove(paths).flatMap((path) => {
    const mode = disk.folder(path)?.mode;
    return mode !== undefined && isPrivate(mode, umask) ? { path, permissions: mode & 0o777 } : [];
  });
}

/** Stores the files that a scan has found, and those in the `notes` folders. Resolves to the edits to the tree. */
export async function readCandidates(
  writer: ObjectWriter,
  settings: Settings,
  found: Scan,
  memo: HashMemo,
  notes: readonly string[],
): Promise<{ edits: TreeEdits; details: Details; memo: HashMemo }> {
  const { repo } = writer;
  const lookedAt = worktreeTime(repo);
  const disk = new Disk(repo.root);
  const { edits, skipped, present } = await sortCandidates(repo, settings, disk, found, notes);
  const changed = present.filter((file) => file.staged || !file.untouched);
  const conversions = await conversionsOf(
    repo,
    disk,
    changed.filter((file) => modeOf(file, settings) !== Mode.link).map((file) => file.path),
  );
  const committed = new Map<string, string | undefined>();
  for (const path of conversions.keys())
    committed.set(path, (await fileAt(repo.objects, found.head.tree, path))?.oid);
  const toHash = changed.map(({ path, stats, tracked, oversized }) => ({
    path,
    stats,
    tracked,
    oversized,
    conversion: conversions.get(path),
    committed: committed.get(path),
  }));
  const hashing = await hashFiles(writer, disk, toHash, memo, lookedAt);

  const details = noDetails();
  const dirty: string[] = [];
  const onlyTouched = new Map<string, string>();
  for (const file of present) {
    const { path, stats, tracked } = file;
    const outcome = hashing.outcomes.get(path) ?? { raw: tracked!.oid, blob: tracked!.oid };
    if (outcome === "gone") continue;
    if (typeof outcome === "string") {
      skipped.set(path, outcome);
      continue;
    }
    const mode = modeOf(file, settings);
    if (outcome.failsFsck) details.aside.push({ path, mode, oid: outcome.raw });
    else {
      edits.set(path, { mode, oid: outcome.blob });
      if (needsRaw(outcome, conversions.get(path), committed.get(path)))
        details.raw.push({ path, oid: outcome.raw });
    }
    const otherExecutableBit = !file.untouched && Boolean(stats.mode & 0o100) !== (mode === Mode.executable);
    const unusual = isRegular(mode) && (isPrivate(stats.mode, settings.umask) || otherExecutableBit);
    if (unusual) details.private.push({ path, permissions: stats.mode & 0o777 });
    if (file.staged || outcome.raw !== tracked?.oid || mode !== tracked.mode) dirty.push(path);
    else if (!unusual && !outcome.lossy && isSettled(stats, lookedAt, GIT_TICK_MS))
      onlyTouched.set(path, signatureOf(stats));
  }
  if (onlyTouched.size > REFRESH_THRESHOLD && !repo.scratch) refreshMirror(repo, found.mirror, onlyTouched);

  details.private.push(...privateFolders(disk, dirty, settings.umask));
  details.skipped = [...skipped]
    .filter(([path]) => !coveredBy(parentOf(path), skipped))
    .map(([path, reason]) => ({ path, reason }));
  for (const list of [details.skipped, details.raw, details.aside, details.private]) list.sort(byPath);
  Object.assign(details, {
    staged: found.staged,
    excludes: outsideExcludes(repo),
    notes: extraNoteFolders(repo),
  });
  if (settings.umask & 0o055) details.umask = settings.umask;
  return { edits, details, memo: hashing.memo };
}

async function build(
  writer: ObjectWriter,
  settings: Settings,
  found: Scan,
  earlier: HashMemo,
): Promise<WorkingTree> {
  const { edits, details, memo } = await readCandidates(
    writer,
    settings,
    found,
    earlier,
    noteFolders(writer.repo),
  );
  const trees: string[] = [];
  const tree = await editTree(writer, found.head.tree, edits, (oid) => trees.push(oid));
  return {
    tree,
    details,
    head: found.head.commit,
    branch: found.head.branch,
    scan: found,
    memo,
    trees,
  };
}

export async function capture(
  writer: ObjectWriter,
  basis: Promise<Basis>,
  scanner: Scanner = scan,
): Promise<WorkingTree> {
  const { repo } = writer;
  const head = basis.then((known) => known.head);
  head.catch(() => {}); // The scan reports this failure, unless it has one of its own first.
  const settings = readSettings(repo);
  repo.progress("Looking for changes");
  setImmediate(loadCrypto);
  const found = await scanner(repo, settings, head);
  const stored = hashesCache.read(repo);
  const memo = stored && stored.tip === (await basis).tip ? stored : undefined;
  writer.assumeStored(memo?.trees ?? []);
  return build(writer, settings, found, new Map(memo?.files));
}

/** The state after this process has written notes, without asking git to scan the project again. */
export async function recaptureNotes(writer: ObjectWriter, earlier: WorkingTree): Promise<WorkingTree> {
  const working = await build(writer, readSettings(writer.repo), earlier.scan, earlier.memo);
  Object.assign(working.details, { nested: earlier.details.nested, ignored: earlier.details.ignored });
  return working;
}
