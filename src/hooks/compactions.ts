// Remembers that a conversation was compacted, until its host lets a hook give it the notes again.
import { unlinkSync } from "node:fs";
import { join } from "node:path";
import { blobId } from "../git/objects.js";
import type { Repo } from "../git/repo.js";
import { compactionsFolder } from "../git/side-paths.js";
import type { Host } from "../hosts/host.js";
import { isAbsence, replaceFile } from "../os/files.js";

const markerFile = (repo: Repo, host: Host, conversation = ""): string =>
  join(compactionsFolder(repo), `${host.name}-${blobId(repo.hash, Buffer.from(conversation))}`);

export function noteCompaction(repo: Repo, host: Host, conversation: string | undefined): void {
  replaceFile(markerFile(repo, host, conversation), "");
}

/** True once for each compaction, also among hooks that run side by side. */
export function claimCompaction(repo: Repo, host: Host, conversation: string | undefined): boolean {
  try {
    unlinkSync(markerFile(repo, host, conversation));
    return true;
  } catch (error) {
    if (isAbsence(error)) return false;
    throw error;
  }
}
