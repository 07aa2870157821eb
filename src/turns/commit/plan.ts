// Works out the commits that hold some turns' changes and nothing else.
import { CheckpointError } from "../../errors.js";
import { isRegular, Mode } from "../../git/objects.js";
import { byPath, pathsOf } from "../../os/paths.js";
import { bytesOf } from "../../snapshots/files/bytes.js";
import { isAmong } from "../../snapshots/files/databases.js";
import { stateOfCommit, type State } from "../../snapshots/files/state.js";
import { isListed } from "../../snapshots/files/summary.js";
import { ABSENT, View, type FileState } from "../../snapshots/files/view.js";
import type { Skipped } from "../../snapshots/format/details.js";
import type { HunkTest, SplitChange } from "../../snapshots/patch/hunks.js";
import { presenceIn, type Later } from "../../snapshots/patch/presence.js";
import { groupBy } from "../../text/maps.js";
import type { Standing, TurnHunks } from "../standing.js";
import type { LocalTurn } from "./candidates.js";
import { CommitTree } from "./commit-tree.js";
import { overtakenHunks } from "./overtaken.js";

export interface PlannedTurn extends Pick<LocalTurn, "turn" | "history"> {
  /** HEAD's tree, with this turn's changes and those of the turns before it. */
  tree: string;
  /** The keys of the hunks that it adds. */
  hunks: string[];
}

export interface CommitPlan {
  /** Those that add something, oldest first. */
  turns: PlannedTurn[];
  skipped: Skipped[];
  /** The files in which someone has since edited the lines that are committed. */
  editedSince: string[];
}

/** Why a change cannot go into a commit, if so. */
async function reasonToLeave(
  { path, before, after, changes }: SplitChange,
  head: View,
): Promise<string | undefined> {
  const unknown = [after, before].find((side) => side.is === "unknown");
  if (before.isIgnored || after.isIgnored) return "not-tracked";
  if (unknown) return unknown.reason;
  const sides = [before, after].filter((side) => side.is === "saved");
  if (sides.some(({ owner }) => owner.folder)) return "other-repository";
  const isGitlink = sides.some(({ mode }) => mode === Mode.submodule);
  return isGitlink &&
    !(await head.committed(path)) &&
    changes[0]!.to.skipped.get(path)?.reason === "nested-repository"
    ? "other-repository"
    : undefined;
}

async function refuseMarkers(paths: Iterable<string>, now: View): Promise<void> {
  for (const path of paths) {
    const file = await now.at(path);
    if (
      file.is === "saved" &&
      isRegular(file.mode) &&
      /^<{7} current\r?$/m.test((await bytesOf(path, file)).toString("latin1"))
    )
      throw new CheckpointError(
        "conflict",
        `nothing was committed, because ${path} has conflict markers`,
        "resolve them, and commit the result with git",
      );
  }
}

export class BuildsOnOthers extends Error {
  constructor(readonly paths: string[]) {
    super("a turn builds on uncommitted changes");
  }
}

export interface CommitRequest {
  paths?: readonly string[] | undefined;
  /** Also takes the changes that someone else may have made. So does naming the file. */
  uncertain?: boolean | undefined;
}

/** `candidates` are oldest first. */
export async function planCommit(
  standing: Standing,
  working: State,
  candidates: readonly LocalTurn[],
  { paths, uncertain }: CommitRequest,
): Promise<CommitPlan> {
  const { repo } = standing.history;
  const [head, now] = [new View(repo, await stateOfCommit(repo, working.head)), new View(repo, working)];
  const skipped = new Map<string, string>();
  const work: (TurnHunks & Pick<LocalTurn, "turn" | "history">)[] = [];
  for (const { turn, history, paths: only, hunks } of candidates) {
    const { files, isLeft } = hunks ?? (await standing.hunksOf(turn, history));
    const wanted: SplitChange[] = [];
    for (const file of files) {
      const names = [file.path, file.oldPath];
      if (!names.some((path) => (only?.has(path) ?? true) && (!paths || isAmong(path, paths)))) continue;
      const isDoubtful = file.changes[0]!.isUncertain && !uncertain && !paths?.includes(file.path);
      const reason = (await reasonToLeave(file, head)) ?? (isDoubtful ? "uncertain" : undefined);
      if (!reason) wanted.push(file);
      else if (file.changes.some(isListed)) skipped.set(file.path, reason);
    }
    work.push({ turn, history, files: wanted, isLeft });
  }

  // What others did to a change shows in the file as the next of these changes found it, or else as it is now.
  const all = work.flatMap(({ files }) => files);
  const next = new Map<string, FileState>();
  const later: Later[] = [];
  for (const file of all.toReversed()) {
    const [atPath, atOldPath] = [
      next.get(file.path) ?? (await now.at(file.path)),
      next.get(file.oldPath) ?? (await now.at(file.oldPath)),
    ];
    later.push({ file, atPath, atOldPath });
    next.set(file.path, ABSENT).set(file.oldPath, file.before);
  }
  const inFiles = new Map((await presenceIn(repo, later)).flatMap((found) => [...found]));
  const overtaken = await overtakenHunks(standing.history, all, head, now);

  const tree = new CommitTree(head);
  const [turns, editedSince, conflicts] = [[] as PlannedTurn[], new Set<string>(), [] as string[]];
  for (const { turn, history, files, isLeft } of work) {
    const hunks: string[] = [];
    for (const round of inRoundsBy(files)) {
      const soFar = await Promise.all(
        round.map(async (file) => ({
          file,
          atPath: await tree.at(file.path),
          atOldPath: await tree.at(file.oldPath),
        })),
      );
      const inTree = new Map((await presenceIn(repo, soFar)).flatMap((found) => [...found]));
      const isIn: HunkTest = (hunk) => inTree.get(hunk) === "present";
      for (const file of round) {
        const open = file.hunks.filter(
          (hunk) =>
            isLeft(hunk, file) &&
            !isIn(hunk, file) &&
            !(overtaken.has(hunk) && inTree.get(hunk) === "changed"),
        );
        const added = open.filter((hunk) => inFiles.get(hunk) !== "absent");
        if (added.length < open.length) skipped.set(file.path, "gone");
        if (added.some((hunk) => inFiles.get(hunk) === "changed")) editedSince.add(file.path);
        if (!(await tree.add(file, isIn, (hunk) => isIn(hunk, file) || added.includes(hunk))))
          conflicts.push(file.oldPath);
        hunks.push(...added.map(({ key }) => key));
      }
    }
    const written = await tree.write();
    conflicts.push(...written.displaced);
    if (written.tree !== (turns.at(-1)?.tree ?? head.state.tree))
      turns.push({ turn, history, tree: written.tree, hunks });
  }
  await refuseMarkers(new Set(pathsOf(all)), now);
  if (conflicts.length > 0) throw new BuildsOnOthers([...new Set(conflicts)].sort());
  return {
    turns,
    skipped: [...skipped].map(([path, reason]) => ({ path, reason })).sort(byPath),
    editedSince: [...editedSince].sort(),
  };
}

/** Lists in which each file stands once: every file's first change, then every second one, and so on. */
function inRoundsBy(files: readonly SplitChange[]): SplitChange[][] {
  const rounds: SplitChange[][] = [];
  for (const own of groupBy(files, ({ path }) => path).values())
    for (const [round, file] of own.entries()) (rounds[round] ??= []).push(file);
  return rounds;
}
