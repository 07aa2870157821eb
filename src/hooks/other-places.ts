// Where a call acts outside its own repository: in other repositories and folders, and on single files.
import { dirname, join } from "node:path";
import { allowsPlaces } from "../backup/new-place.js";
import { attempt } from "../errors.js";
import { findPlace, gitFolderFor, gitFolderOf, isRepository, kindOf, type Location } from "../git/places.js";
import type { Repo } from "../git/repo.js";
import { placeAt } from "../git/side-file.js";
import { HOSTS } from "../hosts/index.js";
import { realPath, removeAll, statIfPresent } from "../os/files.js";
import { byPath, pathsOf } from "../os/paths.js";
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
import { isBuilt, isMadeByToolOnly, isMadeFolder } from "../snapshots/ignored/names.js";
import { filesOfSmallFolder } from "../snapshots/ignored/small-folder.js";
import { openCallsFile, type OtherPlace } from "../snapshots/open-calls.js";
import { remembered } from "../text/maps.js";

/** Each costs a git folder of its own. */
const MOST_PLACES = 20;

export interface Reach {
  places: OtherPlace[];
  /** The files that are not there yet. Those are the turn's own, and are left. */
  made: string[];
  /** What it may change, and nothing saves. */
  unsaved: string[];
}

/** An agent's own plans, memory and settings, and editors' state. */
export function isAgentsOwn(file: string, env: Environment): boolean {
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

export function isTemporary(path: string, env: Environment): boolean {
  const isIn = (folder: string | undefined): boolean =>
    folder !== undefined && isBelow(realPath(folder), path);
  return temporaryFolders(env).some(isIn) && !isIn(homeFolder(env));
}

/** A repository without hooks is no place to save, but a file there is saved like any other outside the project. */
function placeWithHooks(home: Repo, root: string): Location | undefined {
  const place = findPlace(root, home.env);
  const hasHooks =
    place && (globalSite(home.env) ?? (isRepository(place) && isSetUp(placeAt(gitFolderOf(root)))));
  return hasHooks ? place : undefined;
}

/**
 * The files to save for a name with an absolute path. Nothing if the call destroys more there than can be copied.
 * Temporary files and build products never count as that.
 */
export function filesToSave(
  { env, config }: Repo,
  { path, isGlob, changesAll, isRemoved }: Name,
): string[] | undefined {
  const stats = attempt(() => statIfPresent(path));
  if (!isGlob && !stats?.isDirectory())
    return isTemporary(path, env) || (stats?.size ?? 0) <= readLimits(config).maxFileSize
      ? [path]
      : undefined;
  if (isTemporary(path, env) || !(isRemoved || changesAll)) return [];
  if (isGlob) return undefined;
  const files = isMadeByToolOnly(path) ? [] : filesOfSmallFolder(path);
  return files?.map((file) => join(path, file)) ?? (isMadeFolder(path) ? [] : undefined);
}

export interface OutsideCall {
  isEdit: boolean;
  /** What the turn has made outside so far, and the places that still hold copies for it. */
  made: readonly string[];
  places: readonly OtherPlace[];
}

/** Gives each file to one place for the whole turn, so that the turn's changes to it can be taken back in order. */
function placeFiles(home: Repo, names: readonly Name[], call: OutsideCall, reach: Reach): void {
  const state = realPath(stateFolder(home.env) ?? home.root);
  const isWorthSaving = (file: string): boolean =>
    !isSystemPath(file) &&
    !isBelow(state, file) &&
    !isBuilt(file, false) &&
    !call.made.some((made) => isInside(made, file));
  const holders = new Map(
    call.places.flatMap(
      (place) => place.names?.map((name) => [join(place.root, name), place] as const) ?? [],
    ),
  );
  const places = new Map<string, OtherPlace & { names: string[] }>();
  const seen = new Set<string>();
  // A folder comes before the files in it that are named too.
  for (const name of names.filter(({ path }) => isWorthSaving(path)).sort(byPath)) {
    const files = filesToSave(home, name);
    if (!files) reach.unsaved.push(name.path);
    for (const file of files?.filter((path) => isWorthSaving(path) && !seen.has(path)) ?? []) {
      seen.add(file);
      const stats = attempt(() => statIfPresent(file));
      // Very many files share a place with the others of their folder.
      const key = file === name.path && names.length > MOST_PLACES ? join(dirname(file), "*") : name.path;
      const { root = dirname(name.path), file: held = key } = holders.get(file) ?? {};
      const isPastLimits = !places.has(held) && places.size >= MOST_PLACES;
      if (!stats) reach.made.push(file);
      else if (!allowsPlaces(home.config) || isPastLimits) reach.unsaved.push(name.path);
      else if (stats.isFile() || stats.isSymbolicLink())
        remembered(places, held, () => ({
          root,
          file: held,
          names: [],
          isOwn: isAgentsOwn(file, home.env) || undefined,
        })).names.push(relativePath(root, file));
    }
  }
  reach.unsaved = [...new Set(reach.unsaved)];
  for (const place of places.values())
    reach.places.push(call.isEdit ? { ...place, paths: place.names } : place);
}

/** `acts` has the call's files by the top of their place, with "" for those in none. */
export function reachOf(home: Repo, acts: ReadonlyMap<string, readonly Name[]>, call: OutsideCall): Reach {
  const reach: Reach = { places: [], made: [], unsaved: [] };
  const loose: Name[] = [];
  for (const [root, names] of acts) {
    const place = root ? placeWithHooks(home, root) : undefined;
    if (place) reach.places.push({ ...place, paths: call.isEdit ? pathsOf(names) : undefined });
    else if (root && names.length === 0) reach.unsaved.push(root);
    else loose.push(...names.map((name) => ({ ...name, path: join(root, name.path) })));
  }
  placeFiles(home, loose, call, reach);
  return reach;
}

/** A file or a small folder has a place for each turn, so that nothing is kept of it beyond that turn. */
export const locationOf = (home: Repo, { root, gitDir, file }: OtherPlace, turn: TurnId): Location => ({
  root,
  gitDir: file === undefined ? gitDir : gitFolderFor(home.env, file, "file", turn),
});

/** Deletes the copy of a file that the turn has not changed, unless another of its calls still may. */
export function dropIfUnchanged({ gitDir }: Location, changed: readonly Elsewhere[] = []): void {
  if (kindOf({ gitDir }) !== "file" || changed.some((place) => place.gitDir === gitDir)) return;
  if (!openCallsFile.read(placeAt(gitDir!))?.open.length) removeAll(gitDir!);
}
