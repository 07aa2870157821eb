// Which session is current. This runs on every snapshot, so it loads no parser.
import * as v from "valibot";
import { attempt, CheckpointError, messageOf } from "../errors.js";
import { remotesOf } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { sideFile } from "../git/side-file.js";
import { readIfPresent, statIfPresent } from "../os/files.js";
import type { Caller } from "../snapshots/take-snapshot.js";
import { decode, MAX_TEXT_BYTES } from "../text/decode.js";
import { isPair, isText, longList, notList } from "../text/schemas.js";
import { allIds, candidates, isClosed, isSafeFolder, openOnes, resolveSession } from "./catalog.js";
import { stateFolder } from "./layout.js";
import { noteFolderOf, sessionAt, type Session } from "./session.js";

const isChoice = (item: unknown): item is [conversation: string, folder: string | null] =>
  isPair(item) && (item[1] === null || isText(item[1]));

export const selectionFile = sideFile({
  name: "selection.json",
  home: "worktree",
  holds: "the current sessions",
  ifDamaged: { report: "the session has to be picked again with `git checkpoint use`" },
  // Session folders, or null for "none, on purpose".
  schema: () =>
    notList(v.object({ worktree: v.nullish(v.string()), conversations: v.optional(longList(isChoice)) })),
  writing: { durable: true },
});

export interface SessionChoice {
  /** What was given with `--session`. */
  session?: string | undefined;
  conversation?: string | undefined;
}

function currentSprint(repo: Repo, state: string): string | undefined {
  const file = `${repo.root}/${state}/_index.md`;
  const bytes = (statIfPresent(file)?.size ?? 0) > MAX_TEXT_BYTES ? undefined : readIfPresent(file);
  // A command that reads the notes will say what is wrong with the file.
  const text = bytes ? (attempt(() => decode(file, bytes).text) ?? bytes.toString()) : "";
  const found =
    /^["']?current_sprint_slug["']?[ \t]*:[ \t]*(?:"([^"\r\n]*)"|'([^'\r\n]*)'|([^\r\n]*))/im.exec(text);
  const slug =
    found?.[1] ??
    found?.[2] ??
    found?.[3]
      ?.replace(/(^|\s)#.*/, "")
      .trim()
      .replace(/^(null|~)$/, "");
  return slug && !slug.includes("/") ? `${state}/sprints/${slug}` : undefined;
}

/** The session of the worktree as a whole, which in the `.ai_state` layout the index names. */
export function worktreeSession(repo: Repo): Session | undefined {
  const selected = selectionFile.read(repo)?.worktree;
  const state = stateFolder(repo);
  const isElsewhere = selected && sessionAt(selected).index === undefined;
  const folder = state === undefined ? selected : isElsewhere ? selected : currentSprint(repo, state);
  return folder && isSafeFolder(folder) ? sessionAt(folder) : undefined;
}

/** The session that was last selected, even if it has been closed since. */
export function selectedSession(repo: Repo, conversation: string | undefined): Session | undefined {
  const chosen = new Map(selectionFile.read(repo)?.conversations).get(conversation ?? "");
  if (chosen === undefined) return worktreeSession(repo);
  return chosen && isSafeFolder(chosen) ? sessionAt(chosen) : undefined;
}

/** A closed session is only current where it is named. */
export async function currentSession(
  repo: Repo,
  { session, conversation }: SessionChoice,
): Promise<Session | undefined> {
  const named = session ?? (repo.env.GIT_CHECKPOINT_SESSION || undefined);
  if (named !== undefined) return resolveSession(repo, named);
  const selected = selectedSession(repo, conversation);
  return selected && (await isClosed(repo, selected.id)) ? undefined : selected;
}

/** The next step for someone without a current session. It offers only what can work here. */
async function howToGetSession(repo: Repo): Promise<string> {
  const start = "`git checkpoint start <name> --goal <text>`";
  if ((await openOnes(repo, await allIds(repo))).length > 0)
    return `pick a session with \`git checkpoint use <session>\`, or make one with ${start}`;
  const hasRemote = (await remotesOf(repo)).length > 0;
  return `make a session with ${start}${hasRemote ? ", or fetch your teammates' with `git checkpoint pull`" : ""}`;
}

export async function noCurrentSession(repo: Repo): Promise<CheckpointError> {
  return new CheckpointError(
    "no-session",
    `there is no current session; ${await candidates(repo)}`,
    await howToGetSession(repo),
  );
}

export async function requireSession(repo: Repo, choice: SessionChoice): Promise<Session> {
  const session = await currentSession(repo, choice);
  if (!session) throw await noCurrentSession(repo);
  return session;
}

/** Call with the timeline's lock held. In the `.ai_state` layout, the caller also sets the index's slug. */
export function select(
  repo: Repo,
  session: Session | undefined,
  conversation: string | undefined,
  scope: "worktree" | "conversation",
): void {
  const stored = selectionFile.read(repo) ?? {};
  const folder = session?.folder ?? null;
  const conversations = new Map(stored.conversations);
  if (scope === "conversation" && (conversation === undefined || conversations.has(conversation))) return;
  if (conversation !== undefined) conversations.set(conversation, folder);
  const selection = {
    worktree: scope === "worktree" ? folder : stored.worktree,
    conversations: [...conversations],
  };
  selectionFile.write(repo, selection);
}

/**
 * The session to label a snapshot with. Only a `--session` that names none is an error, because nothing
 * else about notes may stop a snapshot.
 */
export async function sessionForLabel(
  repo: Repo,
  options: { session?: string | undefined; conversation?: string | undefined },
): Promise<Session | undefined> {
  try {
    return await currentSession(repo, options);
  } catch (error) {
    if (options.session !== undefined) throw error;
    repo.warn(messageOf(error));
    return undefined;
  }
}

export async function callerOf(repo: Repo, options: Parameters<typeof sessionForLabel>[1]): Promise<Caller> {
  const session = await sessionForLabel(repo, options);
  return {
    session: session?.id,
    noteFolder: session && noteFolderOf(session),
    conversation: options.conversation,
  };
}
