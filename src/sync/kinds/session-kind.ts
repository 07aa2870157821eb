// How a session's ref is checked, merged and written out.
import { CheckpointError } from "../../errors.js";
import { requireTrust } from "../../gates/trust/trust.js";
import { isRegular } from "../../git/objects.js";
import { readHead } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { nameOf } from "../../os/paths.js";
import { isFolder, latestRecord, readRecord } from "../../sessions/catalog.js";
import { readBookmark } from "../../sessions/checkout.js";
import { Contents, isReserved, MAX_ARTIFACT_BYTES, readFolder } from "../../sessions/folder.js";
import { OTHER_VERSION } from "../../sessions/merge/blocks.js";
import { mergeSessions } from "../../sessions/merge/commits.js";
import { isConflictCopy } from "../../sessions/merge/folders.js";
import { isUsualFolder } from "../../sessions/merge/homes.js";
import { conflictKey } from "../../sessions/notes/context-file.js";
import { parseRecord, type SessionRecord } from "../../sessions/record.js";
import { findLaterVersion } from "../../sessions/saving/rewind.js";
import { checkWritable } from "../../sessions/saving/write-files.js";
import { planWriteOut, writeOut } from "../../sessions/saving/write-out.js";
import { kindOfFile, SESSION_REFS, sessionAt, sessionRef, type Session } from "../../sessions/session.js";
import { refuseOtherSpelling } from "../../sessions/spelling.js";
import { MAX_TEXT_BYTES } from "../../text/decode.js";
import { shellWord } from "../../text/words.js";
import { recordEdits } from "../edits.js";
import { inspectTree, refusal, type TreeRules } from "../inspect.js";
import { otherOrigin, type FetchedRef, type RefKind } from "./kind.js";
import { listNew } from "../new-files.js";

const NOTES: TreeRules = {
  maxEntries: 50_000,
  files: {
    maxBytes: 2 ** 30,
    objection(path, { mode }, size) {
      if (!isRegular(mode)) return "is a link or a submodule";
      if (isReserved(path)) return "has a name that git reserves";
      if (path.includes("/") && kindOfFile(path.split("/", 1)[0]!)) return "makes a folder of a note file";
      return size > (kindOfFile(path) ? MAX_TEXT_BYTES : MAX_ARTIFACT_BYTES) ? "is too large" : undefined;
    },
  },
};

async function fetchedRecord(
  repo: Repo,
  oid: string,
  ref: string,
  ownFolder: string | undefined,
): Promise<SessionRecord> {
  const commit = await repo.objects.commit(oid);
  const record = commit && parseRecord(commit);
  if (!record) throw refusal("not-a-session", `${oid.slice(0, 12)} is not a commit of a session`);
  const { session, folder } = record.facts;
  if (sessionRef(session) !== ref) throw refusal("not-a-session", `it holds another session, ${session}`);
  if (nameOf(folder) !== session || (folder !== ownFolder && !isUsualFolder(folder)))
    throw refusal(
      "unsafe-path",
      `its folder, ${folder}, is not directly under .agent-sessions or .ai_state/sprints`,
    );
  return record;
}

/**
 * Refuses a pulled session whose folder exists here with unrelated notes. A folder without a ref is the same
 * session if it came with the project, or has one of its files.
 */
async function checkUnrecorded(repo: Repo, arrival: FetchedRef, folder: string): Promise<void> {
  const files = [...readFolder(new Contents(repo), folder).values()];
  if (files.length === 0 || (await repo.objects.entryAt((await readHead(repo)).tree, folder))) return;
  const theirs = new Set(await listNew(repo, "objects", [arrival.theirs], []));
  if (!files.some(({ oid }) => theirs.has(oid)))
    throw otherOrigin(arrival, `rename ${folder}, then pull again`);
}

async function check(repo: Repo, arrival: FetchedRef): Promise<void> {
  const { ref, id, theirs, ours } = arrival;
  const own = (await latestRecord(repo, id))?.facts;
  const tip = await fetchedRecord(repo, theirs, ref, own?.folder);
  const { origin, folder } = tip.facts;
  if (own && own.origin !== origin) {
    const steps = `rename ${own.folder}, run \`git update-ref -d ${shellWord(ref)}\`, then pull again`;
    throw otherOrigin(arrival, `to have both, ${steps}`);
  }
  await refuseOtherSpelling(repo, sessionAt(folder));
  await inspectTree(repo, tip.commit.tree, undefined, NOTES);
  for (const oid of await listNew(repo, "commits", [theirs], ours ? [ours] : [])) {
    const { commit, facts } = await fetchedRecord(repo, oid, ref, own?.folder);
    if (facts.origin !== origin) throw refusal("not-a-session", "its history mixes two sessions");
    // Whatever this commit shares with the tip has just been looked at.
    if (oid !== theirs) await inspectTree(repo, commit.tree, tip.commit.tree, NOTES);
  }
  if (!isFolder(repo, folder)) return;
  checkWritable(repo, folder);
  if (!own) await checkUnrecorded(repo, arrival, folder);
  else if (own.folder !== folder && isFolder(repo, own.folder)) {
    const message = `it has moved from ${own.folder} to ${folder}, and both folders exist here`;
    throw new CheckpointError("session-clash", message, "rename one of the two folders, then pull again");
  }
}

/** The session, if the folder that one of these commits names is in this worktree. */
async function presentSession(repo: Repo, ...commits: (string | undefined)[]): Promise<Session | undefined> {
  for (const commit of commits) {
    const folder = commit && (await readRecord(repo, commit))?.facts.folder;
    if (folder && isFolder(repo, folder)) return sessionAt(folder);
  }
  return undefined;
}

async function conflicts(repo: Repo, oid: string): Promise<string[]> {
  const { commit, facts } = (await readRecord(repo, oid))!;
  const paths: string[] = [];
  for (const [path, entry] of await repo.objects.files(commit.tree)) {
    const hasFields = kindOfFile(path) === "context" || kindOfFile(path) === "review";
    const text = hasFields ? (await repo.objects.content(entry.oid)).toString() : "";
    if (isConflictCopy(path) || text.includes(OTHER_VERSION) || text.includes(`${conflictKey("")}:`))
      paths.push(`${facts.folder}/${path}`);
  }
  return paths;
}

export const SESSION_KIND: RefKind = {
  namespace: SESSION_REFS,
  check,
  async prepare(recorder, { ours, theirs }, conversation) {
    const { repo } = recorder;
    const session = await presentSession(repo, ours);
    if (!session) return;
    // Files that `git pull` brought ahead of their commits are not edits made here.
    const files = readFolder(new Contents(repo), session.folder);
    if (!(await findLaterVersion(repo, ours!, theirs, files)))
      await recordEdits(recorder, session, conversation);
  },
  async merge(writer, ours, theirs) {
    const [a, b] = await Promise.all([readRecord(writer.repo, ours), readRecord(writer.repo, theirs)]);
    return mergeSessions(writer, a!, b!);
  },
  async settle(recorder, { ref, ours }, conversation) {
    const { repo } = recorder;
    const session = await presentSession(repo, ref, ours);
    if (!session || readBookmark(repo, session).matched === (await repo.objects.idOf(ref))) return;
    const plan = await planWriteOut(recorder, session, "keep", conversation);
    // Writing them would make `git pull` refuse. Until then, commands read the newer notes from the ref.
    if (plan && (await repo.objects.entryAt((await readHead(repo)).tree, session.folder))) {
      if (ours !== plan.checkout.record?.commit.oid)
        repo.warn(
          `git tracks ${session.folder}, so its files are left to \`git pull\`; \`git checkpoint use ${shellWord(session.id)}\` writes them now`,
        );
      return;
    }
    if (plan) await requireTrust(repo, session, "use");
    await writeOut(recorder, plan);
    await recordEdits(recorder, session, conversation);
  },
  conflicts,
};
