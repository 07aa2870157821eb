import { messageOf } from "../errors.js";
import { withRepo, type Repo, type Surroundings } from "../git/repo.js";
import { currentSession } from "../sessions/current.js";
import { noteFolderOf, type Session } from "../sessions/session.js";
import { addNoteFolder } from "../snapshots/capture/note-folders.js";
import { describeUnfinished } from "../snapshots/rollback/journal.js";

/** Options that every action takes. */
export interface Options extends Surroundings {
  /** The agent conversation on whose behalf it runs. Default: the one that the environment names. */
  conversation?: string | undefined;
}

const CONVERSATION_VARIABLES = [
  "GIT_CHECKPOINT_CONVERSATION",
  "CLAUDE_CODE_SESSION_ID",
  "CODEX_THREAD_ID",
  "GEMINI_SESSION_ID",
];

export function conversationOf(repo: Repo, options: Options): string | undefined {
  return options.conversation ?? CONVERSATION_VARIABLES.map((name) => repo.env[name]).find(Boolean);
}

/** How every action begins: find the repository, and mention a rollback that was cut short. */
export function inRepo<T>(options: Options, job: (repo: Repo) => Promise<T>): Promise<T> {
  return withRepo(options, (repo) => {
    const unfinished = describeUnfinished(repo);
    if (unfinished) repo.warn(unfinished);
    return job(repo);
  });
}

/**
 * The session to label a snapshot with. Only a `--session` that names none is an error, because nothing
 * else about notes may stop a snapshot.
 */
export async function sessionForLabel(
  repo: Repo,
  options: Options & { session?: string | undefined },
): Promise<Session | undefined> {
  try {
    return await currentSession(repo, {
      session: options.session,
      conversation: conversationOf(repo, options),
    });
  } catch (error) {
    if (options.session !== undefined) throw error;
    repo.warn(messageOf(error));
    return undefined;
  }
}

/** Call with the timeline's lock held, before capturing: notes are snapshotted even when ignored. */
export function coverNotes(repo: Repo, session: Session | undefined): void {
  if (session && !repo.scratch) addNoteFolder(repo, noteFolderOf(session));
}
