// Note folders are snapshotted even when they are ignored. Each worktree keeps a list of its own.
import * as v from "valibot";
import type { Repo } from "../../git/repo.js";
import { sideFile } from "../../git/side-file.js";
import { isWithinAny } from "../../os/paths.js";
import { someText } from "../../text/schemas.js";

export const noteFoldersFile = sideFile({
  name: "note-folders.json",
  home: "worktree",
  holds: "the note folders besides the default ones",
  ifDamaged: { report: "those that git ignores are left out of snapshots until their session is used again" },
  schema: () => v.array(someText()),
  writing: { durable: true },
});

export const DEFAULT_NOTE_FOLDERS = [".agent-sessions", ".ai_state"];

export function extraNoteFolders(repo: Repo): string[] {
  return noteFoldersFile.read(repo) ?? [];
}

export function noteFolders(repo: Repo): string[] {
  return [...DEFAULT_NOTE_FOLDERS, ...extraNoteFolders(repo)];
}

export function addNoteFolder(repo: Repo, folder: string): void {
  if (isWithinAny(folder, noteFolders(repo))) return;
  noteFoldersFile.write(repo, [...extraNoteFolders(repo), folder].sort());
}

/** Tells the paths outside the note folders. */
export function isProjectFile(repo: Repo): (path: string) => boolean {
  const notes = noteFolders(repo);
  return (path) => !isWithinAny(path, notes);
}
