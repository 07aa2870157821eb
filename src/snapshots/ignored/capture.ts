// Copies the covered ignored files to the backup whenever one has changed. Most of the time that is a `stat` of each.
import type { Stats } from "node:fs";
import { attempt } from "../../errors.js";
import { blobId } from "../../git/objects.js";
import { savesOnlyNamed } from "../../git/places.js";
import type { Repo } from "../../git/repo.js";
import { ObjectWriter } from "../../git/writer.js";
import { ancestorsOf, parentOf } from "../../os/paths.js";
import { groupBy } from "../../text/maps.js";
import type { Databases } from "../capture/databases.js";
import { Disk, modeOnDisk, stampOf } from "../capture/disk.js";
import type { HashCache } from "../capture/hash-cache.js";
import { matcherFor, readSettings } from "../capture/settings.js";
import { differingKeys } from "../files/diff.js";
import type { State } from "../files/state.js";
import { View } from "../files/view.js";
import type { Coverage } from "./coverage.js";
import { isMadeFolder } from "./names.js";
import { MAX_TOTAL_BYTES, SMALL_FOLDER_FILES } from "./small-folder.js";
import { looksAt, NO_LONGER_COPIED, storeIgnored, type IgnoredFile, type IgnoredSet } from "./store.js";

const MAX_FILE_BYTES = 10 * 2 ** 20;
const MAX_FILES = 1000;
/** This many of the ignored files that edit calls have named stay covered, the latest first. */
const MOST_NAMED = 200;

export interface IgnoredRequest {
  /** The tree and details of the files now. */
  state: State;
  earlier: IgnoredSet | undefined;
  /** Missing if only the `changed` paths are looked at. The rest is then as in `earlier`. */
  coverage: Coverage | undefined;
  changed: readonly string[];
  /** Paths to cover if they are ignored, wherever they are and up to `checkpoint.maxFileSize`. */
  named: readonly string[];
  /** The `named` paths are an operation's, so those in a build's folder are only held. */
  isRestored: boolean;
  /** Set at a prompt, which ends the cover of what `earlier` held. */
  endsHolds: boolean;
  /** Files that were ignored, and that no rule hides at present. */
  keptOut: readonly string[];
}

const isSameSet = (one: IgnoredSet, other: IgnoredSet): boolean =>
  other.passedOver !== undefined &&
  differingKeys(one.files, other.files).length + differingKeys(one.passedOver, other.passedOver).length ===
    0 &&
  one.named?.join("\0") === other.named?.join("\0") &&
  [...one.held].join("\0") === [...other.held].join("\0");

/** Lists a folder in place of its files, where very many are beyond the limits. */
function collapse(passedOver: Map<string, string>, beyond: readonly string[]): void {
  for (const [folder, paths] of groupBy(beyond, parentOf))
    for (const path of paths.length > SMALL_FOLDER_FILES ? [folder] : paths)
      passedOver.set(path, "beyond-backup");
}

export class IgnoredCopier {
  private readonly writer: ObjectWriter;
  private readonly disk: Disk;

  constructor(
    private readonly repo: Repo,
    private readonly backup: Repo,
    private readonly hashes: HashCache,
    private readonly databases: Databases,
  ) {
    this.writer = new ObjectWriter(backup);
    this.disk = new Disk(repo.root);
  }

  /** Only a copy that the earlier set holds is sure to be in the backup. */
  private async copy(
    path: string,
    stats: Stats,
    held: IgnoredFile | undefined,
  ): Promise<IgnoredFile | undefined> {
    const cached = this.hashes.get(path, stats);
    if (held && typeof cached === "object" && cached.raw === held.oid) return held;
    const bytes = attempt(() => this.disk.read(path, stats));
    if (!bytes) return undefined;
    const oid = blobId(this.repo.hash, bytes);
    if (oid !== held?.oid && !this.repo.scratch) this.writer.add("blob", bytes, oid);
    await this.writer.flushIfLarge();
    this.hashes.set(path, stats, { raw: oid, blob: oid });
    return { mode: modeOnDisk(stats), oid, permissions: stats.mode & 0o777 };
  }

  /** Reads the files, and adds the stamps of those that are too large to the state's details. */
  async read({
    state,
    earlier,
    coverage,
    changed,
    named,
    keptOut,
    isRestored,
    endsHolds,
  }: IgnoredRequest): Promise<IgnoredSet> {
    const { disk, databases } = this;
    const settings = readSettings(this.repo);
    const exclude = await matcherFor(settings.excludePatterns);
    const inRepository = new View(this.repo, state);
    const isIgnored = async (path: string): Promise<boolean> => {
      const stats = disk.peek(path);
      return (
        typeof stats === "object" &&
        (stats.isFile() || stats.isSymbolicLink()) &&
        !(await inRepository.inRepository(path))
      );
    };
    const lookedAt = new Set(changed);
    const unseen = <T>(entries: ReadonlyMap<string, T> | undefined): [string, T][] =>
      [...(entries ?? [])].filter(([path]) => !lookedAt.has(path));
    const files = new Map(coverage ? [] : unseen(earlier?.files));
    const passedOver = coverage?.passedOver ?? new Map(unseen(earlier?.passedOver));

    const fresh: string[] = [];
    // Where nothing else is looked at, only this list tells that a file is absent.
    const isKnownAbsent = (path: string): boolean =>
      savesOnlyNamed(this.repo) && path !== "" && !disk.peek(path);
    const briefly: string[] = [];
    for (const path of named)
      if (
        isRestored &&
        !savesOnlyNamed(this.repo) &&
        ancestorsOf(path).some(isMadeFolder) &&
        (await isIgnored(path))
      )
        briefly.push(path);
      else if (isKnownAbsent(path) || (await isIgnored(path))) fresh.push(path);
    // A set without this list holds a dependency or a build product only if it was named.
    const found = new Set(
      coverage?.files ??
        changed.filter((path) => earlier && (earlier.files.has(path) || looksAt(earlier, path))),
    );
    const known = earlier?.named ?? [...(earlier?.files.keys() ?? [])].filter((path) => !found.has(path));
    const allNamed = [...new Set([...fresh.filter((path) => !known.includes(path)), ...known])].slice(
      0,
      Math.max(MOST_NAMED, fresh.length),
    );
    const unbounded = new Set([...allNamed.filter((path) => coverage ?? lookedAt.has(path)), ...keptOut]);

    const held = new Set(
      [...(endsHolds ? [] : (earlier?.held ?? [])), ...(coverage?.atRisk ?? []), ...briefly].slice(
        -MAX_FILES,
      ),
    );
    const beyond: string[] = [];
    let [count, total, keptOutTotal] = [0, 0, 0];
    for (const first of new Set([...unbounded, ...found, ...(coverage ? held : briefly)])) {
      const isBounded = !unbounded.has(first);
      if (files.has(first) || passedOver.has(first)) continue;
      if (isBounded && count >= MAX_FILES) {
        beyond.push(first);
        continue;
      }
      const database = databases.of(first);
      const unit: [string, Stats][] = [];
      for (const path of database?.files ?? [first])
        if (await isIgnored(path)) unit.push([path, disk.stat(path)!]);
      const size = unit.reduce((sum, [, stats]) => sum + stats.size, 0);
      const isOverTotal = isBounded
        ? total + size > MAX_TOTAL_BYTES
        : size > MAX_FILE_BYTES && keptOutTotal + size > settings.maxUntrackedSize;
      const reason = exclude(first)
        ? "excluded"
        : (database?.reason ??
          (size > settings.maxFileSize
            ? "too-large"
            : isOverTotal || (isBounded && !database && size > MAX_FILE_BYTES)
              ? "beyond-backup"
              : undefined));
      if (!reason && isBounded) [count, total] = [count + unit.length, total + size];
      else if (!reason) keptOutTotal += size;
      for (const [path, stats] of unit) {
        const copy = reason ? undefined : await this.copy(path, stats, earlier?.files.get(path));
        if (copy) files.set(path, copy);
        else passedOver.set(path, reason ?? "unreadable");
        if (reason && reason !== "excluded" && !database)
          state.details.stamps.push({ path, stamp: stampOf(stats) });
      }
    }
    const notCopied = beyond.filter((path) => !files.has(path));
    collapse(passedOver, notCopied);
    for (const path of notCopied) held.delete(path);
    const set = {
      backup: this.backup,
      files,
      passedOver,
      named: allNamed.filter((path) => files.has(path) || passedOver.has(path) || isKnownAbsent(path)),
      held,
    };
    // Where the copies of a file end, the set says whether the file is still there.
    for (const path of earlier?.files.keys() ?? []) {
      if (files.has(path) || passedOver.has(path) || looksAt(set, path)) continue;
      if (disk.peek(path)) passedOver.set(path, NO_LONGER_COPIED);
      else held.add(path);
    }
    return set;
  }

  /** Resolves to the id of the set. `earlier` is the previous snapshot. */
  async store(set: IgnoredSet, earlier: View | undefined): Promise<string | undefined> {
    const held = await earlier?.ignoredSet();
    return held && isSameSet(set, held)
      ? earlier!.state.details.ignored
      : storeIgnored(this.repo, this.writer, set);
  }
}
