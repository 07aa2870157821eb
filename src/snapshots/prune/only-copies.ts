// Finds the snapshots that hold the only copy of an ignored or oversized file, so that a prune keeps them.
import { emptyTree } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { ignoredBy } from "../files/ignore-rules.js";
import { viewOf } from "../files/view.js";
import type { SnapshotRecord } from "../format/snapshot.js";

/** Follows the ignored and oversized files that operations overwrote, from the newest safety snapshot back. */
export class OnlyCopies {
  private readonly held = new Set<string>();

  constructor(private readonly repo: Repo) {}

  /** Whether this snapshot has such a file with content that no newer one has. If so, it has to stay. */
  async claim(record: SnapshotRecord): Promise<boolean> {
    if (!record.details || !(await this.repo.objects.read(record.details))) return false;
    const known = this.held.size;
    const view = await viewOf(this.repo, record);
    const { touched, touchedIgnored } = view.state.details;
    for (const { path, oid } of touched)
      if (oid && !view.nestedAround(path) && !(await this.repo.objects.fileAt(record.tree, path)))
        this.held.add(`${oid} ${path}`);
    for (const path of touchedIgnored) {
      const copy = (await view.ignoredSet())?.files.get(path);
      if (copy) this.held.add(`${copy.oid} ${path}`);
    }
    return this.held.size > known;
  }
}

/** For each file that `checkpoint.include` covers and that was deleted, the id of the last snapshot with it. */
export async function lastCopiesOfIncluded(
  repo: Repo,
  records: readonly SnapshotRecord[],
): Promise<string[]> {
  const patterns = repo.config.all("checkpoint.include");
  if (patterns.length === 0) return [];
  const fields = await repo.git.fields(
    ["diff-tree --stdin -r -z --no-renames --diff-filter=D --name-status"],
    { input: records.map(({ commit }) => commit) },
  );
  const before = new Map(records.map(({ commit }, at) => [commit, records[at - 1]?.id]));
  const copies = new Map<string, string | undefined>();
  for (let at = 0, commit = ""; at < fields.length; at++) {
    if (fields[at] === "D") copies.set(fields[++at]!, before.get(commit));
    else commit = fields[at]!;
  }
  const included = await ignoredBy(repo, emptyTree(repo.hash), patterns, [...copies.keys()]);
  return [...included].flatMap((path) => copies.get(path) ?? []);
}
