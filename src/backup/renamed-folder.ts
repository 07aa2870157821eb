// The git folder of a place without a repository is named for that place's path. This has it follow a rename.
import { basename } from "node:path";
import { attempt } from "../errors.js";
import { foldersUpFrom, gitFolderFor, kindOf } from "../git/places.js";
import { placeAt } from "../git/side-file.js";
import { statIfPresent } from "../os/files.js";
import { renamePath } from "../os/held-files.js";
import type { Environment } from "../os/platform.js";
import { backupFile } from "../snapshots/ignored/backup-folder.js";
import { allBackups, updateProject } from "./record.js";

/** Stays the same when a folder is moved. The time of birth tells it from a later one that was given its inode. */
export function identityOf(folder: string): string | undefined {
  const stats = attempt(() => statIfPresent(folder));
  return stats?.birthtimeMs ? `${stats.ino}:${stats.birthtimeMs}` : undefined;
}

/** Whether `folder`, or one above it, had a timeline under another path and has now been given it. */
export function followRename(folder: string, env: Environment): boolean {
  const vanished = allBackups(env).filter(
    ({ path, project }) =>
      kindOf({ gitDir: path }) === "folder" &&
      project.identity &&
      (project.commonDir !== path || !attempt(() => statIfPresent(project.folder))),
  );
  for (const root of vanished.length > 0 ? foldersUpFrom(folder) : []) {
    const found = vanished.find(({ project }) => project.identity === identityOf(root));
    if (!found) continue;
    const path = gitFolderFor(env, root, "folder")!;
    // The rename comes last. Once the timeline can be found here, it must not count as that of a folder that is gone.
    backupFile.write(placeAt(found.path), { name: basename(path, ".git") });
    const loss = { goneSince: undefined, told: undefined, hasToldPerson: undefined };
    updateProject(found, { folder: root, commonDir: path, ...loss });
    renamePath(found.path, path);
    return true;
  }
  return false;
}
