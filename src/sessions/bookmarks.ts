import * as v from "valibot";
import { sideFolder } from "../git/side-file.js";
import { notList, objectIdSchema } from "../text/schemas.js";

/** One for each session. */
export const bookmarkFiles = sideFolder({
  name: "bookmarks",
  home: "worktree",
  holds: "what this worktree remembers about a session",
  ifDamaged: { report: "`--amend` and a save after a rollback cannot tell whose entries are whose" },
  schema: () =>
    notList(
      v.object({
        /** The commit of the session's ref that the folder last matched. */
        matched: v.optional(objectIdSchema()),
        /** The commits of the snapshots that the session names, to spare a search. They may be out of date. */
        snapshots: v.optional(v.record(v.string(), objectIdSchema())),
        /** Each conversation, or "" for none, with the snapshot of its latest save. */
        saves: v.optional(v.array(v.tuple([v.string(), v.string()]))),
        /** The commits before and after each merge of notes from elsewhere, oldest first. */
        intakes: v.optional(v.array(v.tuple([objectIdSchema(), objectIdSchema()]))),
      }),
    ),
});
