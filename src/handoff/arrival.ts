// Plans what `take` does to a worktree: the branch, the uncommitted work on top of it, and the notes.
import { CheckpointError } from "../errors.js";
import { blobId, Mode, sameEntry } from "../git/objects.js";
import { isAncestor } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import type { TreeEdits } from "../git/trees.js";
import { makeFolder, statIfPresent } from "../os/files.js";
import { ancestorsOf, isWithin, isWithinAny, pathsOf } from "../os/paths.js";
import { mergedRangesAfter, notebookOf, type Checkout } from "../sessions/checkout.js";
import { Notebook } from "../sessions/notes/notebook.js";
import { followLog } from "../sessions/notes/position.js";
import { pointIndexAt } from "../sessions/saving/write-out.js";
import { handoffRef, noteFolderOf } from "../sessions/session.js";
import type { WorkingTree } from "../snapshots/capture/capture.js";
import { noteFolders } from "../snapshots/capture/note-folders.js";
import { ignoredBy } from "../snapshots/files/ignore-rules.js";
import { explainSkipped } from "../snapshots/files/skip-reasons.js";
import { stateOfCommit } from "../snapshots/files/state.js";
import { noDetails, type Staged } from "../snapshots/format/details.js";
import type { Recorder } from "../snapshots/recorder.js";
import { planFiles, type FilePlan } from "../snapshots/rollback/file-plan.js";
import type { OperationPlan } from "../snapshots/rollback/operation.js";
import { planIndex } from "../snapshots/rollback/staging.js";
import { filesToMatch } from "../snapshots/rollback/target.js";
import { shellWord, some } from "../text/words.js";
import { wasOnBranch } from "./branch.js";
import { mergeLocalEdits } from "./merge.js";
import type { Handoff } from "./record.js";
import { versionsHeld } from "./versions-held.js";
import { notHandedOff, uncommittedWork } from "./work.js";

export interface Destination {
  handoff: Handoff;
  /** Where the branch is now, and where it is to be. */
  branchWas: string | undefined;
  tip: string;
}

/** Works out where `take` puts the branch, which only ever moves forward. `fetched` is where a remote has it. */
export async function destinationOf(
  repo: Repo,
  handoff: Handoff,
  fetched: string | undefined,
): Promise<Destination> {
  const branchWas = await repo.objects.idOf(`refs/heads/${handoff.branch}`);
  let tip = handoff.head;
  if (fetched && (await isAncestor(repo, tip, fetched))) tip = fetched;
  if (branchWas === undefined || (await isAncestor(repo, branchWas, tip))) return { handoff, branchWas, tip };
  if (await isAncestor(repo, tip, branchWas)) return { handoff, branchWas, tip: branchWas };
  // After a rebase here, the work is merged onto the new commits.
  if (await wasOnBranch(repo, handoff.branch, tip)) return { handoff, branchWas, tip: branchWas };
  const branch = shellWord(handoff.branch);
  const aside = shellWord(`${handoff.branch}-${branchWas.slice(0, 7)}`);
  throw new CheckpointError(
    "branch-diverged",
    `your branch ${handoff.branch} and the handoff's have diverged`,
    [
      `if the handoff's was rebased, set yours aside with \`git branch -m ${branch} ${aside}\`, and take again`,
      `if both have new commits, run \`git switch ${branch} && git merge --autostash --no-edit ${tip.slice(0, 12)}\`, and take again`,
    ].join("\n"),
  );
}

/** The handoff's work, merged with what later commits on the branch have changed. Where they conflict, those win. */
async function workEdits(recorder: Recorder, { handoff, tip }: Destination): Promise<TreeEdits> {
  const { repo } = recorder;
  const [baseTree, tipTree] = [await repo.objects.treeOf(handoff.head), await repo.objects.treeOf(tip)];
  const [edits, overtaken]: [TreeEdits, TreeEdits] = [new Map(), new Map()];
  for (const { path, before, after } of await repo.objects.diff(baseTree, handoff.commit.tree)) {
    const committed = await repo.objects.fileAt(tipTree, path);
    if (sameEntry(committed, before)) edits.set(path, after);
    else if (!sameEntry(committed, after)) overtaken.set(path, after);
  }
  if (overtaken.size === 0) return edits;
  const merged = await mergeLocalEdits(recorder, baseTree, overtaken, tipTree);
  const lost = [...overtaken.keys()].filter((path) => !merged.has(path));
  if (lost.length > 0)
    repo.warn(
      `the work conflicts with newer commits of ${some(lost)}, which win; see it with \`git diff ${handoff.head.slice(0, 12)} ${handoff.commit.oid.slice(0, 12)}\``,
    );
  return new Map([...edits, ...merged]);
}

/** The local changes that a take keeps. Unless forced, it throws if there are any that no handoff holds. */
async function localEdits(
  repo: Repo,
  working: WorkingTree,
  checkout: Checkout,
  arriving: string,
  branch: string,
  force: boolean,
): Promise<TreeEdits> {
  const changes = await uncommittedWork(repo, working, working.head, checkout.session);
  const staged = working.details.staged.flatMap(({ path, mode, oid, intentToAdd }) =>
    mode && oid && !intentToAdd ? { path, after: { mode, oid } } : [],
  );
  const notes = noteFolders(repo);
  const foreign = [];
  for (const change of [...changes, ...staged.filter(({ path }) => !isWithinAny(path, notes))]) {
    if (!sameEntry(change.after, await repo.objects.fileAt(arriving, change.path))) foreign.push(change);
  }
  const own = new Set(await notHandedOff(repo, foreign));
  if (own.size === 0 || force)
    return new Map(changes.filter(({ path }) => own.has(path)).map(({ path, after }) => [path, after]));
  // A branch can be checked out in one worktree only.
  const elsewhere = working.branch === branch ? "" : " take it into a new folder with --worktree <dir>,";
  const hint = `commit them, put them aside with \`git stash -u\`,${elsewhere} or merge them with --force, which saves and replaces any file where they conflict`;
  throw new CheckpointError("local-changes", `this worktree has changes of its own: ${some([...own])}`, hint);
}

async function noteEdits(
  { writer }: Recorder,
  checkout: Checkout,
  switched: TreeEdits,
  isNew: boolean,
): Promise<TreeEdits> {
  const { session, contents, onDisk, merged } = checkout;
  await contents.store(writer, merged, checkout.recorded);
  const edits: TreeEdits = new Map(
    [...onDisk.keys(), ...merged.keys()].map((name) => [`${session.folder}/${name}`, merged.get(name)]),
  );
  const index = session.index === undefined ? undefined : switched.get(session.index);
  const book = index
    ? new Notebook(session, new Map([[session.index!, await contents.read(index)]]))
    : await notebookOf(checkout);
  const hasNewNotes = mergedRangesAfter(checkout).at(-1)?.[1] === checkout.record?.commit.oid;
  const isUpToDate =
    !isNew && !hasNewNotes && book.open("index")?.front.get("current_sprint_slug") === session.id;
  pointIndexAt(book, session);
  if (session.index !== undefined && !isUpToDate) followLog(book, await notebookOf(checkout));
  for (const [path, bytes] of book.changes())
    edits.set(path, { mode: Mode.file, oid: writer.add("blob", bytes) });
  return edits;
}

/** The ignored files that a plan replaces. They are the user's own, although git does not list them as changes. */
async function ignoredInTheWay(
  repo: Repo,
  working: WorkingTree,
  files: FilePlan,
  notes: string[],
): Promise<string[]> {
  const headTree = await repo.objects.treeOf(working.head);
  const staged = new Set(pathsOf(working.details.staged));
  const untracked: string[] = [];
  for (const { path, existing } of [...files.writes, ...files.removals]) {
    if (!existing || staged.has(path) || isWithinAny(path, notes)) continue;
    if (!(await repo.objects.fileAt(headTree, path))) untracked.push(path);
  }
  return [...(await ignoredBy(repo, working.tree, working.details.excludes, untracked))];
}

/**
 * Index entries, as from `git add -N`, for the handoff's new files that are ignored here. Without them, the next
 * `handoff --update` would drop those files.
 */
async function intentsToAdd(
  repo: Repo,
  working: WorkingTree,
  tipTree: string,
  arriving: string,
): Promise<Staged[]> {
  const added = (await repo.objects.diff(tipTree, arriving)).filter(({ before }) => !before);
  const ignored = await ignoredBy(repo, arriving, working.details.excludes, pathsOf(added));
  const oid = blobId(repo.hash);
  return added.flatMap(({ path, after }): Staged | [] =>
    ignored.has(path) ? { path, mode: after!.mode, oid, intentToAdd: true } : [],
  );
}

export async function planArrival(
  recorder: Recorder,
  working: WorkingTree,
  destination: Destination,
  checkout: Checkout,
  force: boolean,
): Promise<OperationPlan> {
  const { repo, writer } = recorder;
  const { handoff, tip, branchWas } = destination;
  const [headTree, tipTree] = [await repo.objects.treeOf(working.head), await repo.objects.treeOf(tip)];
  const work = await workEdits(recorder, destination);
  const arriving = await writer.editTree(tipTree, work);
  const local = await localEdits(repo, working, checkout, arriving, handoff.branch, force);
  const incoming = new Set((await repo.objects.diff(headTree, arriving)).map(({ path }) => path));
  // Edits that were made on top of a version taken earlier give way only to what has changed since that one.
  const held = versionsHeld(repo)[handoffRef(handoff.session)];
  const heldTree = held && working.branch === handoff.branch && (await repo.objects.commit(held))?.tree;
  if (heldTree) {
    const newer = new Set((await repo.objects.diff(heldTree, arriving)).map(({ path }) => path));
    for (const path of local.keys()) if (!newer.has(path)) incoming.delete(path);
  }
  const shared = new Map([...local].filter(([path]) => incoming.has(path)));
  const mixed: TreeEdits =
    shared.size > 0 ? await mergeLocalEdits(recorder, heldTree || headTree, shared, arriving) : new Map();
  const contested = [...shared.keys()].filter((path) => !mixed.has(path));
  if (contested.length > 0)
    repo.warn(
      `the handoff replaces your version of ${some(contested)}; \`git checkpoint undo\` brings it back`,
    );

  // Tracked notes follow the branch, as with `git switch`, unless they have been edited here.
  const notes = [...noteFolders(repo), noteFolderOf(checkout.session)];
  const ours = new Set(
    (await uncommittedWork(repo, working, working.head, checkout.session)).map(({ path }) => path),
  );
  const edits: TreeEdits = new Map();
  for (const { path, before, after } of await repo.objects.diff(working.tree, arriving)) {
    const isClean = sameEntry(before, await repo.objects.fileAt(headTree, path));
    const follows = isWithinAny(path, notes)
      ? isClean && !isWithin(path, checkout.session.folder)
      : incoming.has(path) || (ours.has(path) && !local.has(path));
    if (follows) edits.set(path, mixed.get(path) ?? after);
  }
  const exact = await noteEdits(recorder, checkout, edits, held !== handoff.commit.oid);
  for (const [path, entry] of exact) edits.set(path, entry);

  // As the tree of its own HEAD, every file is clean, and is written through this clone's filters.
  const tree = await writer.editTree(working.tree, edits);
  const head = writer.addCommit({ tree, time: 0, message: "Files to take\n" });
  await writer.flush();
  const raw = [...exact].flatMap(([path, entry]) => (entry ? { path, oid: entry.oid } : []));
  const target = { tree, head, branch: handoff.branch, details: { ...noDetails(), raw, notes } };
  const targetFiles = await filesToMatch(repo, working, target, {
    covers: (path) => edits.has(path),
    force,
    isAskedFor: () => true,
  });
  const files = await planFiles(targetFiles);
  const unwritten = files.skipped.filter(({ path }) => [...work.keys()].some((own) => isWithin(own, path)));
  const outside = unwritten.filter(({ reason }) => reason === "sparse").map(({ path }) => path);
  if (outside.length > 0 && !force)
    throw new CheckpointError(
      "outside-sparse-checkout",
      `the work changes files outside this sparse checkout: ${some(outside)}`,
      "widen it with `git sparse-checkout add <folder>`, or have --force write them",
    );
  const ignored = await ignoredInTheWay(repo, working, files, notes);
  const blocked = [
    ...explainSkipped(
      files.skipped.filter(({ reason }) => ["too-large", "unreadable", "in-the-way"].includes(reason)),
    ),
    ...(ignored.length > 0 ? [`${some(ignored)} (ignored here)`] : []),
  ];
  if (blocked.length > 0 && !force)
    throw new CheckpointError(
      "local-changes",
      `files are in the way: ${blocked.join("; ")}`,
      "move them, or have --force save and replace them",
    );
  for (const line of explainSkipped(unwritten)) repo.warn(`not taken: ${line}`);

  const [from, to] = [
    { commit: working.head, branch: working.branch },
    { commit: tip, branch: handoff.branch },
  ];
  const details = { ...noDetails(), staged: await intentsToAdd(repo, working, tipTree, arriving) };
  const index = await planIndex(repo, working, { ...(await stateOfCommit(repo, tip)), details }, () => true);
  return {
    files,
    index,
    head: from.commit === to.commit && from.branch === to.branch ? undefined : { from, to, branchWas },
  };
}

/**
 * Makes an empty folder for each new submodule, as `git switch` does. Without one it counts as deleted, and `git
 * commit -a` would remove it.
 */
export function makeSubmoduleFolders({ root }: Repo, { index }: OperationPlan): void {
  const isFree = (path: string): boolean => statIfPresent(`${root}/${path}`)?.isDirectory() ?? true;
  for (const [path, [entry]] of index ?? [])
    if (entry?.mode === Mode.submodule && [...ancestorsOf(path), path].every(isFree))
      makeFolder(`${root}/${path}`);
}
