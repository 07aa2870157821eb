// On macOS and Windows, two names that differ only by case or Unicode form would share one folder and one ref.
import { CheckpointError } from "../errors.js";
import type { Repo } from "../git/repo.js";
import { statIfPresent } from "../os/files.js";
import { otherSpelling } from "../os/names.js";
import { nameOf } from "../os/paths.js";
import { latestRecord, recordedIds, sessionFolders } from "./catalog.js";
import type { Session } from "./session.js";

/** Refuses a session's first commit if another session has such a name. */
export async function refuseOtherSpelling(repo: Repo, { id, folder }: Session): Promise<void> {
  if ((await latestRecord(repo, id))?.facts.session === id) return;
  const inodeOf = (path: string): number | undefined => statIfPresent(`${repo.root}/${path}`)?.ino;
  const folders = sessionFolders(repo).filter((other) => inodeOf(other) !== inodeOf(folder));
  const other = otherSpelling(id, [...(await recordedIds(repo)), ...folders.map(nameOf)]);
  if (other === undefined) return;
  throw new CheckpointError(
    "session-clash",
    `${id} differs from session ${other} only by case or Unicode form, so some systems cannot keep them apart`,
    `spell it ${other} if you mean that one; otherwise one of them needs another name`,
  );
}
