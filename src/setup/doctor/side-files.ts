import { recoveringFile } from "../../backup/record.js";
import { heldCallFiles, saltFile } from "../../gates/calls/held-calls.js";
import { callRulesCache } from "../../gates/rules/cached-rules.js";
import { metRulesFiles } from "../../gates/rules/met-rules.js";
import { discoveryCache } from "../../git/discovery.js";
import type { Repo } from "../../git/repo.js";
import type { Place, SideFile } from "../../git/side-file.js";
import { timelineLock } from "../../git/side-paths.js";
import { takesFile } from "../../handoff/before-take.js";
import { handoffsFile } from "../../handoff/versions-held.js";
import { removeAll } from "../../os/files.js";
import { renamePath } from "../../os/held-files.js";
import { withLock } from "../../os/lock.js";
import { bookmarkFiles } from "../../sessions/bookmarks.js";
import { selectionFile } from "../../sessions/current.js";
import { hashesCache, olderHashesCache } from "../../snapshots/capture/hash-cache.js";
import { mirrorCache } from "../../snapshots/capture/mirror.js";
import { noteFoldersFile } from "../../snapshots/capture/note-folders.js";
import { backupFile } from "../../snapshots/ignored/backup-folder.js";
import { foldersCache } from "../../snapshots/ignored/folders.js";
import { ignoredCache } from "../../snapshots/ignored/store.js";
import { openCallsFile } from "../../snapshots/open-calls.js";
import { unfinishedFile } from "../../snapshots/rollback/journal.js";
import { seenNestedRefsFile, seenRefsFile } from "../../snapshots/rollback/ref-changes.js";
import { timelineNameFile } from "../../snapshots/timeline/timeline.js";
import { committingFile } from "../../turns/commit/journal.js";
import { conversationFiles } from "../../turns/conversation.js";
import { commentsFile } from "../../turns/review/comments.js";
import { reviewedFile } from "../../turns/review/reviewing.js";
import { hookFailureFile, toldFile } from "../health/hook-state.js";
import { hookWatchFile } from "../health/hook-watch.js";
import { installFile } from "../install-file.js";
import { emptyRecord, withSetupLock, writeRecord } from "../record.js";
import { garbageFile, upkeepFile } from "../upkeep-file.js";

/** Among this worktree's files and the common ones. */
export function damagedSideFiles(place: Place): SideFile<unknown>[] {
  const files: SideFile<unknown>[] = [
    timelineNameFile,
    unfinishedFile,
    committingFile,
    commentsFile,
    reviewedFile,
    noteFoldersFile,
    selectionFile,
    ...bookmarkFiles.files(place),
    takesFile,
    handoffsFile,
    hookFailureFile,
    toldFile,
    openCallsFile,
    ...conversationFiles.files(place),
    ...heldCallFiles.files(place),
    saltFile,
    ...metRulesFiles.files(place),
    backupFile,
    recoveringFile,
    installFile,
    upkeepFile,
    garbageFile,
    hookWatchFile,
    discoveryCache,
    hashesCache,
    olderHashesCache,
    mirrorCache,
    callRulesCache,
    seenRefsFile,
    seenNestedRefsFile,
    ignoredCache,
    foldersCache,
  ];
  return files.filter((file) => file.load(place).state === "damaged");
}

function clear(repo: Repo): string[] {
  return damagedSideFiles(repo).map((file) => {
    const path = file.path(repo);
    if (file.ifDamaged === "rebuild") {
      file.remove(repo);
      return `removed ${path}, which will be rebuilt`;
    }
    removeAll(`${path}.damaged`);
    renamePath(path, `${path}.damaged`);
    // Without any record, every hook would go silent.
    if (file === installFile) writeRecord(repo, emptyRecord());
    return `moved ${path} to ${path}.damaged; ${file.ifDamaged.report}`;
  });
}

/** Deletes damaged caches. Other files are moved aside, since a person may still get something out of them. */
export function clearDamagedSideFiles(repo: Repo): Promise<string[]> {
  return withSetupLock(repo, () => withLock(timelineLock(repo), {}, () => Promise.resolve(clear(repo))));
}
