// Notices what a call does to branches and the stash, and sums that up for a turn.
import { join } from "node:path";
import { gitFolderTime } from "../git/file-clock.js";
import { gitFolderOf } from "../git/places.js";
import { isAncestor, listRefs } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { filesBelow, readIfPresent, statIfPresent } from "../os/files.js";
import { signatureOfAll } from "../os/stat-cache.js";
import { allWriters, type Call, type RefChange } from "../snapshots/format/activity.js";
import { openNested } from "../snapshots/nested.js";
import {
  seenNestedRefsFile,
  seenRefsFile,
  STASH,
  stashEntries,
  type SeenRefs,
} from "../snapshots/rollback/ref-changes.js";
import { allWorktrees } from "../snapshots/timeline/worktrees.js";
import type { Interval } from "./authors.js";

/** Changes whenever a branch or the stash does, so that git is asked only then. Nothing if it is too soon to tell. */
function signatureOfRefs(commonDir: string, now: number): string | undefined {
  const branches = filesBelow(join(commonDir, "refs/heads")).map((name) => `refs/heads/${name}`);
  const files = ["packed-refs", "reftable/tables.list", STASH, `logs/${STASH}`, ...branches];
  const stats = files.map((file) => statIfPresent(join(commonDir, file)));
  const signature = signatureOfAll(stats, now);
  return signature && branches.join() + signature;
}

/** A branch that another worktree has checked out is moved by whoever works there. */
export function branchesElsewhere(repo: Repo): string[] {
  return allWorktrees(repo)
    .filter(({ gitDir }) => gitDir !== repo.gitDir)
    .map(({ gitDir }) => String(readIfPresent(join(gitDir, "HEAD"))).replace(/^ref: |\s+$/g, ""));
}

function compare(repo: Repo, old: SeenRefs, now: SeenRefs): RefChange[] {
  const elsewhere = branchesElsewhere(repo);
  const onlyIn = (one: SeenRefs, other: SeenRefs): [string, string][] =>
    Object.entries(one.stash).filter(([oid]) => !(oid in other.stash));
  return [
    ...Object.keys({ ...old.branches, ...now.branches })
      .filter((ref) => old.branches[ref] !== now.branches[ref] && !elsewhere.includes(ref))
      .map((ref) => ({ ref, from: old.branches[ref], to: now.branches[ref] })),
    ...onlyIn(old, now)
      .reverse()
      .map(([from, message]) => ({ ref: STASH, from, message })),
    ...onlyIn(now, old).map(([to, message]) => ({ ref: STASH, to, message })),
  ];
}

/** A commit that is gone already cannot be kept, and is left out of the changes. */
async function readRefs(
  repo: Repo,
  old: SeenRefs | undefined,
  signature: string | undefined,
): Promise<{ now: SeenRefs; changes: RefChange[] }> {
  const [branches, stash] = await Promise.all([listRefs(repo, "refs/heads/"), stashEntries(repo)]);
  const now = { branches: Object.fromEntries(branches), stash: Object.fromEntries(stash), signature };
  const changes: RefChange[] = [];
  for (const change of old ? compare(repo, old, now) : [])
    if (!change.from || (await repo.objects.commit(change.from))) changes.push(change);
  return { now, changes };
}

/** What has changed since `remember` was last called. */
export async function lookAtRefs(repo: Repo): Promise<{ changes: RefChange[]; remember(): void }> {
  const [old, signature] = [seenRefsFile.read(repo), signatureOfRefs(repo.commonDir, gitFolderTime(repo))];
  if (signature !== undefined && signature === old?.signature) return { changes: [], remember() {} };
  const { now, changes } = await readRefs(repo, old, signature);
  return { changes, remember: () => seenRefsFile.write(repo, now) };
}

/** The same for the repositories in these folders. One that cannot be read has no changes. */
export async function lookAtNestedRefs(
  repo: Repo,
  folders: readonly string[],
): Promise<{ changes: Map<string, RefChange[]>; remember(): void }> {
  const [old, time] = [new Map(seenNestedRefsFile.read(repo)), gitFolderTime(repo)];
  const [seen, changes] = [new Map<string, SeenRefs>(), new Map<string, RefChange[]>()];
  const look = async (folder: string): Promise<void> => {
    const [earlier, signature] = [
      old.get(folder),
      signatureOfRefs(gitFolderOf(join(repo.root, folder)), time),
    ];
    if (earlier && signature !== undefined && signature === earlier.signature)
      return void seen.set(folder, earlier);
    const inner = await openNested(repo, folder);
    const found = inner && (await readRefs(inner, earlier, signature));
    if (found) seen.set(folder, found.now);
    if (found?.changes.length) changes.set(folder, found.changes);
  };
  await Promise.all(folders.map((folder) => look(folder).catch(() => {})));
  return { changes, remember: () => seenNestedRefsFile.write(repo, [...seen]) };
}

/** One change for each branch or stash entry that these changes left otherwise than they found it. */
export function netOf(changes: readonly RefChange[]): RefChange[] {
  const net = new Map<string, RefChange>();
  for (const change of changes) {
    const key = change.ref === STASH ? (change.from ?? change.to)! : change.ref;
    const earlier = net.get(key);
    net.set(key, earlier && earlier.to === change.from ? { ...change, from: earlier.from } : change);
  }
  return [...net.values()].filter(({ from, to }) => from !== to);
}

export function netRefChanges(intervals: readonly Interval[]): RefChange[] {
  const recorded = intervals.flatMap(({ after }) => after.refs ?? []);
  // The checked-out branch is known from the snapshots themselves, even where no hook was watching.
  const seen = intervals.flatMap(({ before, after }): RefChange[] => {
    const ref = after.branch === null ? "HEAD" : `refs/heads/${after.branch}`;
    const isNews =
      before.branch === after.branch &&
      before.head !== after.head &&
      !recorded.some((change) => change.ref === ref);
    return isNews ? [{ ref, from: before.head ?? undefined, to: after.head ?? undefined }] : [];
  });
  return netOf([...recorded, ...seen]);
}

/** Whether a ref no longer leads to a commit that it did: an amend, a reset, a dropped branch or stash entry. */
export async function losesCommits(repo: Repo, { from, to }: RefChange): Promise<boolean> {
  return from !== undefined && (to === undefined || !(await isAncestor(repo, from, to)));
}

export function describeRefChange({ ref, from, to, message }: RefChange): string {
  const [name, was, is] = [ref.replace("refs/heads/", ""), from?.slice(0, 8), to?.slice(0, 8)];
  if (ref === STASH) return `${to ? "added" : "dropped"} the stash entry "${message}"`;
  return !is
    ? `deleted branch ${name}, which was at ${was}`
    : was
      ? `moved ${name} from ${was} to ${is}`
      : `made branch ${name}, at ${is}`;
}

/**
 * Whether the call that an interval ends with gives a sign that it changed a ref: it was quick, it names the branch, or
 * it has that one checked out. Putting back a deleted ref harms nobody, so that needs none.
 */
export function hasSignOf(
  { ref, to }: RefChange,
  { before, after }: Interval,
  calls: readonly Call[],
  checkedOut: readonly (string | null | undefined)[] = [before.branch, after.branch],
): boolean {
  const name = ref === STASH ? "stash" : ref.replace("refs/heads/", "");
  const open = calls.filter(({ id }) => allWriters(after).includes(id));
  const names = ({ command = "" }: Call): boolean => command.split(/[\s;&|()'":=]+/).includes(name);
  return (
    to === undefined ||
    !after.hasEvidence ||
    checkedOut.includes(name) ||
    open.some((call) => call.evidence?.isQuick || names(call))
  );
}

/** The refs that someone else may have changed while one of these calls ran. */
export const refsInDoubt = (intervals: readonly Interval[], calls: readonly Call[]): Set<string> =>
  new Set(
    intervals.flatMap((interval) =>
      (interval.after.refs ?? []).flatMap((change) => (hasSignOf(change, interval, calls) ? [] : change.ref)),
    ),
  );
