// `log -S`: which snapshots added or removed a text, as git's pickaxe finds them.
import type { Repo } from "../../git/repo.js";
import { splitNul } from "../../os/bytes.js";
import type { SnapshotRecord } from "../format/snapshot.js";

/** For each snapshot's commit, the files in which it changed how often `text` occurs. A rename changes nothing. */
export async function pickaxe(
  repo: Repo,
  records: readonly SnapshotRecord[],
  text: string,
): Promise<Map<string, string[]>> {
  // A first snapshot has no parent, and is compared with its HEAD.
  const pairs = records.map(({ commit, parent, head }) => `${commit} ${parent ?? head ?? ""}`.trim());
  const { stdout } = await repo.git.run(
    ["diff-tree", "--stdin", "--root", "-r", "-z", "--raw", "--find-renames", "--no-textconv", `-S${text}`],
    { input: `${pairs.join("\n")}\n` },
  );
  const found = new Map<string, string[]>();
  const fields = splitNul(stdout);
  let paths: string[] = [];
  for (let at = 0; at < fields.length; at++) {
    const field = fields[at]!;
    if (!field.startsWith(":")) found.set(field, (paths = []));
    else for (let names = / R\d*$/.test(field) ? 2 : 1; names > 0; names--) paths.push(fields[++at]!);
  }
  return found;
}
