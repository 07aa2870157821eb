import { systemCode } from "../../errors.js";
import type { Entry } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { withScratch } from "../../git/scratch.js";
import type { TreeChange } from "../../git/trees.js";
import { ObjectWriter } from "../../git/writer.js";
import { splitNul } from "../../os/bytes.js";

/** An entry whose blob the repository may lack. */
export type ShownEntry = Entry & { read?: () => Promise<Buffer> };

export interface ShownChange extends TreeChange {
  before: ShownEntry | undefined;
  after: ShownEntry | undefined;
}

export interface PatchStyle {
  stat?: boolean | undefined;
  color?: boolean | undefined;
  /** Lines that differ only in CRLF against LF count as the same. */
  anyLineEnding?: boolean | undefined;
}

/** Queues two trees that hold these changes and nothing else. Give it the writer of a scratch repository. */
export async function treesOf(
  writer: ObjectWriter,
  changes: readonly ShownChange[],
): Promise<[string, string]> {
  const side = async (name: "before" | "after"): Promise<string> => {
    const files = new Map(
      changes.flatMap(({ path, [name]: entry }) => (entry ? [[path, entry] as const] : [])),
    );
    for (const { read, oid } of files.values()) if (read) writer.add("blob", await read(), oid);
    return writer.editTree(undefined, files);
  };
  return [await side("before"), await side("after")];
}

function diffOnly(repo: Repo, changes: readonly ShownChange[], format: readonly string[]): Promise<Buffer> {
  return withScratch(repo, async (scratch) => {
    const writer = new ObjectWriter(scratch);
    const trees = await treesOf(writer, changes);
    await writer.flush();
    const flags = ["-r", "--find-renames", "--no-ext-diff", "--no-textconv", ...format];
    return (await scratch.git.run(["diff-tree", ...flags, ...trees, "--"])).stdout;
  });
}

export async function renderPatch(
  repo: Repo,
  changes: readonly ShownChange[],
  style: PatchStyle = {},
): Promise<Buffer> {
  const format = [style.stat ? "--stat" : "--patch", style.color ? "--color=always" : "--no-color"];
  if (style.anyLineEnding) format.push("--ignore-cr-at-eol");
  return changes.length === 0 ? Buffer.alloc(0) : diffOnly(repo, changes, format);
}

/** Maps the old path of each file that moved, even with edits, to its new one. */
export async function findRenames(
  writer: ObjectWriter,
  changes: readonly ShownChange[],
): Promise<Map<string, string>> {
  const [added, deleted] = [changes.filter(({ before }) => !before), changes.filter(({ after }) => !after)];
  if (added.length === 0 || deleted.length === 0) return new Map();
  await writer.flush();
  const fields = splitNul(
    await diffOnly(writer.repo, [...added, ...deleted], ["-z", "--name-status", "--diff-filter=R"]).catch(
      (error: unknown) => {
        // A partial clone may lack the content. The files then count as deleted and added.
        if (systemCode(error) === "missing-object") return Buffer.alloc(0);
        throw error;
      },
    ),
  );
  return new Map(fields.flatMap((from, at) => (at % 3 === 1 ? [[from, fields[at + 1]!] as const] : [])));
}
