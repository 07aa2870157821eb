import { systemCode } from "../../errors.js";
import type { Repo } from "../../git/repo.js";
import { withScratch } from "../../git/scratch.js";
import { editTree, type TreeChange } from "../../git/trees.js";
import { ObjectWriter } from "../../git/writer.js";
import { splitNul } from "../../os/bytes.js";

export interface PatchStyle {
  stat?: boolean | undefined;
  color?: boolean | undefined;
  /** Lines that differ only in CRLF against LF count as the same. */
  anyLineEnding?: boolean | undefined;
}

/** Runs `git diff-tree` on two trees that hold these changes and nothing else. */
function diffOnly(repo: Repo, changes: readonly TreeChange[], format: readonly string[]): Promise<Buffer> {
  return withScratch(repo, async (view) => {
    const writer = new ObjectWriter(view);
    const side = (name: "before" | "after"): Promise<string> =>
      editTree(
        writer,
        undefined,
        new Map(changes.filter((change) => change[name]).map((change) => [change.path, change[name]])),
      );
    const trees = [await side("before"), await side("after")];
    await writer.flush();
    return (
      await view.git.run([
        "diff-tree",
        "-r",
        "--find-renames",
        "--no-ext-diff",
        "--no-textconv",
        ...format,
        ...trees,
        "--",
      ])
    ).stdout;
  });
}

export async function renderPatch(
  repo: Repo,
  changes: readonly TreeChange[],
  style: PatchStyle = {},
): Promise<Buffer> {
  const format = [style.stat ? "--stat" : "--patch", style.color ? "--color=always" : "--no-color"];
  if (style.anyLineEnding) format.push("--ignore-cr-at-eol");
  return changes.length === 0 ? Buffer.alloc(0) : diffOnly(repo, changes, format);
}

/** One patch after the other, for changes that somebody else's came between. */
export async function renderRounds(
  repo: Repo,
  rounds: readonly TreeChange[][],
  style: PatchStyle,
): Promise<Buffer> {
  return Buffer.concat(await Promise.all(rounds.map((changes) => renderPatch(repo, changes, style))));
}

/** Maps the old path of each file that moved, even with edits, to its new one. */
export async function findRenames(
  writer: ObjectWriter,
  changes: readonly TreeChange[],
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
