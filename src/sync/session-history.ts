// Clears a path's earlier versions from what a session and its handoff have not pushed. The latest one stays.
import { sameEntry, type Commit, type Entry } from "../git/objects.js";
import { listRefs, moveRefs, type RefMove } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { formatMessage, parseMessage } from "../git/trailers.js";
import type { ObjectWriter } from "../git/writer.js";
import { parseHandoff } from "../handoff/record.js";
import { recordVersionHeld, versionsHeld } from "../handoff/versions-held.js";
import { isWithin } from "../os/paths.js";
import { checkOut, readBookmark, writeBookmark } from "../sessions/checkout.js";
import { sameFolder } from "../sessions/folder.js";
import { commitNotes } from "../sessions/saving/transaction.js";
import { handoffRef, sessionRef, type Session } from "../sessions/session.js";
import { clearReflogs } from "../snapshots/prune/prune-timeline.js";
import { replaceEntry, type Removed } from "../snapshots/prune/strip.js";
import type { Recorder } from "../snapshots/recorder.js";
import { allWorktrees } from "../snapshots/timeline/worktrees.js";
import { recordEdits } from "./edits.js";
import { findSecretsInMessages } from "./secrets.js";

export interface Cleared {
  /** How many commits lost their version of the path, or their message. */
  stripped: number;
  /** The refs that moved, with their new values. */
  moved: Map<string, string>;
  /** The ref, if its latest commit has the path. */
  latestIn: string | undefined;
}

/** The commits of a ref that were never pushed, parents first. A handoff's history ends where its branch begins. */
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

const WITHHELD = "(This message held a secret)";

/** Maps each commit that changes to its replacement. A save's message repeats its notes, so a secret goes there too. */
async function rewrite(
  writer: ObjectWriter,
  commits: readonly Commit[],
  path: string,
  onStrip: (entry: Entry | undefined) => Promise<void>,
): Promise<Map<string, string>> {
  const { repo } = writer;
  const versionIn = async (oid: string): Promise<Entry | undefined> =>
    repo.objects.entryAt((await repo.objects.commit(oid))?.tree, path);
  const own = new Set(commits.map(({ oid }) => oid));
  const outside = commits.flatMap(({ parents }) => parents.filter((oid) => !own.has(oid)));
  const latest = await versionIn(commits.at(-1)!.oid);
  const staying = [latest, ...(await Promise.all(outside.map(versionIn)))];
  const telling = new Set(
    (await findSecretsInMessages(repo, [commits.at(-1)!.oid], outside)).map(({ commit }) => commit),
  );
  const replaced = new Map<string, string>();
  for (const commit of commits) {
    const entry = await versionIn(commit.oid);
    const goes = entry && !staying.some((other) => sameEntry(other, entry));
    if (goes || telling.has(commit.oid)) await onStrip(goes ? entry : undefined);
    else if (!commit.parents.some((oid) => replaced.has(oid))) continue;
    const tree = goes ? await replaceEntry(repo, writer, commit.tree, path, latest) : commit.tree;
    const parents = commit.parents.map((oid) => replaced.get(oid) ?? oid);
    const message = telling.has(commit.oid)
      ? formatMessage(WITHHELD, parseMessage(commit.message).trailers)
      : commit.message;
    replaced.set(commit.oid, writer.addCommit({ ...commit, tree, parents, message }));
  }
  return replaced;
}

/**
 * Points bookmarks at the rewritten tip. One on an earlier commit is left alone: only that commit tells the
 * folder's own edits from old notes.
 */
function follow(repo: Repo, session: Session, move: RefMove, replaced: Map<string, string>): void {
  for (const { state } of allWorktrees(repo)) {
    const bookmark = readBookmark(state, session);
    if (bookmark.matched === move.from) writeBookmark(state, session, { ...bookmark, matched: move.to });
    const held = replaced.get(versionsHeld(state)[move.ref] ?? "");
    if (held) recordVersionHeld(state, session.id, held);
  }
}

/** A path that only the session's own folder has ever had may be given from that folder, as `push` names it. */
export async function pathInSession(
  repo: Repo,
  session: Session,
  path: string,
  typed: string,
): Promise<string> {
  const has = async (ref: string, inner: string): Promise<boolean> => {
    for (const { tree } of await unpushed(repo, ref, ref !== sessionRef(session.id)))
      if (await repo.objects.entryAt(tree, inner)) return true;
    return false;
  };
  const isNote =
    !isWithin(path, session.folder) &&
    (await has(sessionRef(session.id), typed)) &&
    !(await has(handoffRef(session.id), path));
  return isNote ? `${session.folder}/${typed}` : path;
}

/** The commit that recording the folder's edits would add, for a dry run. */
async function pendingEdits(writer: ObjectWriter, session: Session): Promise<string | undefined> {
  const checkout = await checkOut(writer.repo, session);
  const { record, merged, recorded } = checkout;
  if (!record || sameFolder(merged, recorded)) return undefined;
  const oid = await commitNotes(writer, checkout, merged, record.commit.oid, record.commit.message);
  await writer.flush();
  return oid;
}

/**
 * Takes a path's earlier versions out of a session's unpushed commits. Call with the notes lock held. In a scratch
 * view of the repository, it only works out the result.
 */
export async function clearEarlierVersions(
  recorder: Recorder,
  session: Session,
  path: string,
  removed: Removed,
): Promise<Cleared> {
  const { repo, writer } = recorder;
  const isNote = isWithin(path, session.folder);
  const ref = isNote ? sessionRef(session.id) : handoffRef(session.id);
  // The latest version of a note is the one on disk, from which the user has just taken the secret.
  if (isNote && !repo.scratch) await recordEdits(recorder, session, undefined);
  const pending = isNote && repo.scratch ? await pendingEdits(writer, session) : undefined;
  const commits = await unpushed(repo, pending ?? ref, !isNote);
  const cleared: Cleared = { stripped: 0, moved: new Map(), latestIn: undefined };
  const tip = commits.at(-1);
  if (!tip) return cleared;
  const inner = isNote ? path.slice(session.folder.length + 1) : path;
  if (await repo.objects.entryAt(tip.tree, inner)) cleared.latestIn = ref;
  const replaced = await rewrite(writer, commits, inner, async (entry) => {
    cleared.stripped++;
    if (entry) await removed.add(entry);
  });
  const move = { ref, from: tip.oid, to: replaced.get(tip.oid) };
  if (move.to !== undefined) cleared.moved.set(ref, move.to);
  await writer.flush();
  if (repo.scratch) return cleared;
  if (move.to !== undefined) {
    await moveRefs(writer, [move]);
    follow(repo, session, move, replaced);
  }
  await clearReflogs(repo, [ref]);
  return cleared;
}
