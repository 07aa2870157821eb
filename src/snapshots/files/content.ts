// Reads both versions of a changed file, for `git checkpoint ui` to show.
import { Mode } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { fromBytes } from "../../os/bytes.js";
import type { ShownChange, ShownEntry } from "./render.js";
import { describeChange, type FileChange } from "./summary.js";

export type Content =
  { text: string } | { omitted: "binary" | "ignored" | "too large" | "not in this repository" };

export interface FileVersions extends FileChange {
  before: Content;
  after: Content;
  /** Such as `100644 → 100755`. */
  modeChange: string | null;
}

const MAX_SHOWN_BYTES = 1_000_000;

/** Decodes a file for display. Bytes that are not UTF-8 stay distinct, so that a change to them shows in a diff. */
export function asContent(bytes: Buffer): Content {
  if (bytes.includes(0)) return { omitted: "binary" };
  return bytes.length > MAX_SHOWN_BYTES ? { omitted: "too large" } : { text: fromBytes(bytes) };
}

export async function contentOf(repo: Repo, entry: ShownEntry | undefined): Promise<Content> {
  if (!entry) return { text: "" };
  if (entry.read) return asContent(await entry.read());
  if (entry.mode === Mode.submodule) return { text: `Subproject commit ${entry.oid}\n` };
  const chunks: Buffer[] = [];
  let kept = 0;
  const found = await repo.objects.stream(entry.oid, (chunk) => {
    if (kept > MAX_SHOWN_BYTES) return;
    chunks.push(chunk);
    kept += chunk.length;
  });
  return found ? asContent(Buffer.concat(chunks)) : { omitted: "not in this repository" };
}

export async function versionsOf(repo: Repo, change: ShownChange): Promise<FileVersions> {
  const [before, after] = await Promise.all([contentOf(repo, change.before), contentOf(repo, change.after)]);
  const [was, is] = [change.before?.mode.toString(8), change.after?.mode.toString(8)];
  return {
    ...describeChange(change),
    before,
    after,
    modeChange: was && is && was !== is ? `${was} → ${is}` : null,
  };
}
