// A session's notes as they are, and each save of them.
import { CheckpointError } from "../../errors.js";
import { requireTrust } from "../../gates/trust/trust.js";
import { sameEntry, type Commit } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import type { TreeChange } from "../../git/trees.js";
import { resolveSession } from "../../sessions/catalog.js";
import { checkOut, readNotes } from "../../sessions/checkout.js";
import { parseRecord } from "../../sessions/record.js";
import { commitsOf, type NotesSave } from "../../sessions/saves.js";
import { kindOfFile, type Session } from "../../sessions/session.js";
import { asContent, versionsOf, type Content, type FileVersions } from "../../snapshots/files/content.js";
import { stateBefore } from "../../snapshots/files/diff.js";
import { findById } from "../../snapshots/timeline/points.js";
import { findTimeline } from "../../snapshots/timeline/timeline.js";
import { action } from "../action.js";
import { required, SESSION, text } from "../fields.js";

export interface SessionNotes {
  notes: { path: string; text: string }[];
  /** The other files in its folder, such as those that a handoff copied. */
  documents: string[];
  /** Newest first. */
  history: NotesSave[];
}

const NOTE_KINDS = ["context", "review", "history", "log", "index"] as const;

async function trustedSession(repo: Repo, name: string): Promise<Session> {
  const session = await resolveSession(repo, name);
  await requireTrust(repo, session, "read");
  return session;
}

export const sessionNotes = action(
  { session: required(SESSION) },
  async (repo, input): Promise<SessionNotes> => {
    const session = await trustedSession(repo, input.session);
    const { book } = await readNotes(repo, session);
    const commits = await repo.objects.commits(await commitsOf(repo, session));
    return {
      notes: NOTE_KINDS.flatMap((kind) => {
        const document = book.open(kind);
        return document ? { path: book.pathOf(kind), text: document.lines.all.join("\n") } : [];
      }),
      documents: [...(await checkOut(repo, session)).merged.keys()]
        .filter((path) => !kindOfFile(path))
        .sort(),
      history: commits.flatMap((commit) => {
        const record = commit && parseRecord(commit);
        if (!record) return [];
        const time = new Date(commit.time * 1000).toISOString();
        return { commit: commit.oid, time, by: commit.author, kind: record.kind, message: record.message };
      }),
    };
  },
);

export const sessionDocument = action(
  { session: required(SESSION), path: required(text("From the session's folder")) },
  async (repo, input): Promise<Content> => {
    const session = await trustedSession(repo, input.session);
    const { merged, contents } = await checkOut(repo, session);
    const entry = merged.get(input.path);
    if (entry) return asContent(await contents.read(entry));
    throw new CheckpointError(
      "no-such-file",
      `${session.id} has no file ${input.path}`,
      "pick one of its documents",
    );
  },
);

/** A sprint's index is outside its folder, so only the snapshots that were taken with the saves have it. */
async function indexChange(repo: Repo, { index }: Session, commit: Commit): Promise<TreeChange[]> {
  const timeline = await findTimeline(repo);
  const parent = commit.parents[0] && (await repo.objects.commit(commit.parents[0]));
  const [was, is] = [parent, commit].map((one) => (one ? parseRecord(one)?.facts.saved : undefined));
  const saved = index !== undefined && is !== undefined && is !== was && (await findById(timeline, is));
  if (!saved) return [];
  const earlier =
    (was && (await findById(timeline, was))) ||
    (await stateBefore(repo, { commit: saved.commit, snapshot: saved }));
  const [before, after] = await Promise.all(
    [earlier, saved].map(({ tree }) => repo.objects.fileAt(tree, index)),
  );
  return sameEntry(before, after) ? [] : [{ path: index, before, after }];
}

/** What one save changed in a session's notes. */
export const notesChange = action(
  { session: required(SESSION), commit: required(text("One of its saves")) },
  async (repo, input): Promise<FileVersions[]> => {
    const oid = input.commit;
    const session = await trustedSession(repo, input.session);
    const commit = (await commitsOf(repo, session)).includes(oid) && (await repo.objects.commit(oid));
    if (!commit)
      throw new CheckpointError(
        "unknown-point",
        `${oid} is not a save of ${session.id}`,
        "pick one from its history",
      );
    const changes = await repo.objects.diff(
      await repo.objects.treeOf(commit.parents[0] ?? null),
      commit.tree,
    );
    changes.push(...(await indexChange(repo, session, commit)));
    return Promise.all(changes.map((change) => versionsOf(repo, change)));
  },
);
