// git-checkpoint/reader: read-only access where there is no git binary.
import { CheckpointError, usageError } from "../errors.js";
import { compareText } from "../os/paths.js";
import { publicSnapshot, type Snapshot } from "../snapshots/format/snapshot.js";
import { readGates, readSessions, type StoredGate, type StoredSession } from "./records.js";
import { allTimelines, fileOf, findSnapshot, ownTimeline, walk } from "./snapshots.js";
import { Store, type FileSystem } from "./store.js";

export { CheckpointError };
export type { Snapshot, StoredGate, StoredSession };

export interface ReaderOptions {
  /** The top of a worktree, or a bare repository. */
  dir: string;
  /** Whatever isomorphic-git takes, such as LightningFS. Default: Node's own. */
  fs?: FileSystem;
}

export interface Reader {
  /** Newest first. `all` covers every worktree. */
  snapshots(options?: { count?: number; all?: boolean }): Promise<Snapshot[]>;
  /** `path` is from the top of the worktree. */
  readFile(point: string, path: string): Promise<Uint8Array>;
  /** As they were last saved. */
  sessions(): Promise<StoredSession[]>;
  gates(): Promise<StoredGate[]>;
}

export async function openReader({
  dir,
  fs = process.getBuiltinModule("node:fs"),
}: ReaderOptions): Promise<Reader> {
  const store = await Store.open(fs, dir);
  return {
    async snapshots({ count = Infinity, all = false } = {}) {
      if (!(count >= 0) || Math.floor(count) !== count)
        throw usageError("the count must be a whole number", "leave it out to get every snapshot");
      const found: Snapshot[] = [];
      for (const ref of all ? await allTimelines(store) : [await ownTimeline(store)]) {
        const limit = found.length + count;
        for await (const record of walk(store, ref)) if (found.push(publicSnapshot(record)) >= limit) break;
      }
      return (all ? found.sort((a, b) => compareText(b.time, a.time)) : found).slice(0, count);
    },
    async readFile(point, path) {
      const snapshot = await findSnapshot(store, point);
      const bytes = await fileOf(store, snapshot, path.replace(/^(\.\/)+/, ""));
      if (bytes) return bytes;
      throw new CheckpointError(
        "unknown-path",
        `${snapshot.id} has no file ${path}`,
        "give its path from the top of the worktree",
      );
    },
    sessions: () => readSessions(store),
    gates: () => readGates(store),
  };
}
