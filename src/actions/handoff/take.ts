import { resolve } from "node:path";
import { CheckpointError, messageOf } from "../../errors.js";
import { requireTrust } from "../../gates/trust/trust.js";
import { userIdentity } from "../../git/identity.js";
import { readHead } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { destinationOf, makeSubmoduleFolders, planArrival, type Destination } from "../../handoff/arrival.js";
import { recordBeforeTake } from "../../handoff/before-take.js";
import { setUpstream } from "../../handoff/branch.js";
import { checkBranchIsFree } from "../../handoff/checks.js";
import { recordVersionHeld } from "../../handoff/versions-held.js";
import { readHandoff } from "../../handoff/work.js";
import { namesIn } from "../../os/files.js";
import { isWithin } from "../../os/paths.js";
import { resolveSession } from "../../sessions/catalog.js";
import { checkOut, mergedRangesAfter, writeBookmark } from "../../sessions/checkout.js";
import { select } from "../../sessions/current.js";
import { excludeSessions } from "../../sessions/saving/exclude.js";
import { restate } from "../../sessions/saving/restate.js";
import { captureWith, withNotesLock } from "../../sessions/saving/transaction.js";
import { handoffRef, SESSIONS_HOME, type Session } from "../../sessions/session.js";
import { installInWorktree } from "../../setup/worktree.js";
import { unfinishedFile } from "../../snapshots/rollback/journal.js";
import {
  filesOf,
  isEmpty,
  refuseDuringGitOperation,
  runOperation,
} from "../../snapshots/rollback/operation.js";
import { warnOfIgnored, withLinked } from "../../snapshots/worktree-at.js";
import { fetchDifferences, isPartialClone } from "../../sync/partial.js";
import { fetchFirst } from "../../sync/pull.js";
import { fetchedBranchRef } from "../../sync/remote-refs.js";
import { shellWord } from "../../text/words.js";
import { repositoryAction, type Input } from "../action.js";
import { argument, flag, required, text } from "../fields.js";
import { restoreWith } from "../notes/restore.js";

const FIELDS = {
  session: required(argument("session", "The session that was handed off")),
  worktree: text("Take it into a new worktree", { value: "dir" }),
  remote: text("Fetch from this remote", { value: "remote" }),
  force: flag("Merge it with local changes; in a file where they conflict, the handoff's version wins"),
};

export type TakeInput = Input<typeof FIELDS>;

export interface TakeResult {
  session: string;
  folder: string;
  branch: string;
  /** The id of the snapshot that holds the files from before. */
  safety: string;
  /** The top of the worktree that has the work now. */
  worktree: string;
  restored: string[];
  removed: string[];
  goal: string | null;
  /** The next actions, as Markdown. */
  next: string | null;
  /** The session's context, as `restore` prints it. */
  text: string;
}

async function takeHere(
  repo: Repo,
  session: Session,
  destination: Destination,
  input: TakeInput,
): Promise<TakeResult> {
  if (!input.force) await refuseDuringGitOperation(repo);
  const { conversation } = input;
  return withNotesLock(repo, async (recorder) => {
    const [working, checkout] = await Promise.all([captureWith(recorder, session), checkOut(repo, session)]);
    const plan = await planArrival(recorder, working, destination, checkout, input.force ?? false);
    if (isWithin(session.folder, SESSIONS_HOME))
      await excludeSessions(repo, await repo.objects.treeOf(destination.tip));
    const label = { kind: "take" as const, message: `Take ${session.id}`, session: session.id, conversation };
    const { handoff } = destination;
    const operation = {
      ...label,
      target: handoff.commit.oid,
      scope: ["code", "notes", "index", ...(plan.head ? (["head"] as const) : []), "session"] as const,
      finish: `take ${shellWord(session.id)} --force`,
    };
    const note = await recordBeforeTake(repo, session.id, conversation);
    const alsoDo = async (): Promise<void> => {
      note();
      makeSubmoduleFolders(repo, plan);
    };
    const safety = isEmpty(plan)
      ? (await recorder.ensureSaved(working, label)).id
      : (await runOperation(recorder, working, plan, operation, alsoDo)).safety;
    // An earlier take may have been cut short with nothing left to do.
    unfinishedFile.remove(repo);
    writeBookmark(repo, session, {
      matched: checkout.record?.commit.oid,
      intakes: mergedRangesAfter(checkout),
    });
    recordVersionHeld(repo, session.id, handoff.commit.oid);
    select(repo, session, conversation, "worktree");
    if (checkout.record?.facts.closed)
      repo.warn(
        `${session.id} was closed, so its work may be done; it is open again, until \`git checkpoint close ${shellWord(session.id)}\``,
      );
    await restate(recorder, session, "take", { holder: userIdentity(repo), closed: undefined });

    const { text, goal, next } = await restoreWith(
      recorder,
      { session: session.folder, peek: true, conversation },
      await recorder.capture(),
    );
    const { restored, removed } = filesOf(plan.files);
    return {
      session: session.id,
      folder: session.folder,
      branch: handoff.branch,
      safety,
      worktree: repo.root,
      restored,
      removed,
      goal,
      next,
      text,
    };
  });
}

async function takeInWorktree(
  repo: Repo,
  session: Session,
  destination: Destination,
  input: TakeInput,
): Promise<TakeResult> {
  const cwd = resolve(repo.cwd, input.worktree!);
  if (namesIn(cwd).length > 0)
    throw new CheckpointError("folder-in-use", `${cwd} is not empty`, "give a new folder to --worktree");
  repo.progress("Making the worktree");
  await repo.git.run(["worktree add --quiet --detach", cwd, destination.tip]);
  return withLinked(repo, cwd, async (linked) => {
    const result = await takeHere(linked, session, destination, input);
    await installInWorktree(linked);
    await warnOfIgnored(repo, linked.root);
    return result;
  });
}

/** Fetches a handoff, switches to its branch, and brings back its uncommitted work and its notes. `undo` reverses it. */
export const take = repositoryAction(FIELDS, async (repo, input): Promise<TakeResult> => {
  const remote = await fetchFirst(repo, input.session, input);
  const session = await resolveSession(repo, input.session);
  const handoff = await readHandoff(repo, handoffRef(session.id));
  if (!handoff)
    throw new CheckpointError(
      "no-handoff",
      `${session.id} did not come from a handoff`,
      `select it with \`git checkpoint use ${shellWord(session.id)}\``,
    );
  await requireTrust(repo, session, "take");
  await checkBranchIsFree(repo, handoff.branch, input.worktree === undefined ? repo.root : undefined);
  const fetched =
    remote === undefined ? undefined : await repo.objects.commit(fetchedBranchRef(remote, handoff.branch));
  const destination = await destinationOf(repo, handoff, fetched?.oid);
  if (remote !== undefined && (await isPartialClone(repo, remote))) {
    const here = (await readHead(repo)).commit ?? handoff.head;
    await fetchDifferences(repo, remote, here, destination.tip);
  }
  const result = await (input.worktree === undefined ? takeHere : takeInWorktree)(
    repo,
    session,
    destination,
    input,
  );
  if (remote !== undefined && fetched)
    await setUpstream(repo, handoff.branch, remote, fetched.oid).catch((error: unknown) =>
      repo.warn(
        `the branch's upstream was not set: ${messageOf(error)}; \`git fetch ${shellWord(remote)} && git branch -u ${shellWord(`${remote}/${handoff.branch}`)} ${shellWord(handoff.branch)}\` sets it`,
      ),
    );
  return result;
});
