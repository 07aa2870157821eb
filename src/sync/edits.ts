// Keeps a session's folder and its ref in step around a push or a pull.
import { requireTrust } from "../gates/trust/trust.js";
import { checkOut, writeBookmark } from "../sessions/checkout.js";
import { sameFolder } from "../sessions/folder.js";
import type { Session } from "../sessions/session.js";
import { captureWith, changeNotes } from "../sessions/saving/transaction.js";
import type { Recorder } from "../snapshots/recorder.js";

/** Commits edits made by hand, and notes which commit the folder matches, for the next merge to start from. */
export async function recordEdits(
  recorder: Recorder,
  session: Session,
  conversation: string | undefined,
): Promise<void> {
  const { repo } = recorder;
  const checkout = await checkOut(repo, session);
  const { record, recorded, onDisk, merged } = checkout;
  if (!sameFolder(merged, recorded)) {
    const label = {
      kind: "notes" as const,
      message: `Record edits to ${session.id}`,
      session: session.id,
      conversation,
    };
    await requireTrust(repo, session, "use");
    await changeNotes(recorder, await captureWith(recorder, session), { checkout, files: new Map(), label });
  } else if (record && sameFolder(onDisk, recorded)) {
    writeBookmark(repo, session, { matched: record.commit.oid });
  }
}
