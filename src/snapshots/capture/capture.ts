// Builds the state of the working tree: the tree of HEAD, edited wherever the files differ from it, and beside it
// the nested repositories and the ignored files.
import { loadCrypto, type CommitId } from "../../git/objects.js";
import { isRepository, kindOf } from "../../git/places.js";
import type { Head } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import type { ObjectWriter } from "../../git/writer.js";
import { byPath, coveredBy, isWithinAny, keyedByPath } from "../../os/paths.js";
import { groupBy } from "../../text/maps.js";
import type { State } from "../files/state.js";
import type { View } from "../files/view.js";
import { backupFile, noteBackupFailure } from "../ignored/backup-folder.js";
import { IgnoredCopier } from "../ignored/capture.js";
import { chooseCoverage, rulesAmong } from "../ignored/coverage.js";
import { Folders } from "../ignored/folders.js";
import { openBackup } from "../ignored/store.js";
import { Databases, type DatabasePolicy } from "./databases.js";
import { Disk } from "./disk.js";
import { HashCache } from "./hash-cache.js";
import { captureNested, recaptureNested, type SaveNested } from "./nested.js";
import { noteFolders } from "./note-folders.js";
import { readCandidates } from "./read-files.js";
import { mergeDetails, RULE_FILES, scanPaths } from "./scan-paths.js";
import { scan, type Scan } from "./scan.js";
import { matcherFor, readSettings, type Settings } from "./settings.js";
import { leaveOutUnchanged } from "./unchanged.js";
import { findUntouched, NONE_UNTOUCHED, type Untouched } from "./untouched.js";

/** A database that changes during this many captures in a row is recorded as not saved. */
const DATABASE_ATTEMPTS = 2;

/** The files right now. Some of its objects may still be waiting in the writer. */
export interface WorkingTree extends State {
  scan: Scan;
  hashes: HashCache;
  trees: readonly string[];
  /** Whether only some paths were looked at. */
  isIncremental: boolean;
  /** Those paths, if others may have changed too. */
  partial?: string[] | undefined;
  /** Files that were ignored, and that stay out of the tree although no rule hides them now. */
  keptOut: string[];
  ignoredInNested?: string[] | undefined;
}

export interface CaptureRequest {
  /** The only paths to look at, if that can be done. Unless they are `watched`, ignored ones are covered wherever they are. */
  paths?: string[] | undefined;
  /**
   * What is known of the other paths. `unchanged`: this process has just seen them. `watched`: a file watcher, which can
   * miss a removal, reports no change. Default: nothing, so the snapshot is partial.
   */
  others?: "unchanged" | "watched";
  /** Scans the whole tree even if `paths` are given. */
  isWhole?: boolean | undefined;
  /** What the next call may remove. Ignored files and small ignored folders there are covered until `endsHolds`. */
  removed?: string[] | undefined;
  endsHolds?: boolean | undefined;
  /** Whether a file that is new to the tree belongs in the backup, apart from those that were ignored before. */
  isKeptOut?: ((path: string) => Promise<boolean>) | undefined;
  mayWait?: DatabasePolicy["mayWait"] | undefined;
}

/** What the capture starts from: HEAD, and the latest snapshot. */
export interface Basis {
  head: Head;
  tip: CommitId | undefined;
  previous: View | undefined;
}

class Capture {
  readonly databases: Databases;
  private readonly repo: Repo;
  private readonly settings: Settings;

  constructor(
    private readonly writer: ObjectWriter,
    private readonly basis: Promise<Basis>,
    private readonly request: CaptureRequest,
    private readonly saveNested: SaveNested | undefined,
    restless: ReadonlySet<string>,
  ) {
    this.repo = writer.repo;
    this.settings = readSettings(this.repo);
    this.databases = new Databases(this.repo, { mayWait: request.mayWait ?? (() => false), restless });
  }

  async whole(): Promise<WorkingTree> {
    const { repo } = this;
    const head = this.basis.then((known) => known.head);
    head.catch(() => {}); // The scan reports this failure, unless it has one of its own first.
    repo.progress("Looking for changes");
    setImmediate(loadCrypto);
    const scanning = scan(repo, this.settings, head);
    scanning.catch(() => {});
    const untouched = kindOf(repo) === "folder" ? findUntouched(repo, this.settings) : undefined;
    await head.catch(() => {});
    const openFolders = Folders.prepare(repo);
    const { working, isKeptOut } = await this.readTree(await scanning, undefined, await untouched);
    const nested =
      this.saveNested &&
      (await captureNested(
        repo,
        working.details.skipped,
        isKeptOut,
        this.saveNested,
        (await this.basis).previous?.nested,
      ));
    working.details.nested = nested?.entries ?? [];
    Object.assign(working, {
      nestedStates: nested?.states,
      ignoredInNested: nested?.ignored,
      keptOut: [...working.keptOut, ...(nested?.keptOut ?? [])],
    });
    await this.readIgnored(working, await openFolders(working), nested?.ignored ?? []);
    return working;
  }

  /** Resolves to nothing if only a whole scan can tell. */
  async paths(paths: string[]): Promise<WorkingTree | undefined> {
    const { repo, request } = this;
    const { head, previous } = await this.basis;
    // A set that does not say what it passed over cannot be added to.
    if (!previous || ((await openBackup(repo)) && !(await previous.ignoredSet())?.passedOver))
      return undefined;
    const isNested = (path: string): boolean =>
      !request.others && !RULE_FILES.test(path) && previous.nestedAround(path) !== undefined;
    const own = paths.filter((path) => !isNested(path));
    const found = await scanPaths(repo, this.settings, head, previous, own);
    const { working, isKeptOut } = found ? await this.readTree(found, previous) : {};
    if (!found || !working || working.details.skipped.length > 0) return undefined;
    working.details = mergeDetails(previous.state.details, working.details, found, own);
    for (const [folder, inside] of groupBy(paths.filter(isNested), (path) => previous.nestedAround(path)!)) {
      const nested =
        this.saveNested &&
        (await recaptureNested(repo, previous.nested.get(folder)!, inside, isKeptOut!, this.saveNested));
      if (nested?.entries.length !== 1) return undefined;
      working.details.nested = working.details.nested.map((entry) =>
        entry.path === folder ? nested.entries[0]! : entry,
      );
      working.nestedStates = new Map([...(working.nestedStates ?? []), ...nested.states]);
      working.keptOut.push(...nested.keptOut);
    }
    // Whether a folder counts as private, or a file as too large, depends on the files around it.
    if (request.others === "unchanged" && working.details.private.length + working.details.skipped.length > 0)
      return undefined;
    if (request.others === "watched") {
      const folders = await Folders.prepare(repo)(working);
      await folders.ignored();
      if (folders.disagreeWithTree) return undefined;
      folders.save();
    }
    await this.readIgnored(working, undefined, []);
    return { ...working, partial: request.others ? undefined : paths };
  }

  /** With `onTopOf`, the files that the scan did not find are as they were there, and not as in HEAD. */
  private async readTree(
    found: Scan,
    onTopOf: View | undefined,
    untouched: Untouched = NONE_UNTOUCHED,
  ): Promise<{ working: WorkingTree; isKeptOut: (path: string) => Promise<boolean> }> {
    const { repo, writer, settings, databases, request } = this;
    const { tip, previous } = await this.basis;
    databases.previous = previous;
    const hashes = HashCache.read(repo, tip, !onTopOf);
    writer.assumeStored(hashes.trees);

    // Without a backup, the tree is the only place where such a file can be saved.
    const earlier = (await openBackup(repo)) && previous;
    const isKeptOut = async (path: string): Promise<boolean> =>
      (await earlier?.at(path))?.isIgnored || (await request.isKeptOut?.(path)) || false;
    const [include, notes] = [await matcherFor(settings.includePatterns), noteFolders(repo)];
    const set = await earlier?.ignoredSet();
    // The cache knows the files of the previous tree and those of its ignored set. Asking it spares a lookup in that tree.
    const wasInTree = (path: string): boolean =>
      set?.passedOver !== undefined &&
      typeof hashes.outdated(path) === "object" &&
      !set.files.has(path) &&
      !coveredBy(path, set.passedOver);
    // Only a cache that began with a whole scan has trees, and names every file.
    const gone =
      !onTopOf && !isRepository(repo) && previous && hashes.trees.length > 0
        ? await leaveOutUnchanged({ settings, hashes, databases }, found, previous, untouched, wasInTree)
        : undefined;
    const base = gone ? previous : onTopOf;
    const keptOut: string[] = [];
    for (const [path, { tracked, staged }] of earlier || request.isKeptOut ? found.candidates : [])
      if (
        !tracked &&
        !staged &&
        !wasInTree(path) &&
        !include(path) &&
        !isWithinAny(path, notes) &&
        (await isKeptOut(path)) &&
        !new Disk(repo.root).folder(path)
      )
        keptOut.push(path);
    for (const path of keptOut) found.candidates.delete(path);

    const { edits, details } = await readCandidates(
      { writer, settings, previous, hashes, databases },
      found,
      onTopOf ? [] : notes,
    );
    for (const path of gone ? [...gone, ...keptOut] : []) if (!edits.has(path)) edits.set(path, undefined);
    const trees = base ? [...hashes.trees] : [];
    const tree = await writer.editTree(
      base?.state.tree ?? found.head.tree,
      edits,
      base ? undefined : (oid) => trees.push(oid),
    );
    const { commit: head, branch } = found.head;
    return {
      working: {
        tree,
        details,
        head,
        branch,
        scan: found,
        hashes,
        trees,
        keptOut,
        isIncremental: Boolean(onTopOf),
      },
      isKeptOut,
    };
  }

  /** Where the backup fails, the state says nothing of ignored files. */
  private async readIgnored(
    working: WorkingTree,
    folders: Folders | undefined,
    inNested: readonly string[],
  ): Promise<void> {
    const { repo, databases } = this;
    const { details, keptOut } = working;
    const [{ previous }, backup, entries] = await Promise.all([
      this.basis,
      openBackup(repo),
      folders?.ignored(),
    ]);
    if (entries) details.ignoredRules = rulesAmong(repo, entries);
    try {
      if (backup) {
        const earlier = await previous?.ignoredSet();
        const coverage =
          folders &&
          chooseCoverage(repo, folders, [...entries!, ...inNested], earlier, this.request.removed ?? []);
        const copier = new IgnoredCopier(repo, backup, working.hashes, databases);
        const named = this.request.others === "watched" ? [] : (this.request.paths ?? []);
        const set = await copier.read({
          state: working,
          earlier,
          coverage,
          named,
          keptOut,
          isRestored: this.request.others === "unchanged",
          endsHolds: this.request.endsHolds ?? false,
          changed: this.request.paths ?? [],
        });
        details.ignored = await copier.store(set, previous);
        working.ignoredSet = set;
        const noted = repo.scratch || !folders ? undefined : backupFile.read(repo);
        if (noted?.failure?.ofIgnored) backupFile.write(repo, { ...noted, failure: undefined });
      }
    } catch (error) {
      noteBackupFailure(repo, error, true);
      details.skipped = [
        ...details.skipped,
        ...keptOut.map((path) => ({ path, reason: "not-in-backup" })),
      ].sort(byPath);
    }
    folders?.save();
    details.stamps = [...keyedByPath([...details.stamps, ...databases.stamps()]).values()].sort(byPath);
  }
}

/** Without `saveNested`, nested repositories are only named as skipped. */
export async function capture(
  writer: ObjectWriter,
  basis: Promise<Basis>,
  request: CaptureRequest = {},
  saveNested?: SaveNested,
): Promise<WorkingTree> {
  const restless = new Set<string>();
  for (let attempt = 1; ; attempt++) {
    const attempted = new Capture(writer, basis, request, saveNested, restless);
    const working =
      (request.paths && !request.isWhole ? await attempted.paths(request.paths) : undefined) ??
      (await attempted.whole());
    const changed = attempted.databases.changedMeanwhile();
    if (changed.length === 0) return working;
    if (attempt >= DATABASE_ATTEMPTS) for (const main of changed) restless.add(main);
  }
}
