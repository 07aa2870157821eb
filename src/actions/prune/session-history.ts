// Clears a path's earlier versions from what a session and its handoff have not pushed. The latest one stays.
import { sameEntry, type Commit, type Entry } from "../../git/objects.js";
import { isWithin } from "../../git/paths.js";
import { listRefs, moveRefs, type RefMove } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { entryAt } from "../../git/trees.js";
import { ObjectWriter } from "../../git/writer.js";
import { readBookmark, writeBookmark } from "../../sessions/checkout.js";
import { handoffRef, parseHandoff } from "../../sessions/handoff/record.js";
import { sessionRef, type Session } from "../../sessions/session.js";
import { clearReflogs } from "../../snapshots/prune/reflogs.js";
import { replaceEntry, type Removed } from "../../snapshots/prune/strip.js";
import { allWorktrees } from "../../snapshots/prune/worktrees.js";
import { recordVersionHeld, versionsHeld } from "../handoff/work.js";

export interface Cleared {
  /** How many commits lost their version of the path. */
  stripped: number;
  /** The refs that moved, with their new values. */
  moved: Map<string, string>;
}

/** Parents come first. A handoff's history ends where its branch begins. */
async function unpushed(repo: Repo, ref: string, isHandoff: boolean): Promise<Commit[]> {
  const tip = await repo.objects.commit(ref);
  if (!tip) return [];
  const shared = [...(await listRefs(repo, "refs/checkpoint/remotes/")).values()];
  const versions = new Set(isHandoff ? [tip.oid] : []);
  for (const oid of versions) {
    const handoff = parseHandoff((await repo.objects.commit(oid))!);
    shared.push(handoff?.head ?? oid);
    for (const earlier of handoff?.earlier ?? []) versions.add(earlier);
  }
  const input = [tip.oid, ...shared.map((oid) => `^${oid}`), ""].join("\n");
  const oids = await repo.git.lines(["rev-list", "--topo-order", "--reverse", "--stdin"], { input });
  return Promise.all(oids.map(async (oid) => (await repo.objects.commit(oid))!));
}

/** Maps each commit that changes to its replacement. */
async function rewrite(
  writer: ObjectWriter,
  commits: readonly Commit[],
  path: string,
  onStrip: (entry: Entry) => Promise<void>,
): Promise<Map<string, string>> {
  const { repo } = writer;
  const versionIn = async (oid: string): Promise<Entry | undefined> =>
    entryAt(repo.objects, (await repo.objects.commit(oid))?.tree, path);
  const own = new Set(commits.map(({ oid }) => oid));
  const outside = commits.flatMap(({ parents }) => parents.filter((oid) => !own.has(oid)));
  const latest = await versionIn(commits.at(-1)!.oid);
  const staying = [latest, ...(await Promise.all(outside.map(versionIn)))];
  const replaced = new Map<string, string>();
  for (const commit of commits) {
    const entry = await versionIn(commit.oid);
    const goes = entry && !staying.some((other) => sameEntry(other, entry));
    if (goes) await onStrip(entry);
    else if (!commit.parents.some((oid) => replaced.has(oid))) continue;
    const tree = goes ? await replaceEntry(repo, writer, commit.tree, path, latest) : commit.tree;
    const parents = commit.parents.map((oid) => replaced.get(oid) ?? oid);
    replaced.set(commit.oid, writer.addCommit({ ...commit, tree, parents }));
  }
  return replaced;
}

/** A bookmark on an earlier commit is left alone: only that commit tells the folder's own edits from old notes. */
function follow(repo: Repo, session: Session, move: RefMove, replaced: Map<string, string>): void {
  for (const { state } of allWorktrees(repo)) {
    const bookmark = readBookmark(state, session);
    if (bookmark.matched === move.from) writeBookmark(state, session, { ...bookmark, matched: move.to });
    const held = replaced.get(versionsHeld(state)[move.ref] ?? "");
    if (held) recordVersionHeld(state, session.id, held);
  }
}

/** Call with the notes lock held. In a scratch view of the repository, it only works out the result. */
export async function clearEarlierVersions(
  repo: Repo,
  session: Session,
  path: string,
  removed: Removed,
): Promise<Cleared> {
  const isNote = isWithin(path, session.folder);
  const ref = isNote ? sessionRef(session.id) : handoffRef(session.id);
  const commits = await unpushed(repo, ref, !isNote);
  const cleared: Cleared = { stripped: 0, moved: new Map() };
  const from = commits.at(-1)?.oid;
  if (from === undefined) return cleared;
  const writer = new ObjectWriter(repo);
  const inner = isNote ? path.slice(session.folder.length + 1) : path;
  const replaced = await rewrite(writer, commits, inner, (entry) => {
    cleared.stripped++;
    return removed.add(entry);
  });
  const to = replaced.get(from);
  if (to !== undefined) cleared.moved.set(ref, to);
  await writer.flush();
  if (repo.scratch) return cleared;
  if (to !== undefined) {
    await moveRefs(writer, [{ ref, from, to }]);
    follow(repo, session, { ref, from, to }, replaced);
  }
  await clearReflogs(repo, [ref]);
  return cleared;
}
