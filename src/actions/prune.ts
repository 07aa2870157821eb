import { compactBackup } from "../backup/compact.js";
import { expireBackups } from "../backup/deletion.js";
import { oldTipsWith } from "../backup/old-tips.js";
import { backUp } from "../backup/sync.js";
import { usageError } from "../errors.js";
import { forgetHeldCalls } from "../gates/calls/held-calls.js";
import { listRefs } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { withScratch } from "../git/scratch.js";
import { nameOf } from "../os/paths.js";
import { resolveSession } from "../sessions/catalog.js";
import { TURNS_TITLE } from "../sessions/notes/context-file.js";
import { emptyResult, pathOf, pruneSnapshots, type PruneResult } from "../sessions/prune.js";
import { withNotesLock } from "../sessions/saving/transaction.js";
import { FILES, SESSION_REFS } from "../sessions/session.js";
import { noteDropped } from "../setup/upkeep.js";
import { nestedWithSnapshots } from "../snapshots/nested.js";
import { findRemainingCopies } from "../snapshots/prune/remaining-copies.js";
import { Removed } from "../snapshots/prune/strip.js";
import { withPreview } from "../snapshots/recorder.js";
import { allTimelines } from "../snapshots/timeline/timeline.js";
import { clearEarlierVersions, pathInSession } from "../sync/session-history.js";
import { action, type Input } from "./action.js";
import { amount, DRY_RUN, flag, text } from "./fields.js";

const FIELDS = {
  olderThan: text(
    "Drop snapshots older than this, also those saved by hand, and the prompts of turns that old",
    { value: "age" },
  ),
  keep: amount("Drop all but this many of each worktree's newest snapshots", { value: "count" }),
  path: text("Take this out of every snapshot, and name what still holds it", { value: "path" }),
  prompts: flag("Erase the recorded prompts, replies and commands; ids and files stay"),
  session: text("Clear earlier versions of --path from unpushed notes or handed-off work", {
    value: "session",
  }),
  dryRun: DRY_RUN,
};

type PruneInput = Input<typeof FIELDS>;

async function pruneSession(repo: Repo, name: string, input: PruneInput): Promise<PruneResult> {
  if (input.path === undefined || input.prompts || input.olderThan !== undefined || input.keep !== undefined)
    throw usageError(
      "--session goes with --path, and with no other limit",
      "for example: --session <session> --path <path>",
    );
  const session = await resolveSession(repo, name);
  const path = await pathInSession(repo, session, pathOf(repo, input.path), input.path);
  if (path === session.folder)
    throw usageError("--path cannot be the whole session", `name a file or folder in ${session.folder}`);
  const removed = new Removed(repo);
  const { stripped, moved, latestIn } = await (repo.scratch ? withPreview : withNotesLock)(repo, (recorder) =>
    clearEarlierVersions(recorder, session, path, removed),
  );
  const timelines = (await allTimelines(repo)).flatMap(({ tip, keep }) => [
    tip!.commit,
    ...(keep ? [keep.oid] : []),
  ]);
  const holders = await findRemainingCopies(repo, { path, blobs: removed.blobs, timelines, moved });
  if (latestIn) holders.unshift({ kind: "latest", name: latestIn });
  return { ...emptyResult(repo), path, session: session.id, stripped, holders };
}

/** They are part of a session's notes by now, and may have been pushed. */
async function warnOfHandedOffTurns(repo: Repo): Promise<void> {
  for (const [ref, oid] of await listRefs(repo, SESSION_REFS)) {
    const context = await repo.objects.read(`${oid}:${FILES.context}`);
    if (context?.content.includes(TURNS_TITLE))
      repo.warn(
        `the notes of ${nameOf(ref)} still hold the prompts that a handoff carried; take "${TURNS_TITLE}" out of its ${FILES.context}, and then its earlier versions with --session and --path`,
      );
  }
}

/** Drops old snapshots, or one path from all of them. With no limit, it applies `checkpoint.retention`. */
export const prune = action(FIELDS, pruneIn);

/** An agent that was started in a nested repository has its prompts in there. */
async function eraseInNested(repo: Repo, dryRun: boolean | undefined, total: PruneResult): Promise<void> {
  for (const inner of (await nestedWithSnapshots(repo)).values()) {
    const { stripped, erased } = await pruneIn(inner, { prompts: true, dryRun });
    total.stripped += stripped;
    total.erased += erased;
  }
}

async function pruneIn(real: Repo, input: PruneInput): Promise<PruneResult> {
  const { session } = input;
  const job = async (repo: Repo): Promise<PruneResult> => {
    if (session !== undefined) return pruneSession(repo, session, input);
    const result = await pruneSnapshots(repo, input);
    if (result.path !== null) result.holders.push(...(await oldTipsWith(real, result.path)));
    if (input.prompts) await eraseInNested(real, input.dryRun, result);
    return result;
  };
  if (input.dryRun) return withScratch(real, job);
  await backUp(real);
  const since = Date.now();
  const result = await job(real);
  if (input.prompts) {
    forgetHeldCalls(real);
    await warnOfHandedOffTurns(real);
  }
  if (result.removed + result.stripped + result.erased > 0 || input.prompts) noteDropped(real);
  const path = session === undefined ? (result.path ?? undefined) : undefined;
  const stripped = await compactBackup(real, {
    since,
    erases: result.stripped + result.erased > 0 || input.prompts === true,
    path,
  });
  expireBackups(real.env);
  if (stripped > 0) {
    real.warn(
      `${path} was taken out of the backup's ignored files too; to keep it out, add it to checkpoint.exclude`,
    );
  }
  return result;
}
