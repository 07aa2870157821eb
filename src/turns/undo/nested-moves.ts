// What git did inside submodules and nested repositories during a step. Snapshots record only their HEADs, so the rest
// comes from each one's reflog.
import type { CommitId } from "../../git/objects.js";
import { bringsWork, movesOfHead } from "../../snapshots/git-moves.js";
import { openNested } from "../../snapshots/nested.js";
import type { Interval } from "../authors.js";
import type { History } from "../history.js";

export interface NestedMoves {
  /** For each one whose HEAD moved: where that was at first. */
  heads: Map<string, CommitId>;
  /** The files that a pull, a switch or the like changed there. */
  brought: Set<string>;
}

export async function nestedMoves(history: History, intervals: readonly Interval[]): Promise<NestedMoves> {
  const found: NestedMoves = { heads: new Map(), brought: new Set() };
  for (const { before, after } of intervals) {
    const [then, now] = [await history.viewAt(before), await history.viewAt(after)];
    for (const [folder, { head }] of now.nested) {
      const earlier = then.nested.get(folder)?.head;
      const inner = earlier && earlier !== head && (await openNested(history.repo, folder));
      if (!inner) continue;
      if (!found.heads.has(folder)) found.heads.set(folder, earlier);
      const moves = await movesOfHead(inner, { head: earlier, branch: null }, { head, branch: null });
      for (const { from, to } of moves.filter(bringsWork))
        for (const path of from
          ? await inner.git.fields(["diff-tree -r -z --name-only --no-renames", from, to], { accept: [128] })
          : [])
          found.brought.add(`${folder}/${path}`);
    }
  }
  return found;
}
