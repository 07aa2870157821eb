import { requireTrust } from "../../gates/trust/trust.js";
import { sameEntry } from "../../git/objects.js";
import { isAncestor, moveRefs } from "../../git/refs.js";
import { planCorrection } from "../../handoff/plan.js";
import { handoffRef } from "../../sessions/session.js";
import { describeHandoff, warnAboutWork } from "../../handoff/report.js";
import { turnsToCarry } from "../../handoff/turns.js";
import { lastVersion, notOnBranch, warnOfWorkDropped } from "../../handoff/update.js";
import { recordVersionHeld } from "../../handoff/versions-held.js";
import { commitWork, treeWith, uncommittedWork } from "../../handoff/work.js";
import { findSession } from "../../sessions/catalog.js";
import { checkOut } from "../../sessions/checkout.js";
import { requireSession } from "../../sessions/current.js";
import { captureWith, changeNotes, withNotesLock } from "../../sessions/saving/transaction.js";
import { savedFacts } from "../../sessions/saving/write-out.js";
import type { Session } from "../../sessions/session.js";
import { withPreview, type Recorder } from "../../snapshots/recorder.js";
import { versionsToKeep } from "../../sync/unpushed-versions.js";
import { some } from "../../text/words.js";
import { repositoryAction, type Input } from "../action.js";
import { SESSION, without } from "../fields.js";
import { choicesOf, handoff, withPush, type HandoffResult } from "./handoff.js";

const FIELDS = {
  session: SESSION,
  ...without(handoff.fields, "source", "target", "branch", "keepReview", "context", "use"),
};

type UpdateInput = Input<typeof FIELDS>;

async function update(recorder: Recorder, session: Session, input: UpdateInput): Promise<HandoffResult> {
  const { repo, writer } = recorder;
  const last = await lastVersion(repo, session);
  const target = await checkOut(repo, session);
  const sourceId = target.record?.facts.source;
  const from = sourceId === undefined ? undefined : await findSession(repo, sourceId);
  const source = from && (await checkOut(repo, from, target.contents));
  const turns = input.turns ? await turnsToCarry(recorder, await recorder.capture(), target) : [];
  if (input.turns && turns.length === 0) repo.warn("there are no turns on this branch that the notes lack");
  const plan = await planCorrection(repo, source, target, { ...choicesOf(input), turns });

  const working = await (input.dryRun ? recorder.capture() : captureWith(recorder, session));
  const head = (await repo.objects.idOf(`refs/heads/${last.branch}`)) ?? last.head;
  if (working.head === null || !(await isAncestor(repo, head, working.head)))
    throw await notOnBranch(repo, session, last.branch);
  const work = input.work === false ? [] : await uncommittedWork(repo, working, head, session);
  if (input.work !== false) await warnAboutWork(repo, working, work);
  await warnOfWorkDropped(repo, last, head, work);
  const result = await describeHandoff(sourceId ?? null, target, plan, last.branch, work);
  if (input.dryRun) return result;

  const label = {
    kind: "handoff" as const,
    message: `Update the handoff of ${session.id}`,
    session: session.id,
    conversation: input.conversation,
  };
  const files = new Map<string, Buffer | undefined>();
  for (const name of new Set([...target.merged.keys(), ...plan.folder.keys()])) {
    const entry = plan.folder.get(name);
    if (!sameEntry(entry, target.merged.get(name)))
      files.set(`${session.folder}/${name}`, entry && (await target.contents.read(entry)));
  }
  await requireTrust(repo, session, "use");
  const { before } = await changeNotes(recorder, working, {
    checkout: target,
    files,
    label,
    facts: turns.length > 0 ? savedFacts(working) : files.size > 0 ? () => ({}) : undefined,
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
export const updateHandoff = repositoryAction(FIELDS, async (repo, input): Promise<HandoffResult> => {
  const session = await requireSession(repo, input);
  return withPush(repo, input, () =>
    (input.dryRun ? withPreview : withNotesLock)(repo, (recorder) => update(recorder, session, input)),
  );
});
