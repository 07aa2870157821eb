// Lets `undo` reverse what `take` changes besides files: the selected session, its holder, and the version of the handoff that
// this worktree holds. No snapshot has those, so they are noted under the id of the operation's safety snapshot.
import * as v from "valibot";
import { userIdentity } from "../git/identity.js";
import type { Repo } from "../git/repo.js";
import { sideFile, type ContentOf } from "../git/side-file.js";
import { notesLock } from "../git/side-paths.js";
import { withLock } from "../os/lock.js";
import { latestRecord } from "../sessions/catalog.js";
import { currentSession, select } from "../sessions/current.js";
import { restate } from "../sessions/saving/restate.js";
import { handoffRef, sessionAt, type Session } from "../sessions/session.js";
import { snapshotIdSchema } from "../snapshots/format/ids.js";
import type { Recorder } from "../snapshots/recorder.js";
import { unfinishedOperation } from "../snapshots/rollback/journal.js";
import { objectIdSchema } from "../text/schemas.js";
import { recordVersionHeld, versionsHeld } from "./versions-held.js";

export const takesFile = sideFile({
  name: "takes.json",
  home: "worktree",
  holds: "what was selected and held before each take",
  ifDamaged: { report: "undoing an earlier take leaves its session selected" },
  schema: () =>
    v.object({
      steps: v.array(
        v.object({
          safety: snapshotIdSchema(),
          held: v.optional(objectIdSchema()),
          holder: v.optional(v.string()),
          conversation: v.optional(v.string()),
          /** The folders of the sessions that were selected. */
          inConversation: v.optional(v.string()),
          inWorktree: v.optional(v.string()),
        }),
      ),
    }),
});

type BeforeTake = ContentOf<typeof takesFile>["steps"][number];

const takes = (repo: Repo): BeforeTake[] => takesFile.read(repo)?.steps ?? [];

/** What was selected, whatever GIT_CHECKPOINT_SESSION says. */
const selected = async (repo: Repo, conversation?: string): Promise<string | undefined> =>
  (await currentSession({ ...repo, env: {} }, { conversation }))?.folder;

/** Call before an operation, and call the result during it. In the `.ai_state` layout, its files change the selection. */
export async function recordBeforeTake(
  repo: Repo,
  id: string,
  conversation: string | undefined,
): Promise<() => void> {
  const before = {
    held: versionsHeld(repo)[handoffRef(id)],
    holder: (await latestRecord(repo, id))?.facts.holder,
    conversation,
    inConversation: await selected(repo, conversation),
    inWorktree: await selected(repo),
  };
  return () => {
    const steps = [...takes(repo), { ...before, safety: unfinishedOperation(repo)!.safety }];
    takesFile.write(repo, { steps });
  };
}

/** As `recordBeforeTake`, for the operation that returns to `safety`. A session that was selected meanwhile stays so. */
export async function planReturnTo(
  recorder: Recorder,
  id: string,
  safety: string,
): Promise<() => Promise<void>> {
  const { repo } = recorder;
  const then = takes(repo).find((before) => before.safety === safety);
  if (!then) return async () => {};
  const note = await recordBeforeTake(repo, id, then.conversation);
  const wanted = async (earlier: string | undefined, conversation?: string): Promise<Session | undefined> => {
    const now = await selected(repo, conversation);
    const folder = [earlier, now].some((own) => own && sessionAt(own).id === id) ? earlier : now;
    return folder === undefined ? undefined : sessionAt(folder);
  };
  const [inConversation, inWorktree] = [
    await wanted(then.inConversation, then.conversation),
    await wanted(then.inWorktree),
  ];
  return async () => {
    note();
    recordVersionHeld(repo, id, then.held);
    select(repo, inConversation, then.conversation, "worktree");
    select(repo, inWorktree, undefined, "worktree");
    await withLock(notesLock(repo), {}, async () => {
      const facts = (await latestRecord(repo, id))?.facts;
      // Someone else who has taken it since keeps it.
      if (facts && [facts.holder, then.holder].includes(userIdentity(repo)))
        await restate(recorder, sessionAt(facts.folder), then.holder ? "take" : "release", {
          holder: then.holder,
        });
    });
  };
}
