import type { Repo } from "../../git/repo.js";
import { withRecorder } from "../../snapshots/recorder.js";
import { conversationOf, coverNotes, sessionForLabel, type Options } from "../context.js";
import { guarded, HOOK_PATIENCE_MS, unknownEvent, type HookOutcome } from "./guard.js";

/** Each event, and what its snapshot says if it takes one. */
const EVENTS = new Map([
  ["pre-commit", "Before a commit"],
  ["post-merge", "After a merge"],
  ["pre-rebase", "Before a rebase"],
  ["pre-merge-commit", undefined],
  ["pre-push", undefined],
]);

/** A mechanical snapshot, unless no file has changed. Resolves to its id if it took one. */
export async function snapshotIfChanged(
  repo: Repo,
  options: Options,
  kind: string,
  message: string,
  patienceMs?: number,
): Promise<string | undefined> {
  const session = await sessionForLabel(repo, options);
  return withRecorder(
    repo,
    async (recorder) => {
      coverNotes(repo, session);
      const live = await recorder.capture();
      if (await recorder.unchangedSince(live, "files")) return undefined;
      return (
        await recorder.publish(live, {
          kind,
          message,
          session: session?.id,
          conversation: conversationOf(repo, options),
        })
      ).id;
    },
    patienceMs,
  );
}

export function onGitEvent(event: string, options: Options): Promise<HookOutcome<unknown>> {
  return guarded(`git ${event}`, options, async (repo) => {
    if (!EVENTS.has(event)) throw unknownEvent("git", event);
    const message = EVENTS.get(event);
    return message && snapshotIfChanged(repo, options, event, message, HOOK_PATIENCE_MS);
  });
}
