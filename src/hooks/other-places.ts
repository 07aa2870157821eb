// Where a call acts outside its own repository: in other repositories and folders, and on single files.
import { basename, dirname, join } from "node:path";
import { allowsPlaces } from "../backup/new-place.js";
import { attempt } from "../errors.js";
import { findPlace, gitFolderFor, gitFolderOf, isRepository, kindOf, type Location } from "../git/places.js";
import type { Repo } from "../git/repo.js";
import { placeAt } from "../git/side-file.js";
import { HOSTS } from "../hosts/index.js";
import { realPath, removeAll, statIfPresent } from "../os/files.js";
import { keyedByPath, pathsOf } from "../os/paths.js";
import {
  homeFolder,
  isBelow,
  isSystemPath,
  profileFolder,
  relativePath,
  stateFolder,
  temporaryFolders,
  type Environment,
} from "../os/platform.js";
import { isInside } from "../setup/paths.js";
import { globalSite, isSetUp } from "../setup/site.js";
import { readLimits } from "../snapshots/capture/settings.js";
import type { Elsewhere, Name } from "../snapshots/format/activity.js";
import type { TurnId } from "../snapshots/format/ids.js";
import { isBuilt, isMadeFolder } from "../snapshots/ignored/names.js";
import { openCallsFile, type OtherPlace } from "../snapshots/open-calls.js";

/** Each costs a git folder of its own. */
const MOST_FILES = 20;

export interface Reach {
  places: OtherPlace[];
  /** The files that are not there yet. Those are the turn's own, and are left. */
  made: string[];
  /** What it may change, and nothing saves. */
  unsaved: string[];
}

/** An agent's own plans, memory and settings, and editors' state. */
function isAgentsOwn(file: string, env: Environment): boolean {
  const home = profileFolder(env);
  if (!home) return false;
  const own = Object.values(HOSTS).flatMap((host) => {
    const { folder, mcp } = host.userFiles(realPath(home), env);
    return [folder, mcp ?? folder];
  });
  const isEditors =
    /^(\.vscode[^/]*|\.idea|\.local\/state\/nvim|(\.config|Library\/Application Support|AppData\/Roaming)\/(Code[^/]*|Cursor|JetBrains))\//;
  return own.some((path) => isInside(path, file)) || isEditors.test(relativePath(realPath(home), file));
}

/** A repository without hooks is no place to save, but a file there is saved like any other outside the project. */
function placeWithHooks(home: Repo, root: string): Location | undefined {
  const place = findPlace(root, home.env);
  const hasHooks =
    place && (globalSite(home.env) ?? (isRepository(place) && isSetUp(placeAt(gitFolderOf(root)))));
  return hasHooks ? place : undefined;
}

/** Whether a call destroys more at this absolute path than a copy of one file can hold. Temporary files do not count. */
export function isBeyondCopying(
  { env, config }: Repo,
  { path, isGlob, changesAll }: Name,
  removes: boolean,
): boolean {
  const stats = attempt(() => statIfPresent(path));
  const isIn = (folder: string | undefined): boolean =>
    folder !== undefined && isBelow(realPath(folder), path);
  if (temporaryFolders(env).some(isIn) && !isIn(homeFolder(env))) return false;
  return isGlob || stats?.isDirectory()
    ? (removes || changesAll === true) && (isGlob || !isMadeFolder(path))
    : (stats?.size ?? 0) > readLimits(config).maxFileSize;
}

/** `acts` has the call's files by the top of their place, with "" for those in none. A shell call has no `edits`. */
export function reachOf(
  home: Repo,
  acts: ReadonlyMap<string, readonly Name[]>,
  { isEdit, removes, made: madeEarlier }: { isEdit: boolean; removes: boolean; made: readonly string[] },
): Reach {
  const reach: Reach = { places: [], made: [], unsaved: [] };
  const loose: Name[] = [];
  for (const [root, names] of acts) {
    const place = root ? placeWithHooks(home, root) : undefined;
    if (place) reach.places.push({ ...place, paths: isEdit ? pathsOf(names) : undefined });
    else if (root && names.length === 0) reach.unsaved.push(root);
    else loose.push(...names.map((name) => ({ ...name, path: join(root, name.path) })));
  }

  const state = realPath(stateFolder(home.env) ?? home.root);
  for (const name of keyedByPath(loose).values()) {
    const { path: file, isGlob } = name;
    const stats = attempt(() => statIfPresent(file));
    if (
      isSystemPath(file) ||
      isBelow(state, file) ||
      isBuilt(file, false) ||
      madeEarlier.some((made) => isInside(made, file))
    )
      continue;
    if (isBeyondCopying(home, name, removes)) reach.unsaved.push(file);
    else if (isGlob || stats?.isDirectory()) continue;
    else if (!stats) reach.made.push(file);
    else if (!allowsPlaces(home.config) || reach.places.length >= MOST_FILES) reach.unsaved.push(file);
    else if (stats.isFile() || stats.isSymbolicLink())
      reach.places.push({
        root: dirname(file),
        file,
        paths: isEdit ? [basename(file)] : undefined,
        isOwn: isAgentsOwn(file, home.env) || undefined,
      });
  }
  return reach;
}

/** A single file has a place for each turn, so that nothing is kept of it beyond that turn. */
export const locationOf = (home: Repo, { root, gitDir, file }: OtherPlace, turn: TurnId): Location => ({
  root,
  gitDir: file === undefined ? gitDir : gitFolderFor(home.env, file, "file", turn),
});

/** Deletes the copy of a file that the turn has not changed, unless another of its calls still may. */
export function dropIfUnchanged({ gitDir }: Location, changed: readonly Elsewhere[] = []): void {
  if (kindOf({ gitDir }) !== "file" || changed.some((place) => place.gitDir === gitDir)) return;
  if (!openCallsFile.read(placeAt(gitDir!))?.open.length) removeAll(gitDir!);
}
