// New blobs, trees and commits are hashed here and stored together: a few as loose files, many as a pack.
// `hash-object`, `mktree` and `commit-tree` would each cost a process for every call.
import { resolve } from "node:path";
import { quoteForGit } from "../os/bytes.js";
import { TOOL_IDENTITY } from "./identity.js";
import { writeLoose } from "./storage/loose-objects.js";
import {
  emptyTree,
  formatCommit,
  Mode,
  objectId,
  sameEntry,
  type Commit,
  type CommitId,
  type NewObject,
  type ObjectType,
} from "./objects.js";
import { buildPack, packEntry } from "./storage/pack.js";
import type { Repo } from "./repo.js";
import { subtreeOf, type TreeEdits } from "./trees.js";

/** Git's own threshold between loose objects and a kept pack. */
const UNPACK_LIMIT = 100;
const BUFFER_BYTES = 4 * 2 ** 20;
const BUFFER_OBJECTS = 20_000;

/** Objects that wait to be stored. Once there are enough for a pack, they are held compressed. */
class Batch {
  readonly loose = new Map<string, NewObject>();
  readonly packed: Buffer[] = [];
  bytes = 0;

  add(oid: string, object: NewObject): void {
    this.loose.set(oid, object);
    this.bytes += object.content.length;
    if (this.loose.size + this.packed.length < UNPACK_LIMIT) return;
    for (const waiting of this.loose.values()) {
      const entry = packEntry(waiting);
      this.packed.push(entry);
      this.bytes += entry.length - waiting.content.length;
    }
    this.loose.clear();
  }
}

function groupByFirstName(edits: TreeEdits): { here: TreeEdits; below: Map<string, TreeEdits> } {
  const here: TreeEdits = new Map();
  const below = new Map<string, TreeEdits>();
  for (const [path, entry] of edits) {
    const slash = path.indexOf("/");
    if (slash === -1) here.set(path, entry);
    else {
      const name = path.slice(0, slash);
      below.set(name, (below.get(name) ?? (new Map() as TreeEdits)).set(path.slice(slash + 1), entry));
    }
  }
  return { here, below };
}

export class ObjectWriter {
  private batch = new Batch();
  private readonly known = new Set<string>();
  /** Settles when the batches before this one are stored. After a failure, every later flush fails too. */
  private storing = Promise.resolve();

  constructor(readonly repo: Repo) {}

  /** Declares objects that a ref already holds, so that they are not written again. */
  assumeStored(oids: Iterable<string>): void {
    for (const oid of oids) this.known.add(oid);
  }

  /** Queues an object and returns its id. Git cannot see it before `flush`. */
  add(type: ObjectType, content: Buffer, oid: string = objectId(this.repo.hash, type, content)): string {
    if (!this.known.has(oid)) {
      this.known.add(oid);
      this.batch.add(oid, { type, content });
      if (type === "tree") this.repo.objects.preview(oid, content);
    }
    return oid;
  }

  /** By default it is the tool's own, made now, and has no parent. */
  addCommit(commit: Pick<Commit, "tree" | "message"> & Partial<Commit>): CommitId {
    const time = Math.floor(Date.now() / 1000);
    return this.add("commit", formatCommit({ parents: [], author: TOOL_IDENTITY, time, ...commit }));
  }

  /** Queues the trees that result from editing `base`, and returns the top one. `onTree` hears of each. */
  async editTree(
    base: string | undefined,
    edits: TreeEdits,
    onTree?: (oid: string) => void,
  ): Promise<string> {
    const { hash, objects } = this.repo;
    const edit = async (oid: string | undefined, pending: TreeEdits): Promise<string | undefined> => {
      const { here, below } = groupByFirstName(pending);
      const existing = await objects.tree(oid);
      for (const [name, entry] of here) if (!entry && subtreeOf(existing.get(name))) here.delete(name);
      await Promise.all(
        [...below].map(async ([name, inner]) => {
          if (here.get(name)) return;
          const subtree = await edit(subtreeOf(existing.get(name)), inner);
          if (subtree) here.set(name, { mode: Mode.tree, oid: subtree });
          else if (subtreeOf(existing.get(name))) here.set(name, undefined);
        }),
      );
      if (oid !== undefined && [...here].every(([name, entry]) => sameEntry(entry, existing.get(name))))
        return oid;
      const edited = existing.serialize(here);
      if (edited.length === 0) return undefined;
      const created = this.add("tree", edited);
      onTree?.(created);
      return created;
    };
    const top = edits.size === 0 ? base : await edit(base, edits);
    return top === undefined || top === emptyTree(hash) ? this.add("tree", Buffer.alloc(0)) : top;
  }

  /** Stores files that are too large to hold in memory, or that need git's conversions. */
  async addFiles(paths: readonly string[], form: "as-is" | "converted"): Promise<string[]> {
    if (paths.length === 0) return [];
    const flags = form === "as-is" ? ["--no-filters"] : [];
    const input = paths.map((path) => quoteForGit(path));
    return this.repo.writer.lines(["hash-object -w", ...flags, "--stdin-paths"], { input });
  }

  /** Call between additions to keep memory bounded. One batch is stored while the next is filled. */
  async flushIfLarge(): Promise<void> {
    // Only between turns of the event loop does a pack reach git, and does zlib let go of its buffers.
    if (this.batch.packed.length > 0) await new Promise((next) => setImmediate(next));
    if (this.batch.bytes < BUFFER_BYTES && this.batch.packed.length < BUFFER_OBJECTS) return;
    await this.storing;
    this.flush().catch(() => {}); // The next flush reports it.
  }

  flush(): Promise<void> {
    const storing = this.store(this.batch);
    this.batch = new Batch();
    return (this.storing = Promise.all([this.storing, storing]).then(() => {}));
  }

  private async store({ loose, packed }: Batch): Promise<void> {
    const { config, root, commonDir, writer, hash } = this.repo;
    const send = async (args: string[], entries: Buffer[]): Promise<void> =>
      void (await writer.run(args, { shielded: true, input: buildPack(hash, entries) }));
    if (packed.length > 0) return send(["index-pack", "--stdin"], packed);
    if (loose.size === 0) return;
    // Only git knows which permissions the files of a shared repository get.
    if (config.flag("core.sharedRepository", false))
      return send(["unpack-objects", "-q"], [...loose.values()].map(packEntry));
    return writeLoose(resolve(root, writer.env.GIT_OBJECT_DIRECTORY ?? `${commonDir}/objects`), loose);
  }
}
