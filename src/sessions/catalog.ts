// Finds sessions: by id, by id without its date, by the start of either, or by path. It never guesses between several.
import { CheckpointError } from "../errors.js";
import { unescapeRefName } from "../git/ref-names.js";
import { listRefs } from "../git/refs.js";
import { worktreePath, type Repo } from "../git/repo.js";
import { namesIn, statIfPresent } from "../os/files.js";
import { spellingKey } from "../os/names.js";
import { compareText, escapesWorktree, looksLikeDotGit, nameOf, parentOf } from "../os/paths.js";
import { some } from "../text/words.js";
import { sessionHomes } from "./layout.js";
import { parseRecord, type SessionRecord } from "./record.js";
import {
  kindOfFile,
  SESSION_REFS,
  sessionAt,
  sessionRef,
  SESSIONS_HOME,
  withoutDate,
  type Session,
} from "./session.js";

export const isFolder = (repo: Repo, path: string): boolean =>
  statIfPresent(`${repo.root}/${path}/.`) !== undefined;

export function isSafeFolder(folder: string): boolean {
  return !escapesWorktree(folder) && !looksLikeDotGit(folder) && !/[\p{Cc}\\]/u.test(folder);
}

export async function readRecord(repo: Repo, name: string): Promise<SessionRecord | undefined> {
  const commit = await repo.objects.commit(name);
  const record = commit && parseRecord(commit);
  if (
    !commit ||
    (record && isSafeFolder(record.facts.folder) && nameOf(record.facts.folder) === record.facts.session)
  )
    return record;
  throw new CheckpointError(
    "not-a-session",
    `${name} does not hold a session`,
    `look at it with \`git log ${name}\``,
  );
}

export const latestRecord = (repo: Repo, id: string): Promise<SessionRecord | undefined> =>
  readRecord(repo, sessionRef(id));

async function recordedSession(repo: Repo, id: string): Promise<Session | undefined> {
  const record = await latestRecord(repo, id);
  return record && sessionAt(record.facts.folder);
}

export function sessionFolders(repo: Repo): string[] {
  const folders = sessionHomes(repo).flatMap((home) =>
    namesIn(`${repo.root}/${home}`).map((name) => `${home}/${name}`),
  );
  return folders.filter((folder) => !nameOf(folder).startsWith(".") && isFolder(repo, folder));
}

export async function recordedIds(repo: Repo): Promise<string[]> {
  const refs = [...(await listRefs(repo, SESSION_REFS)).keys()];
  return refs.map((ref) => unescapeRefName(ref.slice(SESSION_REFS.length)));
}

export async function allIds(repo: Repo): Promise<string[]> {
  return [...new Set([...sessionFolders(repo).map(nameOf), ...(await recordedIds(repo))])].sort(compareText);
}

/** A session that cannot be read counts as open, so that whoever reads it next reports why. */
export async function isClosed(repo: Repo, id: string): Promise<boolean> {
  return (await latestRecord(repo, id).catch(() => undefined))?.facts.closed !== undefined;
}

export async function openOnes(repo: Repo, ids: readonly string[]): Promise<string[]> {
  const closed = await Promise.all(ids.map((id) => isClosed(repo, id)));
  return ids.filter((_, at) => !closed[at]);
}

/** The ids that `text` is, with or without the date; or else those that it is the start of. */
export function idsMatching(ids: readonly string[], text: string): string[] {
  const start = spellingKey(text);
  const tests = [
    (name: string): boolean => name === text,
    (name: string): boolean => spellingKey(name) === start,
    (name: string): boolean => start !== "" && spellingKey(name).startsWith(start),
  ];
  const found = tests.map((test) => ids.filter((id) => test(id) || test(withoutDate(id))));
  return found.find((matches) => matches.length > 0) ?? [];
}

async function byId(repo: Repo, id: string): Promise<Session | undefined> {
  const folder = sessionHomes(repo)
    .map((home) => `${home}/${id}`)
    .find((path) => isSafeFolder(path) && isFolder(repo, path));
  return folder === undefined ? recordedSession(repo, id) : sessionAt(folder);
}

/** The sessions with a folder here, and those known only from their ref. */
export async function allSessions(repo: Repo, which: "open" | "closed too" = "open"): Promise<Session[]> {
  const ids = which === "open" ? await openOnes(repo, await allIds(repo)) : await allIds(repo);
  const readable = (id: string): Promise<Session | undefined> =>
    byId(repo, id).catch((error: Error) => void repo.warn(error.message));
  return (await Promise.all(ids.map(readable))).filter((session) => session !== undefined);
}

export const isPath = (text: string): boolean => /[/\\]|^\.\.?$/.test(text);

/**
 * Whether a folder may be used as a session. One with project files may not, because `undo` leaves note folders
 * alone.
 */
export function canHoldNotes(repo: Repo, folder: string): boolean {
  const names = namesIn(`${repo.root}/${folder}`);
  const atHome = nameOf(parentOf(folder)) === SESSIONS_HOME || sessionAt(folder).index !== undefined;
  return isSafeFolder(folder) && (atHome || names.length === 0 || names.some(kindOfFile));
}

async function byPath(repo: Repo, typed: string): Promise<Session | undefined> {
  const folder = worktreePath(repo, typed);
  if (!canHoldNotes(repo, folder)) return undefined;
  return isFolder(repo, folder) || (await recordedSession(repo, nameOf(folder)))?.folder === folder
    ? sessionAt(folder)
    : undefined;
}

/** The only one of these sessions, or the only open one. */
async function theOne(repo: Repo, text: string, ids: readonly string[]): Promise<Session | undefined> {
  const open = await openOnes(repo, ids);
  const matches = open.length > 0 ? open : ids;
  if (matches.length < 2) return matches[0] === undefined ? undefined : byId(repo, matches[0]);
  throw new CheckpointError(
    "ambiguous-session",
    `"${text}" matches ${matches.length} sessions: ${some(matches, 20)}`,
    "give the whole id, with its date",
  );
}

/** Takes a whole name only, so that it can tell whether a name is new. */
export async function findSession(repo: Repo, text: string): Promise<Session | undefined> {
  if (text === "") return undefined;
  const exact = await (isPath(text) ? byPath(repo, text) : byId(repo, text));
  if (exact || isPath(text)) return exact;
  const matches = (await allIds(repo)).filter((id) => withoutDate(id) === text);
  if (matches.length > 0) return theOne(repo, text, matches);
  return namesIn(`${repo.cwd}/${text}`).some(kindOfFile) ? byPath(repo, text) : undefined;
}

/** Ends an error's message with the sessions that there are, newest first. */
export async function candidates(repo: Repo): Promise<string> {
  const ids = (await openOnes(repo, await allIds(repo))).reverse();
  return ids.length === 0 ? "there are no open sessions" : `the sessions are ${some(ids, 10)}`;
}

export async function resolveSession(
  repo: Repo,
  text: string,
  hint = "list them with `git checkpoint sessions`, or make one with `git checkpoint start <name>`",
): Promise<Session> {
  const session =
    (await findSession(repo, text)) ?? (await theOne(repo, text, idsMatching(await allIds(repo), text)));
  if (session) return session;
  throw new CheckpointError(
    "unknown-session",
    `no session matches "${text}"; ${await candidates(repo)}`,
    hint,
  );
}
