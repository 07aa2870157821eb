// What a killed command leaves behind: its locks, its drafts, and the files that it was preparing.
import { rmdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { attempt } from "../errors.js";
import { placeAt, type Place } from "../git/side-file.js";
import { timelineLock } from "../git/side-paths.js";
import { filesBelow, namesIn, ownerOfDraft, removeAll } from "../os/files.js";
import { isHeld, stateOfOwner, withLock, withoutHeartbeat } from "../os/lock.js";
import { removeAbandonedFolders } from "../os/temporary.js";
import { backupFolderOf } from "../snapshots/ignored/backup-folder.js";
import { unfinishedWork } from "../snapshots/recorder.js";
import { allWorktrees } from "../snapshots/timeline/worktrees.js";
import { installFile } from "./install-file.js";
import { recordedFile } from "./paths.js";
import { removeAbandonedRelays } from "./relay.js";
import type { Site } from "./site.js";

/** A lock, or the folder that a process prepares in order to take it. */
const LOCK = /^(?:\w+-)?lock(?:\.(\d+-.+))?$/;

export interface Leftovers {
  abandoned: string[];
  /** Owners' files in locks, from another machine or container, that are dated in the future. */
  misdated: string[];
}

function placesOf(site: Site): Place[] {
  if (!site.git) return [site];
  const backup = backupFolderOf(site);
  return [...allWorktrees(site).map(({ state }) => state), ...(backup ? [placeAt(backup)] : [])];
}

/** `init` writes its record first, so that names every folder in which it may have begun a file. */
function foldersOfInit(site: Site): string[] {
  const found = installFile.load(site);
  const files = found.state === "valid" ? found.value.files : [];
  return [...new Set(files.map(({ path }) => dirname(recordedFile(site, path))))];
}

/** Files that are named after the process that made them. */
function ownedFiles(site: Site, places: readonly Place[]): Leftovers {
  const found: Leftovers = { abandoned: [], misdated: [] };
  const judge = (file: string, owner: string | undefined, isInLock = false): void => {
    const state = owner === undefined ? "alive" : stateOfOwner(owner, file);
    if (state === "dead") found.abandoned.push(file);
    if (state === "misdated" && isInLock) found.misdated.push(file);
  };
  const files = new Set<string>();
  for (const { stateDir } of places) {
    for (const name of namesIn(stateDir).filter((entry) => LOCK.test(entry))) {
      const [folder, preparedBy] = [join(stateDir, name), LOCK.exec(name)![1]];
      if (preparedBy) judge(folder, preparedBy);
      else for (const owner of namesIn(folder)) judge(join(folder, owner), owner, true);
    }
    for (const path of filesBelow(stateDir, (folder) => folder !== "work")) files.add(join(stateDir, path));
  }
  for (const folder of foldersOfInit(site))
    for (const name of attempt(() => namesIn(folder)) ?? []) files.add(join(folder, name));
  for (const file of files) judge(file, ownerOfDraft(basename(file)));
  return found;
}

export function findLeftovers(site: Site): Leftovers {
  const places = placesOf(site);
  const { abandoned, misdated } = ownedFiles(site, places);
  const idle = places.filter((place) => !isHeld(timelineLock(place)));
  return { abandoned: [...abandoned, ...idle.flatMap(unfinishedWork)], misdated };
}

/** Returns what it removed. A lock that is dated in the future is first watched for a few seconds. */
export async function clearLeftovers(site: Site): Promise<string[]> {
  const places = placesOf(site);
  const { abandoned, misdated } = ownedFiles(site, places);
  const removed = [...abandoned, ...(await withoutHeartbeat(misdated))];
  for (const file of removed) {
    removeAll(file);
    if (LOCK.test(basename(dirname(file)))) attempt(() => rmdirSync(dirname(file)));
  }
  for (const place of places) {
    if (isHeld(timelineLock(place)) || unfinishedWork(place).length === 0) continue;
    await withLock(timelineLock(place), {}, async () => {
      const files = unfinishedWork(place);
      files.forEach(removeAll);
      removed.push(...files);
    });
  }
  attempt(removeAbandonedFolders);
  attempt(() => removeAbandonedRelays(site.env));
  return removed;
}
