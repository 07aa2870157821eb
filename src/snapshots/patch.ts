import type { Repo } from "../git/repo.js";
import { withScratch } from "../git/scratch.js";
import { editTree, type TreeChange } from "../git/trees.js";
import { ObjectWriter } from "../git/writer.js";

export interface PatchStyle {
  stat?: boolean | undefined;
  color?: boolean | undefined;
}

/** Renders exactly these changes, by comparing two trees that hold nothing else. */
export function renderPatch(
  repo: Repo,
  changes: readonly TreeChange[],
  style: PatchStyle = {},
): Promise<Buffer> {
  if (changes.length === 0) return Promise.resolve(Buffer.alloc(0));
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
    const format = [style.stat ? "--stat" : "--patch", style.color ? "--color=always" : "--no-color"];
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
