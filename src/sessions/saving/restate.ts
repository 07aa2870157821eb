// Records who holds a session, or that it is open again, with a commit that changes none of its files.
import { userIdentity } from "../../git/identity.js";
import { moveRefs } from "../../git/refs.js";
import type { Recorder } from "../../snapshots/recorder.js";
import { latestRecord } from "../catalog.js";
import { readBookmark, writeBookmark } from "../checkout.js";
import { recordMessage, type SessionFacts } from "../record.js";
import { sessionRef, type Session } from "../session.js";

const MESSAGES = { use: "Open again", take: "Take the handoff", release: "Give the handoff back" };

/** Call with the notes lock held. It adds no commit if the session's ref says this already. */
export async function restate(
  { repo, writer }: Recorder,
  session: Session,
  kind: keyof typeof MESSAGES,
  facts: Pick<SessionFacts, "closed" | "holder">,
): Promise<void> {
  const record = await latestRecord(repo, session.id);
  const keys = Object.keys(facts) as (keyof typeof facts)[];
  if (!record || keys.every((key) => record.facts[key] === facts[key])) return;
  const from = record.commit.oid;
  const to = writer.addCommit({
    tree: record.commit.tree,
    parents: [from],
    author: userIdentity(repo),
    message: recordMessage(kind, MESSAGES[kind], { ...record.facts, ...facts }),
  });
  await moveRefs(writer, [{ ref: sessionRef(session.id), from, to }]);
  if (readBookmark(repo, session).matched === from) writeBookmark(repo, session, { matched: to });
}
