import { CheckpointError } from "../../errors.js";
import { sameEntry } from "../../git/objects.js";
import { isAncestor, listRefs, moveRefs } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { diffTrees, fileAt, type TreeChange } from "../../git/trees.js";
import { findSession } from "../../sessions/catalog.js";
import { checkOut } from "../../sessions/checkout.js";
import { requireSession } from "../../sessions/current.js";
import { planCorrection } from "../../sessions/handoff/plan.js";
import { handoffRef, type Handoff } from "../../sessions/handoff/record.js";
import type { Session } from "../../sessions/session.js";
import { withPreview, type Recorder } from "../../snapshots/recorder.js";
import { treeOfCommit } from "../../snapshots/state.js";
import { findSecrets, findSecretsInMessages } from "../../sync/secrets.js";
import { shellWord, some } from "../../text/words.js";
import { conversationOf, inRepo } from "../context.js";
import { captureWith, changeNotes, withNotesLock } from "../notes/transaction.js";
import { wishesOf, type HandoffOptions } from "./handoff.js";
import { describeHandoff, warnAboutWork, type HandoffResult } from "./report.js";
import {
  commitWork,
  readHandoff,
  recordVersionHeld,
  treeWith,
  uncommittedWork,
  versionsHeld,
} from "./work.js";

export type UpdateOptions = Omit<HandoffOptions, "branch" | "keepReview" | "context" | "use"> & {
  session?: string | undefined;
};

/**
 * An update descends from the last version, unless that would keep a secret in the history which this update
 * takes out, of the work or of the branch. Then it takes the place of the versions that were never pushed.
 */
async function versionsToKeep(repo: Repo, last: Handoff, head: string, tree: string): Promise<string[]> {
  const shared = [...(await listRefs(repo, "refs/checkpoint/remotes/")).values()];
  const secrets = await findSecrets(repo, [last.commit.oid], [head, ...shared]);
  const inMessages = await findSecretsInMessages(repo, [last.commit.oid], [head, ...shared]);
  const stays = await Promise.all(
    secrets.map(async ({ path, blob }) => (await fileAt(repo.objects, tree, path))?.oid === blob),
  );
  if (stays.every(Boolean) && inMessages.length === 0) return [last.commit.oid];
  const kept: string[] = [];
  const versions = new Set([last.commit.oid]);
  for (const oid of versions) {
    const isShared =
      (await repo.git.lines(["for-each-ref", "--count=1", "--contains", oid, "refs/checkpoint/remotes/"]))
        .length > 0;
    if (isShared) kept.push(oid);
    else for (const earlier of (await readHandoff(repo, oid))!.earlier) versions.add(earlier);
  }
  return kept;
}

async function lastVersion(repo: Repo, session: Session): Promise<Handoff> {
  const ref = handoffRef(session.id);
  const last = await readHandoff(repo, ref);
  if (!last)
    throw new CheckpointError(
      "no-handoff",
      `${session.id} did not come from a handoff`,
      `make one with \`git checkpoint handoff ${shellWord(session.id)} <target>\``,
    );
  if (versionsHeld(repo)[ref] === last.commit.oid) return last;
  throw new CheckpointError(
    "not-taken",
    `${session.id} holds work that this worktree has not taken`,
    `run \`git checkpoint take ${shellWord(session.id)}\` first`,
  );
}

/** Whoever tidies up after handing off, and then corrects the notes, would otherwise empty the work unawares. */
async function warnOfWorkDropped(
  repo: Repo,
  last: Handoff,
  head: string,
  work: readonly TreeChange[],
): Promise<void> {
  const [base, now] = [await treeOfCommit(repo, last.head), await treeOfCommit(repo, head)];
  const kept = new Set(work.map(({ path }) => path));
  const dropped: string[] = [];
  for (const { path, before } of await diffTrees(repo.objects, base, last.commit.tree))
    if (!kept.has(path) && sameEntry(before, await fileAt(repo.objects, now, path))) dropped.push(path);
  if (dropped.length > 0)
    repo.warn(
      `the work no longer has the changes to ${some(dropped)}; they are in ${last.commit.oid.slice(0, 12)}`,
    );
}

async function update(recorder: Recorder, session: Session, options: UpdateOptions): Promise<HandoffResult> {
  const { repo, writer } = recorder;
  const last = await lastVersion(repo, session);
  const target = await checkOut(repo, session);
  const sourceId = target.record?.facts.source;
  const from = sourceId === undefined ? undefined : await findSession(repo, sourceId);
  const source = from && (await checkOut(repo, from, target.contents));
  const plan = await planCorrection(repo, source, target, wishesOf(options));

  const live = await (options.dryRun ? recorder.capture() : captureWith(recorder, session));
  const head = (await repo.objects.commit(`refs/heads/${last.branch}`))?.oid ?? last.head;
  if (live.head === null || !(await isAncestor(repo, head, live.head))) {
    throw new CheckpointError(
      "other-branch",
      `the files here do not build on branch ${last.branch}`,
      `run \`git checkpoint take ${shellWord(session.id)}\` first`,
    );
  }
  const work = options.work === false ? [] : await uncommittedWork(repo, live, head, session);
  if (options.work !== false) await warnAboutWork(repo, live, work);
  await warnOfWorkDropped(repo, last, head, work);
  const result = await describeHandoff(sourceId ?? null, target, plan, last.branch, work);
  if (options.dryRun) return result;

  const label = {
    kind: "handoff",
    message: `Update the handoff of ${session.id}`,
    session: session.id,
    conversation: conversationOf(repo, options),
  };
  const files = new Map<string, Buffer | undefined>();
  for (const name of new Set([...target.merged.keys(), ...plan.folder.keys()])) {
    const entry = plan.folder.get(name);
    if (!sameEntry(entry, target.merged.get(name)))
      files.set(`${session.folder}/${name}`, entry && (await target.contents.read(entry)));
  }
  const { before } = await changeNotes(recorder, live, {
    checkout: target,
    files,
    label,
    facts: files.size > 0 ? () => ({}) : undefined,
  });
  // To discard deletes nothing only as long as the source has the same file.
  const unique = result.discarded.filter(
    (name) => !sameEntry(target.merged.get(name), source?.merged.get(name)),
  );
  if (unique.length > 0)
    repo.warn(
      `the source has no exact copy of ${some(unique)}; what was dropped is in snapshot ${before.id}`,
    );
  const tree = await treeWith(recorder, head, work);
  if (tree === last.commit.tree && head === last.head) return result;
  const handed = commitWork(recorder, tree, { ...last, head }, await versionsToKeep(repo, last, head, tree));
  await moveRefs(writer, [{ ref: handoffRef(session.id), from: last.commit.oid, to: handed }]);
  recordVersionHeld(repo, session.id, handed);
  return result;
}

/** Records the current work again on the current session's handoff, and corrects what was copied. */
export function updateHandoff(options: UpdateOptions = {}): Promise<HandoffResult> {
  return inRepo(options, async (repo) => {
    const session = await requireSession(repo, {
      session: options.session,
      conversation: conversationOf(repo, options),
    });
    return (options.dryRun ? withPreview : withNotesLock)(repo, (recorder) =>
      update(recorder, session, options),
    );
  });
}
