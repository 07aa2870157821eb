import type { Skipped } from "../snapshots/details.js";
import { checkName } from "../snapshots/points.js";
import { withRecorder } from "../snapshots/recorder.js";
import { endStep } from "../snapshots/rollback/journal.js";
import { warnOfNewSkips } from "../snapshots/skip-reasons.js";
import { conversationOf, inRepo, type Options } from "./context.js";

export interface SaveOptions extends Options {
  message?: string | undefined;
  /** Makes the snapshot a point of this name. A name that is used again moves to the newer snapshot. */
  name?: string | undefined;
}

export interface SaveResult {
  /** The new snapshot, or the latest one if nothing had changed. */
  id: string;
  commit: string;
  created: boolean;
  skipped: Skipped[];
  session: string | null;
}

/** Snapshots the working tree. With no change, message or name, it creates nothing. */
export function save(options: SaveOptions = {}): Promise<SaveResult> {
  return inRepo(options, (repo) => {
    const { name, message } = options;
    if (name !== undefined) checkName(name);
    return withRecorder(repo, async (recorder) => {
      const live = await recorder.capture();
      await warnOfNewSkips(repo, live.details.skipped, (await recorder.timeline()).tip);
      const deliberate = Boolean(message?.trim() || name);
      const latest = deliberate ? undefined : await recorder.unchangedSince(live, "everything");
      const { id, commit } =
        latest ??
        (await recorder.publish(live, {
          kind: "manual",
          message,
          name,
          conversation: conversationOf(repo, options),
        }));
      if (deliberate) endStep(repo);
      return { id, commit, created: !latest, skipped: live.details.skipped, session: null };
    });
  });
}
