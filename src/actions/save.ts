import type { Repo } from "../git/repo.js";
import { callerOf } from "../sessions/current.js";
import { NotesSchema, type Notes } from "../sessions/saving/input.js";
import { withRecorder } from "../snapshots/recorder.js";
import { unfinishedFile } from "../snapshots/rollback/journal.js";
import { takeSnapshot, type SaveResult } from "../snapshots/take-snapshot.js";
import { completeIndex } from "../snapshots/timeline/index-file.js";
import { checkName } from "../snapshots/timeline/points.js";
import { action, type Input } from "./action.js";
import { inRepo, inWholePlace } from "./context.js";
import { flag, object, SESSION, text } from "./fields.js";
import type { NotesResult } from "./notes/save-notes.js";

const FIELDS = {
  message: text("Describe the snapshot", { short: "m", paragraphs: true }),
  name: text("Name it, to use as a point later. A name that is used again moves to the newer snapshot", {
    value: "name",
  }),
  session: SESSION,
  notes: object<Notes>("Also write these notes to the session", NotesSchema),
  amend: flag("Correct the latest entry of the notes instead of adding one"),
};

export type SaveOptions = Input<typeof FIELDS>;

/** Snapshots the working tree. With no change, message, name or notes, it creates nothing. */
export const save = action(FIELDS, saveIn, ({ notes }) => (notes ? inRepo : inWholePlace));

async function saveIn(repo: Repo, input: SaveOptions): Promise<SaveResult | NotesResult> {
  const { name, message } = input;
  if (name !== undefined) checkName(name);
  if (input.notes) return (await import("./notes/save-notes.js")).saveNotes(repo, input.notes, input);
  const caller = await callerOf(repo, input);
  const deliberate = Boolean(message?.trim() || name);
  return withRecorder(repo, async (recorder) => {
    const { snapshot, created, working } = await takeSnapshot(recorder, {
      caller,
      label: { kind: "manual", message, name },
      unlessSame: deliberate ? undefined : "everything",
    });
    const { id, commit } = snapshot;
    if (deliberate) unfinishedFile.remove(repo);
    if (!created) await completeIndex(repo, commit).catch(() => {}); // Without it, a lookup is only slower.
    return { id, commit, created, skipped: working.details.skipped, session: caller.session ?? null };
  });
}
