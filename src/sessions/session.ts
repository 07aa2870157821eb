// What a session is, in both layouts.
import { escapeRefName } from "../git/ref-names.js";
import { nameOf, parentOf } from "../os/paths.js";

export const SESSIONS_HOME = ".agent-sessions";
export const STATE_HOME = ".ai_state";
export const SESSION_REFS = "refs/checkpoint/sessions/";
export const HANDOFF_REFS = "refs/checkpoint/handoffs/";

export const FILES = {
  context: "CONTEXT.md",
  history: "HISTORY.md",
  review: "REVIEW.md",
  log: "session-log.md",
};
export type FileKind = keyof typeof FILES;

export interface Session {
  /** The folder's name. */
  id: string;
  folder: string;
  /** The `_index.md` of a sprint in the `.ai_state` layout. Missing for a session folder. */
  index: string | undefined;
}

export function sessionAt(folder: string): Session {
  const home = parentOf(parentOf(folder));
  const isSprint = nameOf(parentOf(folder)) === "sprints" && nameOf(home) === STATE_HOME;
  return { id: nameOf(folder), folder, index: isSprint ? `${home}/_index.md` : undefined };
}

/** The folder that has to be snapshotted for this session, ignored or not. */
export function noteFolderOf({ folder, index }: Session): string {
  return index === undefined ? folder : parentOf(index);
}

/** Which file holds the session's history: HISTORY.md, or a sprint's session-log.md. */
export function journalOf(session: Session): "history" | "log" {
  return session.index === undefined ? "history" : "log";
}

/** Which of the note files this is, in any letter case. */
export function kindOfFile(name: string): FileKind | undefined {
  return (Object.keys(FILES) as FileKind[]).find((kind) => FILES[kind].toLowerCase() === name.toLowerCase());
}

export function withoutDate(id: string): string {
  return id.replace(/^(\d{8}|\d{4}-\d\d-\d\d)-(?=.)/, "");
}

export const sessionRef = (id: string): string => SESSION_REFS + escapeRefName(id);
export const handoffRef = (id: string): string => HANDOFF_REFS + escapeRefName(id);
