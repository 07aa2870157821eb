// Deletes a handoff whose work has been merged: its branch and its refs, here and on the remote.
import { defaultBranches, isAncestor, listRefs, moveRefs } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { ObjectWriter } from "../git/writer.js";
import type { Handoff } from "../handoff/record.js";
import { unmergedFiles } from "../handoff/unmerged.js";
import { recordVersionHeld } from "../handoff/versions-held.js";
import { handoffRef, sessionRef, type Session } from "../sessions/session.js";
import { some } from "../text/words.js";
import { Fetcher } from "./fetch.js";
import { handoffAt } from "./kinds/handoff-kind.js";
import { BRANCH_REFS, branchOnRemote, fetchedRef, forgetting, remoteRefs } from "./remote-refs.js";
import { callRemote } from "./transport.js";

export interface Deletion {
  /** `remote` is null for a ref of this clone. */
  deleted: { ref: string; remote: string | null; commit: string }[];
  /** Why nothing was deleted, if so. */
  kept: string | null;
}

const keep = (reason: string): Deletion => ({ deleted: [], kept: reason });

async function deleteThere(repo: Repo, remote: string, refs: ReadonlyMap<string, string>): Promise<void> {
  const leases = [...refs].map(([ref, oid]) => `--force-with-lease=${ref}:${oid}`);
  const args = [
    "push",
    "--atomic",
    "--porcelain",
    "--no-follow-tags",
    "--recurse-submodules=no",
    ...leases,
    remote,
    ...[...refs.keys()].map((ref) => `:${ref}`),
  ];
  await callRemote(repo, { remote, verb: "delete from", args, config: [`remote.${remote}.mirror=false`] });
}

/** The session's own ref stays here, with the notes. Call it with the remote's lock held. */
export async function deleteHandoff(
  repo: Repo,
  session: Session,
  handoff: Handoff,
  remote: string | undefined,
): Promise<Deletion> {
  const [branch, work, notes] = [
    BRANCH_REFS + handoff.branch,
    handoffRef(session.id),
    sessionRef(session.id),
  ];
  const defaults = await defaultBranches(repo);
  const defaultsThere = defaults.map(branchOnRemote);
  const local = await listRefs(repo, BRANCH_REFS, "refs/remotes/", "refs/tags/", work, notes);
  // Anybody may have written the handoff, and named any branch in it.
  const ownsBranch =
    !defaultsThere.includes(branch) && (handoff.branch.startsWith("handoff/") || local.has(branch));
  const [worktree] =
    ownsBranch && local.has(branch)
      ? await repo.git.lines(["for-each-ref --format=%(worktreepath)", branch])
      : [];
  if (worktree)
    return keep(`branch ${handoff.branch} is checked out in ${worktree}; switch to another there`);

  const fetcher = remote === undefined ? undefined : await Fetcher.connect(repo, remote);
  const there = (await fetcher?.fetch([branch, work, notes, ...defaultsThere])) ?? new Map<string, string>();
  if (there.has(notes) && !(await isAncestor(repo, there.get(notes)!, local.get(notes)!)))
    return keep(`${remote} has notes that this clone lacks; get them with \`git checkpoint pull\``);

  const valuesOf = (refs: ReadonlyMap<string, string>, names: readonly string[]): Map<string, string> =>
    new Map([...refs].filter(([ref]) => names.includes(ref)));
  const own = ownsBranch ? [branch, work] : [work];
  const tracking = ownsBranch && remote !== undefined ? [`refs/remotes/${remote}/${handoff.branch}`] : [];
  const mains = [...valuesOf(there, defaultsThere).values(), ...valuesOf(local, defaults).values()];
  const staying = [...local].flatMap(([ref, oid]) => ([...own, ...tracking, notes].includes(ref) ? [] : oid));
  const tips = [...valuesOf(local, [branch, ...tracking]).values(), ...valuesOf(there, [branch]).values()];
  const handoffs = there.has(work) ? [handoff, await handoffAt(repo, there.get(work)!)] : [handoff];
  const unmerged = await unmergedFiles(repo, handoffs, tips, [...staying, ...mains], [...new Set(mains)]);
  if (unmerged.length > 0)
    return keep(`it holds work that is not merged, in ${some(unmerged)}; merge that first`);

  const [here, gone] = [valuesOf(local, own), valuesOf(there, [...own, notes])];
  if (gone.size > 0) await deleteThere(repo, remote!, gone);
  const copies =
    remote === undefined ? [] : [...tracking, ...[...gone.keys()].map((ref) => fetchedRef(remote, ref))];
  const known = new Map([
    ...here,
    ...(remote === undefined ? [] : await listRefs(repo, ...tracking, remoteRefs(remote))),
  ]);
  await moveRefs(
    new ObjectWriter(repo),
    forgetting(known, [...here.keys(), ...copies.filter((ref) => known.has(ref))]),
  );
  if (here.has(branch))
    await repo.git.run(["config --remove-section", `branch.${handoff.branch}`], {
      accept: [128],
      shielded: true,
    });
  recordVersionHeld(repo, session.id, undefined);
  return {
    deleted: [
      ...[...here].map(([ref, commit]) => ({ ref, remote: null, commit })),
      ...[...gone].map(([ref, commit]) => ({ ref, remote: remote!, commit })),
    ],
    kept: null,
  };
}
