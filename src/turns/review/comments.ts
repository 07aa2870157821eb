// Comments on lines wait for an agent's next prompt, and are given to it once. Change them only with the timeline's lock held.
import * as v from "valibot";
import type { Repo } from "../../git/repo.js";
import { sideFile, type ContentOf } from "../../git/side-file.js";
import { snapshotIdSchema, type TurnId } from "../../snapshots/format/ids.js";
import { objectIdSchema } from "../../text/schemas.js";

export const commentsFile = sideFile({
  name: "comments.json",
  home: "worktree",
  holds: "the comments for agents",
  ifDamaged: { report: "those that were waiting are not sent" },
  schema: () =>
    v.array(
      v.object({
        id: v.string(),
        turn: snapshotIdSchema<TurnId>(),
        agent: v.string(),
        conversation: v.optional(v.string()),
        path: v.string(),
        /** From 1, in `blob`: the file as the turn left it. */
        line: v.number(),
        blob: v.optional(objectIdSchema()),
        /** The line as it was shown. */
        quote: v.string(),
        /** It is on a line that the turn removed, just before `line`. */
        isOnRemoved: v.optional(v.boolean()),
        text: v.string(),
        time: v.string(),
        /** The conversation whose prompt it goes with, until one of its events can carry it. */
        dueTo: v.optional(v.string()),
        sentAt: v.optional(v.string()),
        /** The agent that got it. */
        sentTo: v.optional(v.string()),
      }),
    ),
  writing: { durable: true, mode: 0o600 },
});

export type Comment = ContentOf<typeof commentsFile>[number];

/** One that was sent is shown for this long. */
const SENT_MS = 7 * 86_400_000;
export const LONGEST_COMMENT = 4000;

export const readComments = (repo: Repo): Comment[] =>
  (commentsFile.read(repo) ?? []).filter(
    ({ sentAt }) => !sentAt || Date.now() - Date.parse(sentAt) < SENT_MS,
  );

export function eraseSentComments(repo: Repo): void {
  const all = commentsFile.read(repo);
  if (all)
    commentsFile.write(
      repo,
      all.filter(({ sentAt }) => !sentAt),
    );
}
