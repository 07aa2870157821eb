import type { Repo } from "../../git/repo.js";
import { splitNul } from "../../os/bytes.js";

export interface LineCount {
  added: number;
  removed: number;
}

export interface TreePair {
  before: string;
  after: string;
  /** The files that count. */
  paths: ReadonlySet<string>;
}

/** Git names each pair on a line of its own, which runs into the first of its records. */
const RECORD = /^(?:(\w+ \w+)\n)*(\d+|-)\t(\d+|-)\t(.*)$/s;

/** Counts the changed lines of many pairs of trees with one git process. A binary file has none. */
export async function countLines(
  repo: Repo,
  pairs: readonly TreePair[],
): Promise<(pair: TreePair) => LineCount & { renames: number }> {
  const keyOf = ({ before, after }: TreePair): string => `${before} ${after}`;
  const counts = new Map(
    pairs.map((pair) => [keyOf(pair), { paths: pair.paths, added: 0, removed: 0, renames: 0 }]),
  );
  if (counts.size > 0) {
    const { stdout } = await repo.git.run(
      ["diff-tree", "--stdin", "-r", "-z", "--numstat", "--find-renames", "--no-ext-diff", "--no-textconv"],
      // A partial clone may lack a blob. What git has not counted by then stays at zero.
      { input: `${[...counts.keys()].join("\n")}\n`, accept: [128] },
    );
    let key = "";
    const records = splitNul(stdout);
    for (let at = 0; at < records.length; at++) {
      const [, pair, added, removed, named] = RECORD.exec(records[at]!) ?? [];
      // A rename names no path. Its old and its new one follow as records of their own.
      const isRename = named === "";
      if (isRename) at += 2;
      const path = (isRename ? records[at] : named) ?? "";
      key = pair ?? key;
      const count = counts.get(key);
      if (!count?.paths.has(path)) continue;
      if (isRename) count.renames++;
      count.added += Number(added) || 0;
      count.removed += Number(removed) || 0;
    }
  }
  return (pair) => {
    const { added = 0, removed = 0, renames = 0 } = counts.get(keyOf(pair)) ?? {};
    return { added, removed, renames };
  };
}
