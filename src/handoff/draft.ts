// The target's folder is written aside and then moved into place, so that it appears whole.
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { CheckpointError, systemCode } from "../errors.js";
import { Mode } from "../git/objects.js";
import { workFolder } from "../git/side-paths.js";
import { osPath } from "../os/bytes.js";
import { makeFolder, statIfPresent } from "../os/files.js";
import { renamePath } from "../os/held-files.js";
import type { Checkout } from "../sessions/checkout.js";
import { readFolder, sameFolder, withModesOf, type Folder } from "../sessions/folder.js";
import { checkFileName, editsBetween, writeFiles } from "../sessions/saving/write-files.js";

/** Writes the whole folder aside, and reads it back. */
export async function draftFolder({ contents }: Checkout, folder: Folder): Promise<string> {
  const draft = join(workFolder(contents.repo), "handoff");
  for (const [name, entry] of folder) {
    checkFileName(name);
    makeFolder(dirname(`${draft}/${name}`));
    writeFileSync(osPath(`${draft}/${name}`), await contents.read(entry), {
      mode: entry.mode === Mode.executable ? 0o777 : 0o666,
    });
  }
  const copies = withModesOf(folder, readFolder(contents, "handoff", workFolder(contents.repo)));
  if (sameFolder(copies, folder)) return draft;
  throw new CheckpointError(
    "copy-failed",
    "the copies differ from their originals",
    "check the disk, and try again",
  );
}

export async function putInPlace(target: Checkout, folder: Folder, draft: string): Promise<void> {
  const { repo } = target.contents;
  const place = `${repo.root}/${target.session.folder}`;
  makeFolder(dirname(place));
  try {
    renamePath(draft, place);
  } catch (error) {
    // Systems differ in the error for a folder that is there already.
    if (systemCode(error) !== "EXDEV" && !statIfPresent(place)?.isDirectory()) throw error;
    await writeFiles(
      target.contents,
      editsBetween(target.session.folder, target.onDisk, folder),
      workFolder(repo),
    );
  }
}
