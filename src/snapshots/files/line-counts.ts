import type { Repo } from "../../git/repo.js";

export interface LineCount {
  added: number;
  removed: number;
}

export interface TreePair {
  before: string;
  after: string;
}

/** Git names each pair on a line of its own, which runs into the first of its records. */
const RECORD = /^(?:(\w+ \w+)\n)*(\d+|-)\t(\d+|-)\t(.*)$/s;

/** Counts the changed lines of many pairs of trees with one git process. A binary file has none. */
export async function countLines(
  repo: Repo,
  pairs: readonly TreePair[],
): Promise<(pair: TreePair) => LineCount & { renames: number }> {
  const keyOf = ({ before, after }: TreePair): string => `${before} ${after}`;
  const counts = new Map(pairs.map((pair) => [keyOf(pair), { added: 0, removed: 0, renames: 0 }]));
  if (counts.size > 0) {
    const records = await repo.git.fields(
      ["diff-tree --stdin -r -z --numstat --find-renames --no-ext-diff --no-textconv"],
      // A partial clone may lack a blob. What git has not counted by then stays at zero.
      { input: [...counts.keys()], accept: [128] },
    );
    let key = "";
    for (let at = 0; at < records.length; at++) {
      const [, pair, added, removed, named] = RECORD.exec(records[at]!) ?? [];
      // A rename names no path. Its old and its new one follow as records of their own.
      const isRename = named === "";
      if (isRename) at += 2;

      key = pair ?? key;
      const count = counts.get(key);
      if (!count) continue;
      if (isRename) count.renames++;
      count.added += Number(added) || 0;
      count.removed += Number(removed) || 0;
    }
  }
  return (pair) => counts.get(keyOf(pair)) ?? { added: 0, removed: 0, renames: 0 };
}
