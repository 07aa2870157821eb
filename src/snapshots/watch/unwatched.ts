import type { Repo } from "../../git/repo.js";
import { isWithin } from "../../os/paths.js";
import { noteFolders } from "../capture/note-folders.js";
import { matcherFor, readSettings } from "../capture/settings.js";
import { ignoredAmong, listIgnored } from "../capture/untracked.js";

/** The watcher would take a name with one of these for a pattern. */
const PATTERN = /[*?[\]{}()!\\]/;

/** `.git`, and the ignored folders from which a snapshot takes nothing. `saved` is what it takes beyond HEAD. */
export async function unwatchedFolders(repo: Repo, saved: Iterable<string>): Promise<string[]> {
  const listed = (await listIgnored(repo)).flatMap((path) => (path.endsWith("/") ? path.slice(0, -1) : []));
  const notes = noteFolders(repo);
  const needed = [...notes, ...saved];
  const include = await matcherFor(readSettings(repo).includePatterns);
  // Git also lists a folder that merely holds nothing but ignored files.
  const folders = [...(await ignoredAmong(repo, listed))].filter(
    (folder) =>
      !PATTERN.test(folder) &&
      !include(`${folder}/`) &&
      !notes.some((note) => isWithin(folder, note)) &&
      !needed.some((path) => isWithin(path, folder)),
  );
  return [".git", ...folders];
}
