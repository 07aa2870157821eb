import { CheckpointError } from "../../errors.js";
import { requireStage } from "../../gates/stage-change.js";
import { waitingGates } from "../../gates/status.js";
import { requireTrust } from "../../gates/trust/trust.js";
import { moveRefs } from "../../git/refs.js";
import { branchMove, checkTarget, readSource, targetNamed } from "../../handoff/checks.js";
import { draftFolder, putInPlace } from "../../handoff/draft.js";
import { planHandoff, type HandoffChoices } from "../../handoff/plan.js";
import { handoffRef } from "../../handoff/record.js";
import { describeHandoff, warnAboutWork, type HandoffResult } from "../../handoff/report.js";
import { recordVersionHeld } from "../../handoff/versions-held.js";
import { commitWork, treeWith, uncommittedWork } from "../../handoff/work.js";
import { isWithin } from "../../os/paths.js";
import { checkOut, writeBookmark } from "../../sessions/checkout.js";
import { requireSession, select } from "../../sessions/current.js";
import { recordMessage } from "../../sessions/record.js";
import { excludeSessions } from "../../sessions/saving/exclude.js";
import { NotesSchema, type Notes } from "../../sessions/saving/input.js";
import { captureWith, commitNotes, factsOf, withNotesLock } from "../../sessions/saving/transaction.js";
import { toUpdate } from "../../sessions/saving/update.js";
import { planWriteOut, savedFacts, writeOut } from "../../sessions/saving/write-out.js";
import { kindOfFile, sessionRef, SESSIONS_HOME, withoutDate, type Session } from "../../sessions/session.js";
import { newId } from "../../snapshots/format/ids.js";
import { withPreview, type Recorder } from "../../snapshots/recorder.js";
import { validate } from "../../text/validate.js";
import { repositoryAction, type Input } from "../action.js";
import { argument, DRY_RUN, flag, internal, required, text, texts } from "../fields.js";

const FIELDS = {
  source: argument("source", "The session to hand off; default: the current one"),
  target: required(argument("target", "A new name, a session without notes, or a folder's path")),
  branch: text("Name the branch; default: handoff/<name>", { value: "branch" }),
  keep: texts("Copy this artifact in any case", { value: "file" }),
  drop: texts("Leave this artifact behind", { value: "file" }),
  keepReview: flag("Copy REVIEW.md, as REVIEW.from-<source>.md"),
  context: internal<Notes | Buffer>(
    "A rebuilt context: fields that replace the source's, or a whole CONTEXT.md",
  ),
  work: flag("Take the uncommitted work along; the default", {
    flag: "no-work",
    whenOff: "Leave the uncommitted work out",
  }),
  use: flag("Select the target; the default", { flag: "no-use", whenOff: "Do not select the target" }),
  dryRun: DRY_RUN,
};

export type HandoffInput = Input<typeof FIELDS>;

export function choicesOf({ keep = [], drop = [], context }: Partial<HandoffInput>): HandoffChoices {
  if (Buffer.isBuffer(context)) return { keep, drop, context };
  return { keep, drop, fields: context && toUpdate(validate(NotesSchema, context, { name: "the context" })) };
}

async function handOff(recorder: Recorder, from: Session, input: HandoffInput): Promise<HandoffResult> {
  const { repo, writer } = recorder;
  const to = await targetNamed(repo, from, input.target);
  await checkTarget(repo, from, to);
  await requireTrust(repo, from, "read");
  const source = await readSource(repo, from);
  const target = await checkOut(repo, to, source.contents);
  const asked = choicesOf(input);
  const review = input.keepReview
    ? [...source.merged.keys()].filter((file) => kindOfFile(file) === "review")
    : [];
  const plan = await planHandoff(repo, source, target, { ...asked, keep: [...asked.keep, ...review] });

  const working = await (input.dryRun ? recorder.capture() : captureWith(recorder, from, to));
  if (working.head === null)
    throw new CheckpointError(
      "no-commits",
      "a handoff needs a commit for its branch to start from",
      "make a first commit",
    );
  const branch = input.branch ?? `handoff/${withoutDate(to.id).replace(/[^\p{L}\p{N}_-]+/gu, "-")}`;
  const moves = await branchMove(repo, branch, working.head);
  const work = input.work === false ? [] : await uncommittedWork(repo, working, working.head, from);
  if (input.work !== false) await warnAboutWork(repo, working, work);
  const result = await describeHandoff(from.id, target, plan, branch, work);
  if (input.dryRun) return result;
  await requireStage(repo, source, result.summary.stage);

  const id = newId();
  const draft = await draftFolder(target, plan.folder);
  const { gates } = await waitingGates(repo, from);
  const facts = {
    ...factsOf(target, working.head),
    ...savedFacts(working)(id),
    baseline: working.head,
    source: from.id,
    closed: undefined,
    gates: gates.map(({ run, name }) => `${run}/${name}`).join(" "),
  };
  const message = `Handoff from ${from.id} to ${to.id}`;
  const parent = target.record?.commit.oid;
  const text = recordMessage("handoff", message, facts);
  const notes = await commitNotes(writer, target, plan.folder, parent, text);
  const handed = commitWork(
    recorder,
    await treeWith(recorder, working.head, work),
    { session: to.id, origin: facts.origin, branch, head: working.head },
    [],
  );
  moves.push(
    { ref: sessionRef(to.id), from: parent, to: notes },
    { ref: handoffRef(to.id), from: undefined, to: handed },
  );

  recordVersionHeld(repo, to.id, handed);
  // The refs come first, all at once. From then on the session is whole, even if its folder is never written.
  const { conversation } = input;
  const { commit } = await recorder.publish(
    working,
    { id, kind: "handoff", message, session: to.id, conversation },
    moves,
  );
  try {
    if (isWithin(to.folder, SESSIONS_HOME))
      await excludeSessions(repo, await repo.objects.treeOf(working.head));
    await putInPlace(target, plan.folder, draft);
  } catch (error) {
    const back = moves.map(({ ref, from: was, to: is }) => ({ ref, from: is, to: was }));
    await moveRefs(writer, back);
    throw error;
  }
  writeBookmark(repo, to, { matched: notes, snapshots: { [id]: commit } });
  if (input.use === false) return result;
  const index = await writeOut(recorder, await planWriteOut(recorder, to, "follow", conversation));
  select(repo, to, conversation, "worktree");
  return { ...result, updated: [...result.updated, ...index] };
}

/** Makes a new session and a branch from which someone else can carry on. Changes no project file. */
export const handoff = repositoryAction(FIELDS, async (repo, input): Promise<HandoffResult> => {
  const from = await requireSession(repo, { session: input.source, conversation: input.conversation });
  return (input.dryRun ? withPreview : withNotesLock)(repo, (recorder) => handOff(recorder, from, input));
});
