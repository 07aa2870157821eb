// New blobs, trees and commits are hashed here and stored together: a few as loose files, many as a pack.
// `hash-object`, `mktree` and `commit-tree` would each cost a process for every call.
import { resolve } from "node:path";
import { quoteForGit } from "../os/bytes.js";
import { objectId } from "./hash.js";
import { writeLoose } from "./loose-objects.js";
import { formatCommit, type Commit, type CommitId, type NewObject, type ObjectType } from "./objects.js";
import { buildPack, packEntry } from "./pack.js";
import type { Repo } from "./repo.js";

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

  addCommit(commit: Omit<Commit, "oid">): CommitId {
    return this.add("commit", formatCommit(commit));
  }

  /** Stores files that are too large to hold in memory, or that need git's conversions. */
  async addFiles(paths: readonly string[], form: "as-is" | "converted"): Promise<string[]> {
    if (paths.length === 0) return [];
    const flags = form === "as-is" ? ["--no-filters"] : [];
    const input = paths.map((path) => `${quoteForGit(path)}\n`).join("");
    return this.repo.writer.lines(["hash-object", "-w", ...flags, "--stdin-paths"], { input });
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
