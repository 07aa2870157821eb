// A handoff's uncommitted work, as a commit on top of its branch.
import { CheckpointError } from "../errors.js";
import { userIdentity } from "../git/identity.js";
import { sameEntry } from "../git/objects.js";
import { listRefs } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import type { TreeChange } from "../git/trees.js";
import { coveredBy, isWithinAny, pathsOf } from "../os/paths.js";
import { HANDOFF_REFS, noteFolderOf, type Session } from "../sessions/session.js";
import type { WorkingTree } from "../snapshots/capture/capture.js";
import { noteFolders } from "../snapshots/capture/note-folders.js";
import { ignoredBy } from "../snapshots/files/ignore-rules.js";
import type { Recorder } from "../snapshots/recorder.js";
import { handoffMessage, parseHandoff, type Handoff, type HandoffFacts } from "./record.js";

export async function readHandoff(repo: Repo, name: string): Promise<Handoff | undefined> {
  const commit = await repo.objects.commit(name);
  const handoff = commit && parseHandoff(commit);
  if (!commit || handoff) return handoff;
  throw new CheckpointError(
    "not-a-handoff",
    `${name} does not hold a handoff`,
    `look at it with \`git log ${name}\``,
  );
}

/** The project files that differ from `base`. An ignored file never travels, even if `checkpoint.include` has it saved. */
export async function uncommittedWork(
  repo: Repo,
  working: WorkingTree,
  base: string | null,
  session: Session,
): Promise<TreeChange[]> {
  const notes = [...noteFolders(repo), noteFolderOf(session)];
  const skipped = new Set(pathsOf(working.details.skipped));
  const changes = (await repo.objects.diff(await repo.objects.treeOf(base), working.tree)).filter(
    ({ path, after }) => !isWithinAny(path, notes) && (after || !coveredBy(path, skipped)),
  );
  const staged = new Set(pathsOf(working.details.staged));
  const untracked = changes
    .filter(({ path, before }) => !before && !staged.has(path))
    .map(({ path }) => path);
  const ignored = await ignoredBy(
    repo,
    working.tree,
    working.details.excludes,
    repo.config.get("checkpoint.include") ? untracked : [],
  );
  return changes.filter(({ path }) => !ignored.has(path));
}

export async function treeWith(
  recorder: Recorder,
  base: string,
  changes: readonly TreeChange[],
): Promise<string> {
  return recorder.writer.editTree(
    await recorder.repo.objects.treeOf(base),
    new Map(changes.map(({ path, after }) => [path, after])),
  );
}

export function commitWork(
  { repo, writer }: Recorder,
  tree: string,
  facts: HandoffFacts,
  earlier: readonly string[],
): string {
  const message = handoffMessage(`Uncommitted work of ${facts.session}`, facts);
  return writer.addCommit({ tree, parents: [...earlier, facts.head], author: userIdentity(repo), message });
}

/** Those of these changes that no handoff holds, in any of its versions. */
export async function notHandedOff(
  repo: Repo,
  changes: readonly Pick<TreeChange, "path" | "after">[],
): Promise<string[]> {
  let unheld = [...changes];
  const commits = new Set((await listRefs(repo, HANDOFF_REFS)).values());
  for (const oid of commits) {
    const handoff = unheld.length > 0 ? await readHandoff(repo, oid) : undefined;
    if (!handoff) continue;
    const base = await repo.objects.treeOf(handoff.head);
    const holds = async ({ path, after }: (typeof unheld)[number]): Promise<boolean> =>
      sameEntry(await repo.objects.fileAt(handoff.commit.tree, path), after) &&
      (after !== undefined || (await repo.objects.fileAt(base, path)) !== undefined);
    const held = await Promise.all(unheld.map(holds));
    unheld = unheld.filter((_, at) => !held[at]);
    for (const earlier of handoff.earlier) commits.add(earlier);
  }
  return pathsOf(unheld);
}
