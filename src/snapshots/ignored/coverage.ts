// Chooses the ignored files that the backup covers: what exists nowhere else, and not what a build or an install
// makes again. docs/limits.md states the rules.
import { attempt } from "../../errors.js";
import { isRepository, savesOnlyNamed } from "../../git/places.js";
import type { Repo } from "../../git/repo.js";
import { ancestorsOf, byPath, coveredBy, isWithin, nameOf, parentOf, pathsOf } from "../../os/paths.js";
import { mayBeSecret } from "../../secrets/names.js";
import { Disk } from "../capture/disk.js";
import { ruleLines } from "../files/ignore-rules.js";
import type { Details } from "../format/details.js";
import type { Folders } from "./folders.js";
import { isBuilt, isMadeByToolOnly, isMadeFolder, isPrecious, mayBeHandWritten } from "./names.js";
import { filesOfSmallFolder } from "./small-folder.js";
import type { IgnoredSet } from "./store.js";

export interface Coverage {
  /** The files to copy as far as the limits allow, the most valuable first. */
  files: string[];
  /** Further files, which the next call may remove. */
  atRisk: string[];
  passedOver: Map<string, string>;
}

function readRules(disk: Disk, path: string): Details["ignoredRules"] {
  const bytes = attempt(() => disk.read(path, disk.stat(path)!));
  return bytes
    ? [{ path, patterns: ruleLines(bytes).filter((line) => line !== "" && !line.startsWith("#")) }]
    : [];
}

/** The rules that ignore themselves, among the entries that `Folders.ignored` gives. */
export const rulesAmong = (repo: Repo, entries: readonly string[]): Details["ignoredRules"] =>
  entries
    .filter((path) => nameOf(path) === ".gitignore")
    .sort()
    .flatMap((path) => readRules(new Disk(repo.root), path));

/** The files that are about to be removed, singly or with a small folder. A folder that is covered whole leaves `passedOver`. */
function filesAtRisk(repo: Repo, removed: readonly string[], passedOver: Map<string, string>): string[] {
  return [...passedOver.keys()].flatMap((folder) =>
    removed.flatMap((path) => {
      const top = isWithin(folder, path) ? folder : isWithin(path, folder) ? path : undefined;
      if (top === undefined || [...ancestorsOf(top), top].some(isMadeByToolOnly)) return [];
      if (top !== folder && !new Disk(repo.root).folder(top)) return [top];
      const files = filesOfSmallFolder(`${repo.root}/${top}`) ?? [];
      if (top === folder && files.length > 0) passedOver.delete(folder);
      return files.map((file) => `${top}/${file}`);
    }),
  );
}

/**
 * A file that was covered stays so, unless it is a dependency or a build product. `removed` has what the next call may
 * remove.
 */
export function chooseCoverage(
  repo: Repo,
  folders: Folders,
  entries: readonly string[],
  earlier: IgnoredSet | undefined,
  removed: readonly string[],
): Coverage {
  if (savesOnlyNamed(repo)) return { files: [], atRisk: [], passedOver: new Map([["", "not-named"]]) };
  const passedOver = new Map<string, string>();
  const files = new Set<string>();
  // Tools such as venv and pytest hide their folder with a rule inside it.
  const selfIgnored = new Set(
    rulesAmong(repo, entries).flatMap(
      ({ path, patterns }) => (patterns.join() === "*" && parentOf(path)) || [],
    ),
  );
  const tops = [
    ...[...selfIgnored].map((folder) => `${folder}/`),
    ...entries.filter((path) => !coveredBy(parentOf(path), selfIgnored)),
  ];
  const disk = new Disk(repo.root);
  const isOnlyLeftOutByName = (folder: string): boolean =>
    !isRepository(repo) &&
    mayBeHandWritten(folder) &&
    !ancestorsOf(folder).some((above) => disk.isRepository(above));
  for (const entry of tops) {
    const folder = entry.slice(0, -1);
    if (!entry.endsWith("/")) files.add(entry);
    else if (isMadeFolder(folder) && !isOnlyLeftOutByName(folder)) passedOver.set(folder, "built");
    else {
      const inside = folders.inside(folder);
      for (const path of inside.files) files.add(path);
      for (const path of inside.made) passedOver.set(path, "built");
      if (!inside.isAll) passedOver.set(folder, "beyond-backup");
    }
  }
  for (const path of earlier?.files.keys() ?? [])
    if (passedOver.get(coveredBy(path, passedOver) ?? path) !== "built") files.add(path);
  const rankOf = (path: string): number =>
    mayBeSecret(path) ? 0 : isPrecious(path) ? 1 : earlier?.files.has(path) ? 2 : 3;
  const ranked = [...files]
    .filter((path) => !isBuilt(path, false))
    .map((path) => ({ path, rank: rankOf(path), depth: path.split("/").length }));
  ranked.sort((a, b) => a.rank - b.rank || a.depth - b.depth || byPath(a, b));
  return { files: pathsOf(ranked), atRisk: filesAtRisk(repo, removed, passedOver), passedOver };
}
