// The turns of an agent that was started above a repository, as far as they changed files in it.
import type { Repo } from "../../git/repo.js";
import { pathInside, pathsOf } from "../../os/paths.js";
import { relativePath } from "../../os/platform.js";
import { View, type FileState } from "../../snapshots/files/view.js";
import type { SplitChange } from "../../snapshots/patch/hunks.js";
import { outerHistories } from "../authorship/outer.js";
import type { History } from "../history.js";
import { Standing, type TurnHunks } from "../standing.js";
import { latestTurns, type LocalTurn } from "./candidates.js";

/** This many turns of each place are looked at. */
const MOST_TURNS = 200;

/** The change with its paths starting at `folder`. Nothing unless all of it lies in there. */
async function seenFrom(folder: string, file: SplitChange): Promise<SplitChange | undefined> {
  const [path, oldPath] = [pathInside(folder, file.path), pathInside(folder, file.oldPath)];
  if (!path || !oldPath) return undefined;
  const view = ({ repo, state, folder: top }: View): View => new View(repo, state, pathInside(folder, top));
  const version = (side: FileState): FileState =>
    side.is === "saved" ? { ...side, owner: view(side.owner) } : side;
  const changes: SplitChange["changes"] = [];
  for (const change of file.changes)
    changes.push({
      ...change,
      path: pathInside(folder, change.path)!,
      before: version(change.before),
      after: version(change.after),
      from: view(await change.from.ownerOf(change.path)),
      to: view(await change.to.ownerOf(change.path)),
    });
  return { ...file, path, oldPath, before: version(file.before), after: version(file.after), changes };
}

async function hunksIn(folder: string, standing: Standing, { turn, history }: LocalTurn): Promise<TurnHunks> {
  const { files, isLeft } = await standing.hunksOf(turn, history);
  const above = new Map<SplitChange, SplitChange>();
  for (const file of files) {
    const here = await seenFrom(folder, file);
    if (here) above.set(here, file);
  }
  return { files: [...above.keys()], isLeft: (hunk, file) => isLeft(hunk, above.get(file)!) };
}

/** Those of one place that have changed one of the `open` files since it last was as HEAD had it. */
async function turnsOfPlace(repo: Repo, history: History, open: Set<string>): Promise<LocalTurn[]> {
  const [folder, standing] = [relativePath(history.repo.root, repo.root), new Standing(history)];
  const found: LocalTurn[] = [];
  let seen = 0;
  for await (const candidate of latestTurns(history)) {
    if (open.size === 0 || ++seen > MOST_TURNS) break;
    const changed = await candidate.history.changesOf(candidate.turn);
    if (!changed.some(({ path }) => open.has(pathInside(folder, path) ?? ""))) continue;
    const hunks = await hunksIn(folder, standing, candidate);
    const changes = hunks.files.flatMap((file) => file.changes).filter(({ path }) => open.has(path));
    if (changes.length > 0) found.push({ ...candidate, hunks, paths: new Set(pathsOf(changes)) });
    for (const { path, before, from } of changes)
      if ((before.is === "saved" ? before.inTree : undefined) === (await from.committed(path))?.oid)
        open.delete(path);
  }
  return found;
}

/** Those that some of the `uncommitted` files may owe a change to, newest first in each place. */
export async function turnsFromAbove(repo: Repo, uncommitted: readonly string[]): Promise<LocalTurn[]> {
  const places = await outerHistories(repo);
  return (
    await Promise.all(places.map((history) => turnsOfPlace(repo, history, new Set(uncommitted))))
  ).flat();
}
