// What was at a path in one state: a saved version, nothing, or something that was not saved. A file can be in the
// snapshot's tree or its details, in the backup, or on a nested repository's timeline. Only this file knows which.
import type { Entry } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { coveredBy, isWithinAny, keyedByPath, parentOf } from "../../os/paths.js";
import { remembered } from "../../text/maps.js";
import { DEFAULT_NOTE_FOLDERS } from "../capture/note-folders.js";
import type { Details, Nested, Skipped, Touched } from "../format/details.js";
import type { SnapshotRecord } from "../format/snapshot.js";
import { ignoredSetOf, looksAt, type IgnoredSet } from "../ignored/store.js";
import { nestedState, openNested } from "../nested.js";
import { mainFileOf } from "./databases.js";
import { IgnoreRules } from "./ignore-rules.js";
import { stateOf, type State } from "./state.js";

export interface Version extends Entry {
  is: "saved";
  /** The blob has the bytes that were on disk. Otherwise the file was clean, and a checkout of the blob gives them. */
  isExact: boolean;
  /** It is in the backup alone, and must not enter the repository. */
  isIgnored: boolean;
  /** The blob in the tree, which is what `git diff` would compare. */
  inTree?: string | undefined;
  /** Missing if they were the usual ones. */
  permissions?: number | undefined;
  /** Set for a version that was worked out, and that no repository has. */
  bytes?: Buffer | undefined;
  /** The repository that has the blob. */
  store: Repo;
  /** The view of the innermost repository around the file. */
  owner: View;
}

export interface Unknown extends Skipped {
  is: "unknown";
  /** The file, or the folder around it, that was passed over. */
  path: string;
  isIgnored: boolean;
  /** Differs between two states if the file changed. */
  stamp?: string | undefined;
}

export const ABSENT = { is: "absent", isIgnored: false } as const;

export type FileState = Version | Unknown | typeof ABSENT;

/** The reasons that say that something was there. With the others, there may have been nothing. */
const WAS_THERE = new Set([
  "too-large",
  "too-many-files",
  "nested-repository",
  "repository-gone",
  "database-changing",
  "beyond-backup",
  "built",
  "not-in-backup",
]);

export const wasThere = (file: FileState): boolean =>
  file.is === "saved" || (file.is === "unknown" && WAS_THERE.has(file.reason));

export class View {
  readonly raw: ReadonlyMap<string, Details["raw"][number]>;
  readonly skipped: ReadonlyMap<string, Skipped>;
  readonly nested: ReadonlyMap<string, Nested>;
  private readonly stamps: ReadonlyMap<string, Details["stamps"][number]>;
  private readonly private: ReadonlyMap<string, Details["private"][number]>;
  private readonly outsideTree: ReadonlyMap<string, Touched>;
  private readonly rules: IgnoreRules;
  private readonly innerViews = new Map<string, Promise<View | undefined>>();
  private headTree: Promise<string> | undefined;
  private set: Promise<IgnoredSet | undefined> | undefined;

  /** Paths start at the top of the outermost repository. `folder` leads from there to this one. */
  constructor(
    readonly repo: Repo,
    readonly state: State,
    readonly folder = "",
  ) {
    const { details } = state;
    const keyed = <T extends { path: string }>(list: readonly T[]): Map<string, T> =>
      keyedByPath(folder ? list.map((entry) => ({ ...entry, path: `${folder}/${entry.path}` })) : list);
    this.raw = keyed(details.raw);
    this.skipped = keyed(details.skipped);
    this.nested = keyed(details.nested);
    this.stamps = keyed(details.stamps);
    this.private = keyed(details.private);
    this.outsideTree = keyed([...details.aside, ...details.touched.filter(({ oid }) => oid)]);
    this.rules = new IgnoreRules(repo, state.tree, details);
  }

  /** A path as this repository knows it. */
  local(path: string): string {
    return this.folder ? path.slice(this.folder.length + 1) : path;
  }

  /** The outermost repository's set also has the ignored files of the nested ones. */
  ignoredSet(): Promise<IgnoredSet | undefined> {
    return (this.set ??= this.folder ? Promise.resolve(undefined) : ignoredSetOf(this.repo, this.state));
  }

  /** Nothing if that repository is gone, or no longer has the files. */
  inner(folder: string): Promise<View | undefined> {
    const open = async (): Promise<View | undefined> => {
      const entry = this.nested.get(folder);
      const repo = entry && (await openNested(this.repo, this.local(folder)));
      const state =
        repo && (this.state.nestedStates?.get(this.local(folder)) ?? (await nestedState(repo, entry)));
      return state && new View(repo, state, folder);
    };
    return remembered(this.innerViews, folder, open);
  }

  /** The submodule or nested repository that a path is inside of. */
  nestedAround(path: string): string | undefined {
    return this.nested.size > 0 ? coveredBy(parentOf(path), this.nested) : undefined;
  }

  /** The view of the innermost repository around a path. */
  async ownerOf(path: string): Promise<View> {
    const folder = this.nestedAround(path);
    return (folder && (await this.inner(folder))?.ownerOf(path)) || this;
  }

  /** What HEAD held at a path. */
  async committed(path: string): Promise<Entry | undefined> {
    const { objects } = this.repo;
    return objects.fileAt(await (this.headTree ??= objects.treeOf(this.state.head)), this.local(path));
  }

  async wasIgnored(path: string): Promise<boolean> {
    const owner = await this.ownerOf(path);
    const { details, isCommit } = owner.state;
    const notes = isCommit ? [] : [...DEFAULT_NOTE_FOLDERS, ...details.notes];
    return !isWithinAny(owner.local(path), notes) && owner.rules.ignores(owner.local(path));
  }

  async at(path: string): Promise<FileState> {
    const found = await this.inRepository(path);
    if (found?.is === "saved") return found;
    const set = await this.ignoredSet();
    const copy = set?.files.get(path);
    if (set && copy)
      return { ...copy, is: "saved", isExact: true, isIgnored: true, store: set.backup, owner: this };
    if (found) return found;
    if (this.state.isCommit) return ABSENT;
    const reason = set?.passedOver?.get(path);
    if (reason) return this.unknown(path, path, reason, true);
    if (set && looksAt(set, path)) return ABSENT;
    return (await this.wasIgnored(path)) ? this.unknown(path, path, "ignored", true) : ABSENT;
  }

  private unknown(path: string, cover: string, reason: string, isIgnored = false): Unknown {
    const stamp = (this.stamps.get(path) ?? this.stamps.get(mainFileOf(path)))?.stamp;
    return { is: "unknown", path: cover, reason, isIgnored, stamp };
  }

  /** Leaves the ignored files out. */
  async inRepository(path: string): Promise<Version | Unknown | undefined> {
    const saved = await this.saved(path);
    const cover = coveredBy(path, this.skipped);
    const reason = cover && this.skipped.get(cover)!.reason;
    // Below an unreadable folder the tree holds what the index had, which may not be what was on disk.
    if (saved && (saved.isExact || reason !== "unreadable")) return saved;
    const folder = this.nestedAround(path);
    const inner = folder && (await this.inner(folder));
    if (inner) return inner.inRepository(path);
    if (folder) return this.unknown(path, folder, "repository-gone");
    return cover && reason ? this.unknown(path, cover, reason, reason === "not-in-backup") : undefined;
  }

  private async saved(path: string): Promise<Version | undefined> {
    const { repo, state } = this;
    const entry = await repo.objects.fileAt(state.tree, this.local(path));
    const apart = this.outsideTree.get(path);
    const [mode, oid] = [apart?.mode ?? entry?.mode, apart?.oid ?? this.raw.get(path)?.oid ?? entry?.oid];
    if (mode === undefined || oid === undefined) return undefined;

    const isExact = apart !== undefined || this.raw.has(path) || oid !== (await this.committed(path))?.oid;
    const permissions = this.private.get(path)?.permissions;
    return {
      is: "saved",
      mode,
      oid,
      isExact,
      isIgnored: false,
      inTree: entry?.oid,
      permissions,
      store: repo,
      owner: this,
    };
  }
}

export const viewOf = async (repo: Repo, record: SnapshotRecord): Promise<View> =>
  new View(repo, await stateOf(repo, record));
