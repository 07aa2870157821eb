// Reads a whole timeline at once, which is many times faster than walking it one parent at a time.
import type { Commit } from "../../git/objects.js";
import { missingObject } from "../../git/reader.js";
import type { Repo } from "../../git/repo.js";
import { parseSnapshot, type SnapshotRecord } from "../format/snapshot.js";

const BATCH = 2000;

/** A snapshot with its commit, whose message may have trailers that only a later version knows. */
export interface ChainEntry {
  record: SnapshotRecord;
  commit: Commit;
}

export function* batchesOf<T>(items: readonly T[]): Generator<T[]> {
  for (let at = 0; at < items.length; at += BATCH) yield items.slice(at, at + BATCH);
}

/** Oldest first, from just after `since` or else from the start. */
export async function readChain(repo: Repo, tip: string, since?: string): Promise<ChainEntry[]> {
  const range = since === undefined ? tip : `${since}..${tip}`;
  const chain: ChainEntry[] = [];
  for (const batch of batchesOf(await repo.git.lines(["rev-list --first-parent --reverse", range, "--"])))
    for (const commit of await repo.objects.commits(batch)) {
      const record = parseSnapshot(commit);
      if (!record) throw missingObject(`the snapshot in commit ${commit.oid}`);
      chain.push({ record, commit });
    }
  return chain;
}
