// Has git compare many pairs of texts at once.
import type { Edit } from "../text/edits.js";
import { Mode } from "./objects.js";
import type { Repo } from "./repo.js";
import { withScratch } from "./scratch.js";
import { ObjectWriter } from "./writer.js";

const DIFF = "diff-tree -p -U3 --text --no-renames --no-ext-diff --no-textconv --no-color --indent-heuristic";

/** Each file is named by the number of its pair. */
function parseEdits(patch: string, pairs: number): Edit[][] {
  const all = Array.from({ length: pairs }, (): Edit[] => []);
  let [edits, old, now, isInHunk] = [[] as Edit[], 0, 0, false];
  for (const line of patch.split("\n")) {
    const sign = line[0];
    if (sign === "d") [edits, isInHunk] = [all[Number(/\d+$/.exec(line)![0])]!, false];
    else if (sign === "@") {
      const [, oldStart, oldLength, newStart, newLength] = /-(\d+)(,0)?\S* \+(\d+)(,0)?/.exec(line)!;
      [old, now, isInHunk] = [
        Number(oldStart) - (oldLength ? 0 : 1),
        Number(newStart) - (newLength ? 0 : 1),
        true,
      ];
    } else if (isInHunk && (sign === "-" || sign === "+")) {
      if (edits.at(-1)?.oldEnd !== old)
        edits.push({ oldStart: old, oldEnd: old, newStart: now, newEnd: now });
      if (sign === "-") edits.at(-1)!.oldEnd = ++old;
      else edits.at(-1)!.newEnd = ++now;
    } else if (sign !== "\\") [old, now] = [old + 1, now + 1];
  }
  return all;
}

/** The edits that lead from the first text of each pair to the second. */
export async function lineEdits(
  repo: Repo,
  pairs: readonly (readonly [Buffer, Buffer])[],
): Promise<Edit[][]> {
  const differing = [...pairs.entries()].filter(([, [before, after]]) => !before.equals(after));
  if (differing.length === 0) return pairs.map(() => []);
  return withScratch(repo, async (scratch) => {
    const writer = new ObjectWriter(scratch);
    const treeOf = (side: 0 | 1): Promise<string> =>
      writer.editTree(
        undefined,
        new Map(
          differing.map(([at, pair]) => [
            String(at),
            { mode: Mode.file, oid: writer.add("blob", pair[side]) },
          ]),
        ),
      );
    const trees = [await treeOf(0), await treeOf(1)];
    await writer.flush();
    const { stdout } = await scratch.git.run([DIFF, ...trees, "--"]);
    return parseEdits(stdout.toString("latin1"), pairs.length);
  });
}
