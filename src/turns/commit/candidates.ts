// Finds the turns whose work a commit could take: those of this worktree, and those that were picked into it.
import { sameEntry } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { ObjectWriter } from "../../git/writer.js";
import { pathsOf } from "../../os/paths.js";
import { findRenames } from "../../snapshots/files/render.js";
import type { State } from "../../snapshots/files/state.js";
import type { Picked } from "../../snapshots/format/activity.js";
import type { TurnId } from "../../snapshots/format/ids.js";
import { findById } from "../../snapshots/timeline/points.js";
import { remembered } from "../../text/maps.js";
import { authorOf, type Interval } from "../authors.js";
import { PRESENT, type History, type Turn } from "../history.js";
import type { TurnHunks } from "../standing.js";
import { findStep } from "../steps.js";

export interface LocalTurn {
  turn: Turn;
  /** That of the worktree in which it was made. */
  history: History;
  /** Set if its changes to other files are known to be committed or thrown away. */
  paths?: Set<string>;
  /** Set for a turn that began above this repository: what is left of it in here. */
  hunks?: TurnHunks;
}

/** Beyond this many, git is not asked which snapshots changed them. */
const MOST_PATHS = 200;

async function pickedAt(
  history: History,
  { picked }: Interval["after"] & { picked?: Picked | undefined },
): Promise<LocalTurn[]> {
  const found: LocalTurn[] = [];
  for (const point of picked?.points.toReversed() ?? []) {
    const step = await findStep(history.timeline, await findById(history.timeline, point), true);
    if (step) found.push(step);
  }
  return found;
}

/** Newest first. A turn that was picked counts from then. */
export async function* latestTurns(history: History): AsyncGenerator<LocalTurn> {
  const seen = new Set<TurnId>();
  for (const row of history.index.back(0, "prompt", "pick")) {
    const own = row.kind !== "prompt" || !seen.has(row.turn!) ? await history.turn(row.turn) : undefined;
    const found =
      row.kind === "pick"
        ? await pickedAt(history, await history.snapshot(row))
        : own
          ? [{ turn: own, history }]
          : [];
    for (const candidate of found.filter(({ turn }) => !seen.has(turn.id))) {
      seen.add(candidate.turn.id);
      yield candidate;
    }
  }
}

export const uncommittedPaths = async (repo: Repo, { head, tree }: State): Promise<string[]> =>
  pathsOf(await repo.objects.diff(await repo.objects.treeOf(head), tree));

/** The turns that have changed each of these files since it last was as HEAD had it, oldest first. */
export async function turnsSinceClean(history: History, paths: readonly string[]): Promise<LocalTurn[]> {
  const { repo, index, timeline } = history;
  if (paths.length === 0 || !timeline.tip) return [];
  const open = new Set(paths);
  const findChanging = async (): Promise<Set<string> | undefined> =>
    open.size > MOST_PATHS || [...open].some((path) => /\p{Cs}/u.test(path))
      ? undefined
      : new Set(await repo.git.lines(["rev-list", timeline.tip!.commit, "--", ...open]));
  let changing = await findChanging();
  const found = new Map<TurnId, LocalTurn & { paths: Set<string> }>();
  for (let position = PRESENT; open.size > 0 && index.at(position - 1); position--) {
    const row = index.at(position);
    const interval =
      row && changing?.has(row.commit) === false ? undefined : await history.intervalAt(position);
    if (!interval) continue;
    const { before, after } = interval;
    const picked = await pickedAt(history, after);
    const changes = await repo.objects.diff(before.tree, after.tree);
    const renames = changes.some((change) => !change.before && open.has(change.path))
      ? await findRenames(new ObjectWriter(repo), changes)
      : [];
    const oldPaths = [...renames].flatMap(([from, to]) => (open.has(to) && !open.has(from) ? from : []));
    for (const path of oldPaths) open.add(path);
    if (oldPaths.length > 0) changing = await findChanging();
    for (const { path, before: was } of changes) {
      if (!open.has(path)) continue;
      const { type, turns } = authorOf(interval, path);
      const writers = (await Promise.all(turns.map((id) => history.turn(id)))).flatMap((turn) =>
        turn ? { turn, history } : [],
      );
      for (const candidate of [...picked, ...writers])
        remembered(found, candidate.turn.id, () => ({ ...candidate, paths: new Set<string>() })).paths.add(
          path,
        );
      // An undo or a stash leaves a file clean, and its changes can come back afterwards.
      const mayReturn = type === "operation" || type === "move";
      if (!mayReturn && sameEntry(was, await (await history.viewAt(before)).committed(path)))
        open.delete(path);
    }
  }
  return [...found.values()].reverse();
}
